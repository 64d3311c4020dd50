#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>

static char *reserve(Bytes *bytes, size_t extra) {
    if (bytes->data && !bytes->capacity) {
        bytes->data = text_copy(bytes->data, bytes->size);
        bytes->capacity = bytes->size + 1;
    }
    bytes->data = arena_grow(bytes->data, &bytes->capacity, bytes->size + extra + 1, 1);
    return bytes->data + bytes->size;
}

static void append_formatted(Bytes *bytes, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments);
    vsnprintf(reserve(bytes, size), size + 1, format, again);
    bytes->size += size;
    va_end(again);
}

char *text_format(const char *format, ...) {
    Bytes bytes = {};
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&bytes, format, arguments);
    va_end(arguments);
    return bytes.data;
}

char *text_copy(const char *text, size_t size) {
    return memcpy(arena_alloc(size + 1), text, size);
}

bool text_equal(const char *left, const char *right) {
    return left && right && strcmp(left, right) == 0;
}

bool text_in(const char *text, const char *const *choices) {
    while (*choices && !text_equal(text, *choices))
        choices++;
    return *choices != nullptr;
}

bool text_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix) {
    size_t size = strlen(text), tail = strlen(suffix);
    return size >= tail && text_equal(text + size - tail, suffix);
}

char *text_after(const char *text, const char *prefix) {
    return text_starts(text, prefix) ? (char *)text + strlen(prefix) : nullptr;
}

Bytes bytes_view(const char *text) {
    return (Bytes){.data = (char *)text, .size = strlen(text)};
}

const char *bytes_text(Bytes bytes) {
    return bytes.data ? bytes.data : "";
}

void bytes_append(Bytes *bytes, const void *data, size_t size) {
    char *end = reserve(bytes, size);
    if (size)
        memcpy(end, data, size);
    end[size] = '\0';
    bytes->size += size;
}

void bytes_format(Bytes *bytes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_formatted(bytes, format, arguments);
    va_end(arguments);
}

bool bytes_equal(Bytes left, Bytes right) {
    return left.size == right.size && memcmp(bytes_text(left), bytes_text(right), left.size) == 0;
}

bool bytes_contain(Bytes bytes, const char *text) {
    return memmem(bytes_text(bytes), bytes.size, text, strlen(text)) != nullptr;
}

Bytes bytes_replace(Bytes bytes, const char *old_text, const char *new_text) {
    Bytes result = {};
    reserve(&result, bytes.size);
    const char *at = bytes_text(bytes), *end = at + bytes.size, *found;
    size_t old_size = strlen(old_text);
    while (old_size && (found = memmem(at, (size_t)(end - at), old_text, old_size))) {
        bytes_append(&result, at, (size_t)(found - at));
        bytes_append(&result, new_text, strlen(new_text));
        at = found + old_size;
    }
    bytes_append(&result, at, (size_t)(end - at));
    return result;
}

void words_add(Words *words, const char *word) {
    words->items = arena_grow(words->items, &words->capacity, words->count + 2, sizeof(char *));
    words->items[words->count++] = (char *)word;
    words->items[words->count] = nullptr;
}

void words_add_all(Words *words, char *const *items) {
    for (; items && *items; items++)
        words_add(words, *items);
}

bool words_have(Words words, const char *word) {
    for (size_t i = 0; i < words.count; i++)
        if (text_equal(words.items[i], word))
            return true;
    return false;
}

char *words_value(Words words, const char *flag) {
    for (size_t i = 0; i + 1 < words.count; i++)
        if (text_equal(words.items[i], flag))
            return words.items[i + 1];
    return nullptr;
}

Words words_from(char *const *items) {
    Words words = {};
    words_add_all(&words, items);
    return words;
}

Words words_split(const char *text, const char *separators) {
    Words words = {};
    char *rest = text_copy(text, strlen(text));
    for (char *word; (word = strsep(&rest, separators));)
        if (*word)
            words_add(&words, word);
    return words;
}

Words words_split_quoted(const char *text) {
    Words words = {};
    char *out = arena_alloc(strlen(text) + 1);
    while (*(text += strspn(text, " \t\r\n"))) {
        words_add(&words, out);
        for (char quote = 0; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
            if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else if (*text == '\\' && text[1] &&
                     (!quote || (quote == '"' && strchr("\"\\$`", text[1]))))
                *out++ = *++text;
            else
                *out++ = *text;
        }
        out++;
    }
    return words;
}

char *words_join(Words words, const char *separator) {
    Bytes joined = {};
    reserve(&joined, 0);
    for (size_t i = 0; i < words.count; i++)
        bytes_format(&joined, "%s%s", i ? separator : "", words.items[i]);
    return joined.data;
}

char *words_quote(Words words) {
    Words quoted = {};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *at = word;
        while (*at && (isalnum((unsigned char)*at) || strchr("+,-./:=@_", *at)))
            at++;
        if (*at || !*word)
            word = text_format("'%s'", bytes_replace(bytes_view(word), "'", "'\\''").data);
        words_add(&quoted, word);
    }
    return words_join(quoted, " ");
}

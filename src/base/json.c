#include "base/json.h"

#include "base/file.h"
#include "base/units.h"

#include <errno.h>
#include <stdlib.h>

// The habits of other formats, which jansson reports as what it expected instead. It stops just
// after the token that it could not use.
static const char *cause_of(const char *text, const json_error_t *error) {
    const char *token = text + MAX(error->position, 1) - 1, *before = token;
    while (before > text && strchr(" \t\r\n", *--before))
        continue;
    if (!text[strspn(text, " \t\r\n")])
        return "the file is empty; the least that JSON allows is {}";
    if (json_error_code(error) != json_error_invalid_syntax &&
        json_error_code(error) != json_error_end_of_input_expected)
        return error->text;
    if (text_starts(token, "//") || text_starts(token, "/*") || text_ends(error->text, "near '#'"))
        return "JSON allows no comments; remove this one";
    if ((*token == '}' || *token == ']') && *before == ',')
        return text_format("JSON allows no trailing comma; remove the one before this %c", *token);
    if (text_ends(error->text, "near '''") || text_ends(error->text, "near '\u201C'"))
        return "JSON needs plain double quotes (\") around text";
    if (text_starts(token, "```"))
        return "this line is Markdown, not JSON; remove it";
    if (text_starts(error->text, "invalid token"))
        return text_format("%s; a value is a number, true, false, null, or text in double quotes",
                           error->text);
    return error->text;
}

json_t *json_read_or_fail(const char *path, size_t limit, int status) {
    Bytes text;
    if (!file_read_limited(path, limit, &text)) {
        if (errno == EFBIG)
            fail(status, "%s: larger than the limit of %s", path, format_size(limit));
        fail(status, "cannot read %s: %s", path, strerror(errno));
    }
    if (text_starts(text.data, "\xFF\xFE") || text_starts(text.data, "\xFE\xFF"))
        fail(status, "%s:1:1: the file is UTF-16; save it as UTF-8", path);
    size_t mark = text_starts(text.data, "\xEF\xBB\xBF") ? 3 : 0;
    json_error_t error;
    json_t *value = json_loadb(text.data + mark, text.size - mark, JSON_REJECT_DUPLICATES, &error);
    if (!value)
        fail(status, "%s:%d:%d: %s", path, error.line, error.column,
             cause_of(text.data + mark, &error));
    return value;
}

json_t *json_text(const char *text) {
    json_t *value = json_string(text);
    if (value)
        return value;
    char *ascii = text_format("%s", text);
    for (char *at = ascii; *at; at++)
        if (*at & 0x80)
            *at = '?';
    return json_string(ascii);
}

const char *json_text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double json_number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

Words json_words(const json_t *value) {
    Words words = {};
    if (json_is_string(value))
        words_add(&words, json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        if (json_is_string(json_array_get(value, i)))
            words_add(&words, json_string_value(json_array_get(value, i)));
    return words;
}

json_t *json_section(json_t *object, const char *key) {
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

void json_count(json_t *object, const char *key) {
    json_object_set_new(object, key, json_integer((json_int_t)json_number_at(object, key) + 1));
}

typedef struct {
    double key;
    size_t index;
} Rank;

static int largest_first(const void *left, const void *right) {
    const Rank *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key) - (a->key > b->key)
                            : (a->index > b->index) - (a->index < b->index);
}

json_t *json_sorted_by(const json_t *array, const char *key) {
    size_t count = json_array_size(array);
    Rank *ranks = arena_alloc(count * sizeof *ranks);
    for (size_t i = 0; i < count; i++)
        ranks[i] = (Rank){json_number_at(json_array_get(array, i), key), i};
    qsort(ranks, count, sizeof *ranks, largest_first);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, json_array_get(array, ranks[i].index));
    return sorted;
}

constexpr int ANY_VALUE = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
constexpr int PAGE = ANY_VALUE | JSON_INDENT(2);

Bytes json_line(const json_t *value) {
    return bytes_view(json_dumps(value, ANY_VALUE | JSON_COMPACT));
}

Bytes json_page(const json_t *value) {
    return bytes_view(text_format("%s\n", json_dumps(value, PAGE)));
}

void json_print(const json_t *value) {
    json_dumpf(value, stdout, PAGE);
    putchar('\n');
}

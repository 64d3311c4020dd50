// Strings, byte buffers and word lists, all in the arena. A zeroed Bytes or Words is empty.
#pragma once

#include "base/arena.h"
#include "base/fail.h"

#include <stdio.h>
#include <string.h>

// `data` is followed by a NUL once anything was appended. A capacity of 0 marks a borrowed view.
typedef struct {
    char *data;
    size_t size, capacity;
} Bytes;

// `items` is followed by a null once anything was added, so it serves as an argv.
typedef struct {
    char **items;
    size_t count, capacity;
} Words;

#define WORDS(...) words_from((char *[]){__VA_ARGS__, nullptr})
#define TEXT_IS_ANY(text, ...) text_in(text, (const char *[]){__VA_ARGS__, nullptr})
#define TEXT_STORE(array, text) snprintf(array, sizeof(array), "%s", text)

PRINTF_LIKE(1) [[gnu::returns_nonnull]] char *text_format(const char *format, ...);
[[gnu::returns_nonnull]] char *text_copy(const char *text, size_t size);
bool text_equal(const char *left, const char *right);
bool text_in(const char *text, const char *const *choices);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
// What follows `prefix`, or null if the text does not start with it.
char *text_after(const char *text, const char *prefix);

Bytes bytes_view(const char *text);
// The contents as a string; "" when empty.
const char *bytes_text(Bytes bytes);
void bytes_append(Bytes *bytes, const void *data, size_t size);
PRINTF_LIKE(2) void bytes_format(Bytes *bytes, const char *format, ...);
bool bytes_equal(Bytes left, Bytes right);
bool bytes_contain(Bytes bytes, const char *text);
Bytes bytes_replace(Bytes bytes, const char *old_text, const char *new_text);

void words_add(Words *words, const char *word);
void words_add_all(Words *words, char *const *items);
bool words_have(Words words, const char *word);
// The word after `flag`, or null.
char *words_value(Words words, const char *flag);
Words words_from(char *const *items);
// Splits at any of `separators` and drops empty pieces.
Words words_split(const char *text, const char *separators);
// Splits as a POSIX shell does, honouring quotes and backslashes, and expands nothing.
Words words_split_quoted(const char *text);
char *words_join(Words words, const char *separator);
// One line that a POSIX shell reads back as these words.
char *words_quote(Words words);

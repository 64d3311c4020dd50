// The project's conventions on top of jansson.
#pragma once

#include "base/text.h"

#include <jansson.h>

// Reads a file that a person may have edited. Any fault exits with `status` and names the file,
// and the line and column where there is one.
json_t *json_read_or_fail(const char *path, size_t limit, int status);

// A string value. Bytes that are not UTF-8, as a file name may have, become '?'.
json_t *json_text(const char *text);

// Members of an object, with "" or 0 for one that is missing or of another type.
const char *json_text_at(const json_t *object, const char *key);
double json_number_at(const json_t *object, const char *key);

// The strings in an array, or a lone string.
Words json_words(const json_t *value);

// The member, which is made an empty object first if it is not an object.
json_t *json_section(json_t *object, const char *key);

// Adds one to the member.
void json_count(json_t *object, const char *key);

// A sorted copy, with the largest `key` first.
json_t *json_sorted_by(const json_t *array, const char *key);

Bytes json_line(const json_t *value);
// Indented, with a final newline.
Bytes json_page(const json_t *value);
void json_print(const json_t *value);

#include "base/json.h"

#include "base/file.h"
#include "base/units.h"

#include <errno.h>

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
        fail(status, "%s:%d:%d: %s", path, error.line, error.column, error.text);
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

json_t *json_section(json_t *object, const char *key) {
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

void json_count(json_t *object, const char *key) {
    json_object_set_new(object, key, json_integer((json_int_t)json_number_at(object, key) + 1));
}

static Bytes dump(const json_t *value, size_t layout) {
    return bytes_view(json_dumps(value, layout | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
}

Bytes json_line(const json_t *value) {
    return dump(value, JSON_COMPACT);
}

Bytes json_page(const json_t *value) {
    Bytes page = dump(value, JSON_INDENT(2));
    bytes_append(&page, "\n", 1);
    return page;
}

void json_print(const json_t *value) {
    fputs(json_page(value).data, stdout);
}

#include "config/value.h"

#include "base/path.h"
#include "base/units.h"

#include <strings.h>

static void *field_of(const Setting *row, const void *record) {
    return (char *)record + row->offset;
}

static long index_in(const char *list, const char *text) {
    Words choices = words_split(list, ", ");
    Words given = words_split(text, " \t\r\n");
    for (size_t i = 0; i < choices.count && given.count == 1; i++)
        if (strcasecmp(choices.items[i], given.items[0]) == 0)
            return (long)i;
    return UNSET;
}

static bool parse_count(const char *text, long *count) {
    double number;
    if (!parse_number(text, &number) || number < 0 || number > MOST_THREADS ||
        number != (double)(long)number)
        return false;
    *count = (long)number;
    return true;
}

bool value_from_text(const Setting *row, void *record, const char *text, const char *base) {
    void *field = field_of(row, record);
    long index;
    double number;
    switch (row->kind) {
    case KIND_CHOICE:
    case KIND_LEVEL:
        if (row->kind != KIND_LEVEL || !parse_count(text, &index) ||
            index >= (long)words_split(row->choices, ", ").count)
            index = index_in(row->choices, text);
        if (index != UNSET)
            *(long *)field = index;
        return index != UNSET;
    case KIND_SWITCH:
        if ((index = index_in("0, 1, false, true, off, on, no, yes", text)) != UNSET)
            *(bool *)field = index % 2;
        return index != UNSET;
    case KIND_COUNT:
        return parse_count(text, field);
    case KIND_SHARE:
    case KIND_SECONDS:
        if (!parse_number(text, &number) ||
            (row->kind == KIND_SECONDS ? number <= 0 : number < 0 || number > 1))
            return false;
        *(double *)field = number;
        return true;
    case KIND_SIZE:
        // A bare "12" is far more likely a forgotten unit than twelve bytes.
        return !(parse_number(text, &number) && number < MIB) && parse_size(text, field);
    case KIND_PATH:
    case KIND_TEXT:
        if (*text)
            *(const char **)field =
                row->kind == KIND_PATH ? path_absolute(path_expand_home(text), base) : text;
        return *text != '\0';
    case KIND_RULES:
        break;
    }
    return false;
}

bool value_from_json(const Setting *row, void *record, const json_t *value, const char *base) {
    bool numeric = row->kind == KIND_COUNT || row->kind == KIND_SHARE || row->kind == KIND_SECONDS;
    if (json_is_string(value) && !numeric && row->kind != KIND_SWITCH)
        return value_from_text(row, record, json_string_value(value), base);
    bool literal = json_is_boolean(value)
                       ? row->kind == KIND_SWITCH
                       : json_is_number(value) &&
                             (numeric || row->kind == KIND_SIZE || row->kind == KIND_LEVEL);
    return literal && value_from_text(row, record, json_line(value).data, base);
}

void values_reset(SettingTable table, void *record) {
    for (const Setting *row = table.rows; row < table.rows + table.count; row++) {
        if (row->initial)
            value_from_text(row, record, row->initial, "/");
        else if (row->kind == KIND_CHOICE || row->kind == KIND_COUNT)
            *(long *)field_of(row, record) = UNSET;
    }
}

static json_t *size_to_json(uint64_t bytes) {
    const char *unit = bytes % 1024 ? "B" : "";
    return bytes ? json_string(text_format("%s%s", format_size_exact(bytes), unit)) : nullptr;
}

static json_t *rules_to_json(const Rules *rules) {
    json_t *list = json_array();
    for (size_t i = 0; i < rules->count; i++)
        json_array_append_new(list, values_to_json(RULE_TABLE, &rules->items[i]));
    return list;
}

json_t *value_to_json(const Setting *row, const void *record) {
    const void *field = field_of(row, record);
    const long *whole = field;
    const char *const *text = field;
    switch (row->kind) {
    case KIND_CHOICE:
    case KIND_LEVEL:
        return *whole == UNSET ? nullptr
                               : json_string(words_split(row->choices, ", ").items[*whole]);
    case KIND_COUNT:
        return *whole == UNSET ? nullptr : json_integer(*whole);
    case KIND_SHARE:
    case KIND_SECONDS:
        return json_real(*(const double *)field);
    case KIND_SIZE:
        return size_to_json(*(const uint64_t *)field);
    case KIND_SWITCH:
        return json_boolean(*(const bool *)field);
    case KIND_PATH:
    case KIND_TEXT:
        return *text ? json_text(*text) : nullptr;
    case KIND_RULES:
        return rules_to_json(field);
    }
    return nullptr;
}

json_t *values_to_json(SettingTable table, const void *record) {
    json_t *top = json_object();
    for (const Setting *row = table.rows; row < table.rows + table.count; row++) {
        json_t *value = row->key ? value_to_json(row, record) : nullptr, *section = top;
        if (!value)
            continue;
        Words names = words_split(row->key, ".");
        for (size_t i = 0; i + 1 < names.count; i++)
            section = json_section(section, names.items[i]);
        json_object_set_new(section, names.items[names.count - 1], value);
    }
    return top;
}

const char *value_allowed(const Setting *row) {
    switch (row->kind) {
    case KIND_CHOICE:
        return text_format("one of: %s", row->choices);
    case KIND_LEVEL:
        return text_format("one of: %s; or its number, from 0", row->choices);
    case KIND_COUNT:
        return text_format("a whole number from 0 to %d", MOST_THREADS);
    case KIND_SHARE:
        return "a number from 0 to 1, such as 0.5 for half";
    case KIND_SECONDS:
        return "a positive number of seconds";
    case KIND_SIZE:
        return "a size with a unit (K, M, G or T), such as \"512M\" or \"12G\"";
    case KIND_SWITCH:
        return "true or false";
    case KIND_PATH:
        return "a path";
    case KIND_TEXT:
        return "text that is not empty";
    case KIND_RULES:
        break;
    }
    return "a list of objects such as {\"match\": \"gemm_*.cu\", \"threads\": 4}";
}

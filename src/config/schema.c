#include "config/schema.h"

#include "base/units.h"
#include "config/file.h"
#include "config/value.h"

static const char SIZE_PATTERN[] = "^\\s*[0-9.]+\\s*([KMGTkmgt][Ii]?[Bb]?|[Bb])\\s*$";

static json_t *schema_of_table(SettingTable table, const void *defaults);

static json_t *schema_of_choices(const Setting *row) {
    Words names = words_split(row->choices, ", ");
    json_t *choices = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(choices, json_string(names.items[i]));
    for (size_t i = 0; i < names.count && row->kind == KIND_LEVEL; i++)
        json_array_append_new(choices, json_integer((json_int_t)i));
    return json_pack("{so}", "enum", choices);
}

static json_t *schema_of_rules() {
    Rule unset = {};
    values_reset(RULE_TABLE, &unset);
    json_t *rule = schema_of_table(RULE_TABLE, &unset);
    json_object_set_new(rule, "required", json_pack("[s]", "match"));
    return json_pack("{ss so}", "type", "array", "items", rule);
}

static json_t *schema_of_kind(const Setting *row) {
    switch (row->kind) {
    case KIND_CHOICE:
    case KIND_LEVEL:
        return schema_of_choices(row);
    case KIND_COUNT:
        return json_pack("{ss si si}", "type", "integer", "minimum", 0, "maximum", MOST_THREADS);
    case KIND_SHARE:
        return json_pack("{ss si si}", "type", "number", "minimum", 0, "maximum", 1);
    case KIND_SECONDS:
        return json_pack("{ss si}", "type", "number", "exclusiveMinimum", 0);
    case KIND_SIZE:
        return json_pack("{s[ss] ss sI}", "type", "string", "integer", "pattern", SIZE_PATTERN,
                         "minimum", (json_int_t)MIB);
    case KIND_SWITCH:
        return json_pack("{ss}", "type", "boolean");
    case KIND_PATH:
    case KIND_TEXT:
        return json_pack("{ss si}", "type", "string", "minLength", 1);
    case KIND_RULES:
        break;
    }
    return schema_of_rules();
}

static json_t *schema_of_table(SettingTable table, const void *defaults) {
    json_t *top = json_object();
    for (const Setting *row = table.rows; row < table.rows + table.count; row++) {
        if (!row->key)
            continue;
        json_t *schema = top;
        Words names = words_split(row->key, ".");
        for (size_t i = 0; i < names.count; i++) {
            json_object_update(
                schema, json_pack("{ss sb}", "type", "object", "additionalProperties", false));
            schema = json_section(json_section(schema, "properties"), names.items[i]);
        }
        json_object_update(schema, json_pack("{ss so* ss*}", "description", row->summary, "default",
                                             row->initial ? value_to_json(row, defaults) : nullptr,
                                             "x-variable", row->variable));
        json_object_update(schema, schema_of_kind(row));
    }
    return top;
}

json_t *settings_schema() {
    Settings defaults = {};
    values_reset(SETTING_TABLE, &defaults);
    json_t *schema = json_pack("{ss ss}", "$schema", "http://json-schema.org/draft-07/schema#",
                               "title", "forge.json");
    json_object_update(schema, schema_of_table(SETTING_TABLE, &defaults));
    json_object_update(json_section(schema, "properties"),
                       json_pack("{s{si} s{ss}}", "version", "const", SETTINGS_FORMAT, "$schema",
                                 "type", "string"));
    return schema;
}

#include "config/file.h"

#include "base/path.h"
#include "config/rules.h"
#include "config/value.h"

// The names that may follow `prefix`, which is "" or ends in a dot.
static const char *names_under(SettingTable table, const char *prefix) {
    Words names = {};
    for (size_t i = 0; i < table.count; i++) {
        const char *rest = table.rows[i].key ? text_after(table.rows[i].key, prefix) : nullptr;
        const char *name = rest ? text_copy(rest, strcspn(rest, ".")) : nullptr;
        if (name && !words_have(names, name))
            words_add(&names, name);
    }
    return words_join(names, ", ");
}

[[noreturn]] static void reject_value(const char *path, const char *key, const char *allowed,
                                      const json_t *value) {
    fail(EXIT_USAGE, "%s: \"%s\" must be %s, not %.200s", path, key, allowed,
         json_line(value).data);
}

[[noreturn]] static void reject_setting(const char *path, const char *key, const Setting *row,
                                        const json_t *value) {
    Settings scratch; // larger than a rule, too
    bool is_quoted =
        json_is_string(value) && value_from_text(row, &scratch, json_string_value(value), "/");
    reject_value(path, key,
                 text_format("%s%s", value_allowed(row), is_quoted ? " without quotes" : ""),
                 value);
}

[[noreturn]] static void reject_key(const char *path, const char *key, const char *allowed) {
    fail(EXIT_USAGE, "%s: unknown key \"%.200s\"; allowed here: %s", path, key, allowed);
}

void settings_add_rule(Settings *settings, Rule rule) {
    const char *fault = rule.match ? pattern_fault(rule.match) : "it needs a pattern to match";
    if (fault)
        fail(EXIT_USAGE, "%s: %s", rule.origin, fault);
    Rules *rules = &settings->rules;
    rules->items = arena_grow(rules->items, &rules->capacity, rules->count + 1, sizeof rule);
    rules->items[rules->count++] = rule;
}

static void read_rules(Settings *settings, const Setting *row, json_t *list, const char *path) {
    if (!json_is_array(list))
        reject_value(path, row->key, value_allowed(row), list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *object = json_array_get(list, i), *value;
        const char *name;
        Rule rule = {.origin = text_format("%s: %s[%zu]", path, row->key, i)};
        values_reset(RULE_TABLE, &rule);
        if (!json_is_object(object))
            reject_value(path, row->key, value_allowed(row), object);
        json_object_foreach(object, name, value) {
            const Setting *field = setting_find(RULE_TABLE, name);
            if (!field)
                reject_key(rule.origin, name, names_under(RULE_TABLE, ""));
            if (!json_is_null(value) && !value_from_json(field, &rule, value, nullptr))
                reject_setting(rule.origin, name, field, value);
        }
        settings_add_rule(settings, rule);
    }
}

static void read_section(Settings *settings, json_t *section, const char *prefix,
                         const char *path) {
    const char *name;
    json_t *value;
    json_object_foreach(section, name, value) {
        const char *key = text_format("%s%s", prefix, name), *inner = text_format("%s.", key);
        const Setting *row = setting_find(SETTING_TABLE, key);
        if (strchr(name, '.') || (!row && !*names_under(SETTING_TABLE, inner)))
            reject_key(path, key, names_under(SETTING_TABLE, prefix));
        if (json_is_null(value))
            continue;
        if (!row) {
            if (!json_is_object(value))
                reject_value(path, key, "an object", value);
            read_section(settings, value, inner, path);
            continue;
        }
        if (row->kind == KIND_RULES)
            read_rules(settings, row, value, path);
        else if (!value_from_json(row, settings, value, path_parent(path)))
            reject_setting(path, key, row, value);
        settings->origins[row - SETTING_TABLE.rows] = path;
    }
}

void settings_read_file(Settings *settings, const char *path) {
    json_t *top = json_read_or_fail(path, SETTINGS_FILE_LIMIT, EXIT_USAGE);
    if (!json_is_object(top))
        fail(EXIT_USAGE, "%s: the top level must be an object", path);
    json_t *version = json_object_get(top, "version");
    if (version && json_number_value(version) != SETTINGS_FORMAT)
        reject_value(path, "version",
                     json_is_number(version) ? "1 (a later format needs a later ForgeParallel)"
                                             : "the number 1",
                     version);
    json_object_del(top, "version");
    json_object_del(top, "$schema");
    read_section(settings, top, "", path);
    settings->file = path;
}

json_t *settings_to_json(const Settings *settings) {
    json_t *top = json_pack("{si}", "version", SETTINGS_FORMAT);
    json_object_update(top, values_to_json(SETTING_TABLE, settings));
    return top;
}

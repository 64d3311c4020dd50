#include "base/units.h"
#include "commands/command.h"
#include "commands/explain_file.h"
#include "config/bare_project.h"
#include "config/rules.h"
#include "config/value.h"
#include "history/timeline.h"
#include "host/resources.h"
#include "policy/budget.h"
#include "policy/threads.h"
#include "pools/plan.h"
#include "report/table.h"

#include <stdlib.h>

static void add(json_t *facts, const char *name, const char *value, const char *origin) {
    json_array_append_new(facts, json_pack("{so so so}", "name", json_text(name), "value",
                                           json_text(value), "from", json_text(origin)));
}

static void explain_limits(json_t *facts, const Project *project, const Settings *settings) {
    HostCpus cpus = host_cpus();
    HostMemory free_memory = host_free_memory();
    ThreadBudget threads = thread_budget(settings, cpus.count);
    add(facts, "build tree", project->build_dir ? project->build_dir : "none",
        "--build, or the working folder");
    add(facts, "settings file", settings->file ? settings->file : "none",
        text_format("a search upwards from %s", project->source_dir));
    add(facts, "available CPUs", text_format("%ld", cpus.count), cpus.origin);
    add(facts, "thread budget", text_format("%ld", threads.count),
        text_format("%s (%s)", threads.reason, settings_origin(settings, threads.reason)));
    add(facts, "free memory", format_size(free_memory.bytes), free_memory.origin);
    add(facts, "memory budget", format_size(budget_memory(settings)),
        settings->memory ? settings_origin(settings, "parallel.memory") : "90% of the free memory");
    json_t *pools = plan_pool_depths(plan_make(project, settings).pools), *depth;
    const char *name;
    json_object_foreach(pools, name, depth) {
        add(facts, text_format("pool %s", name), json_line(depth).data,
            "how many such jobs Ninja may start");
    }
}

static void explain_settings(json_t *facts, const Settings *settings) {
    for (size_t i = 0; i < SETTING_TABLE.count; i++) {
        const Setting *row = &SETTING_TABLE.rows[i];
        json_t *value = row->kind == KIND_RULES ? nullptr : value_to_json(row, settings);
        if (value)
            add(facts, row->key ? row->key : row->variable,
                json_is_string(value) ? json_string_value(value) : json_line(value).data,
                settings->origins[i] ? settings->origins[i] : "default");
    }
    for (const Rule *rule = settings->rules.items;
         rule < settings->rules.items + settings->rules.count; rule++)
        add(facts, "rule", json_line(values_to_json(RULE_TABLE, rule)).data, rule->origin);
}

static void explain_rule(json_t *facts, const Settings *settings, const char *file) {
    const Rule *rule = rule_for(&settings->rules, file);
    const char *origin = rule ? rule->origin : "no rule matches";
    const char *threads = settings->mode == MODE_DYNAMIC ? "one for each architecture" : "no flag";
    if (rule && rule->threads != UNSET)
        threads = rule->threads ? text_format("--threads=%ld", rule->threads) : "no flag";
    add(facts, "file", file, "the path that rules see");
    add(facts, "file's rule", rule ? rule->match : "none", origin);
    add(facts, "file's threads", threads, origin);
    if (rule && rule->memory)
        add(facts, "file's memory", format_size(rule->memory), origin);
}

static void print_facts(const json_t *facts) {
    Table table = {nullptr, WORDS("Limit or setting", "Value", "Comes from"), {}};
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const json_t *fact = json_array_get(facts, i);
        TABLE_ROW(&table, (char *)json_text_at(fact, "name"), (char *)json_text_at(fact, "value"),
                  (char *)json_text_at(fact, "from"));
    }
    puts(words_join(table_lines(&table), "\n"));
}

int command_explain(const Invocation *invocation) {
    const char *path = invocation_operand(invocation),
               *as_json = invocation_option(invocation, "json");
    const char *folder = invocation_option(invocation, "build");
    Project project = path ? timeline_choose_project(folder) : project_choose(folder);
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    if (project.build_dir && project_is_bare(&project))
        bare_project_focus(&project, path);
    KnownFile file = path ? file_find(&project, path) : (KnownFile){};
    if (path && !as_json) {
        file_explain(file, &project, &settings);
        return EXIT_SUCCESS;
    }
    json_t *facts = json_array();
    explain_limits(facts, &project, &settings);
    explain_settings(facts, &settings);
    if (path)
        explain_rule(facts, &settings, file.name);
    if (as_json)
        json_print(json_pack("{so* sO* so}", "answer",
                             path ? json_text(file_answer(file, &project, &settings)) : nullptr,
                             "last_compile", file.record, "decisions", facts));
    else
        print_facts(facts);
    return EXIT_SUCCESS;
}

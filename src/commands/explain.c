#include "base/units.h"
#include "commands/command.h"
#include "config/rules.h"
#include "config/value.h"
#include "history/timeline.h"
#include "host/resources.h"
#include "policy/budget.h"
#include "policy/threads.h"
#include "pools/plan.h"
#include "report/totals.h"

#include <stdlib.h>

static void add(json_t *facts, const char *name, const char *value, const char *origin) {
    json_array_append_new(facts, json_pack("{so so so}", "name", json_text(name), "value",
                                           json_text(value), "from", json_text(origin)));
}

static void explain_limits(json_t *facts, const Project *project, const Settings *settings) {
    HostCpus cpus = host_cpus();
    HostMemory free_memory = host_free_memory();
    ThreadBudget threads = thread_budget(settings, cpus.count);
    add(facts, "settings file", settings->file ? settings->file : "none",
        text_format("a search upwards from %s", project->source_dir));
    add(facts, "available CPUs", text_format("%ld", cpus.count), cpus.origin);
    add(facts, "thread budget", text_format("%ld", threads.count),
        text_format("%s (%s)", threads.reason, settings_origin(settings, threads.reason)));
    add(facts, "free memory", format_size(free_memory.bytes), free_memory.origin);
    add(facts, "memory budget", format_size(budget_memory(settings)),
        settings->memory ? settings_origin(settings, "parallel.memory")
                         : "free memory, less headroom");
    json_t *pools = plan_pool_depths(plan_make(project, settings).pools), *depth;
    const char *name;
    json_object_foreach(pools, name, depth) {
        add(facts, text_format("pool %s", name), json_line(depth).data, "the mode and the budgets");
    }
}

static void explain_settings(json_t *facts, const Settings *settings) {
    for (size_t i = 0; i < SETTING_TABLE.count; i++) {
        const Setting *row = &SETTING_TABLE.rows[i];
        json_t *value = row->kind == KIND_RULES ? NULL : value_to_json(row, settings);
        if (value)
            add(facts, row->key ? row->key : row->variable,
                json_is_string(value) ? json_string_value(value) : json_line(value).data,
                settings->origins[i] ? settings->origins[i] : "default");
    }
    for (const Rule *rule = settings->rules.items;
         rule < settings->rules.items + settings->rules.count; rule++)
        add(facts, "rule", json_line(values_to_json(RULE_TABLE, rule)).data, rule->origin);
}

static void explain_last_compile(json_t *facts, const json_t *record) {
    const json_t *runs = json_object_get(record, "runs"),
                 *reuses = json_object_get(record, "reuse");
    const char *origin = text_format("the last compile of %s", json_text_at(record, "object"));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        add(facts, run_title(run),
            text_format("%s in %s, peak %s", json_text_at(run, "result"),
                        format_duration(json_number_at(run, "end") - json_number_at(run, "start")),
                        format_size((uint64_t)json_number_at(run, "peak"))),
            origin);
    }
    for (size_t i = 0; i < json_array_size(reuses); i++) {
        const json_t *reuse = json_array_get(reuses, i);
        add(facts, text_format("cache, %s", run_title(reuse)),
            text_format("%s: %s", json_is_true(json_object_get(reuse, "hit")) ? "hit" : "miss",
                        json_text_at(reuse, "reason")),
            origin);
    }
}

static void explain_file(json_t *facts, const Project *project, const Settings *settings,
                         const char *path) {
    const char *file = project_source_name(project, path);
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
    if (project->build_dir)
        explain_last_compile(facts, timeline_last_of(project, file));
}

int command_explain(const Invocation *invocation) {
    const char *file = invocation_operand(invocation);
    Project project = file ? project_choose(invocation_option(invocation, "build"))
                           : invocation_project(invocation);
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    json_t *facts = json_array();
    explain_limits(facts, &project, &settings);
    explain_settings(facts, &settings);
    if (file)
        explain_file(facts, &project, &settings, file);
    if (invocation_option(invocation, "json")) {
        json_print(json_pack("{so}", "decisions", facts));
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const json_t *fact = json_array_get(facts, i);
        printf("%-28s %-22s  <- %s\n", json_text_at(fact, "name"), json_text_at(fact, "value"),
               json_text_at(fact, "from"));
    }
    return EXIT_SUCCESS;
}

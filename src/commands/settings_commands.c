// The commands that print what follows from the settings.
#include "base/file.h"
#include "commands/command.h"
#include "config/file.h"
#include "config/rules.h"
#include "config/schema.h"
#include "policy/budget.h"
#include "pools/plan.h"

#include <stdlib.h>

int command_threads(const Invocation *invocation) {
    Project project = invocation_project(invocation);
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    long threads = budget_threads(&settings);
    if (invocation_option(invocation, "json"))
        json_print(json_pack("{sI}", "threads", (json_int_t)threads));
    else
        printf("%ld\n", threads);
    return EXIT_SUCCESS;
}

int command_flags(const Invocation *invocation) {
    Project project = invocation_project(invocation);
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    const char *file = project_source_name(&project, invocation_operand(invocation));
    const Rule *rule = rule_for(&settings.rules, file);
    const char *flag =
        rule && rule->threads > 0 ? text_format("--threads=%ld", rule->threads) : nullptr;
    if (invocation_option(invocation, "json"))
        json_print(json_pack("{so s[s*]}", "file", json_text(file), "flags", flag));
    else if (flag)
        puts(flag);
    return EXIT_SUCCESS;
}

int command_pools(const Invocation *invocation) {
    Project project = invocation_project(invocation);
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    json_t *pools = plan_pool_depths(plan_make(&project, &settings).pools), *depth;
    const char *name;
    if (invocation_option(invocation, "json"))
        json_print(pools);
    else
        json_object_foreach(pools, name, depth) {
            printf("%s=%s\n", name, json_line(depth).data);
        }
    return EXIT_SUCCESS;
}

static json_t *effective_settings(const Invocation *invocation) {
    Project project = invocation_project(invocation);
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    return settings_to_json(&settings);
}

int command_config(const Invocation *invocation) {
    json_t *document = invocation_option(invocation, "schema") ? settings_schema()
                                                               : effective_settings(invocation);
    const char *path = invocation_option(invocation, "write");
    if (path)
        file_update(path, json_page(document));
    else
        json_print(document);
    return EXIT_SUCCESS;
}

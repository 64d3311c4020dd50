#include "pools/plan.h"

#include "base/units.h"
#include "config/load.h"
#include "config/rules.h"
#include "history/history.h"
#include "policy/budget.h"

const char COMPILE_POOL_NAME[] = "forge_compile", HEAVY_POOL_NAME[] = "forge_heavy",
           LINK_POOL_NAME[] = "forge_link";

static uint64_t expected_peak(const Source *source, const Settings *settings, const json_t *peaks) {
    const Rule *rule = rule_for(&settings->rules, source->name);
    return MAX(rule ? rule->memory : 0, (uint64_t)json_number_at(peaks, source->name));
}

// Heavy: among the largest, and too large for one to run on every thread.
static HeavyLoad mark_by_memory(Plan *plan, const Project *project, const Settings *settings,
                                uint64_t memory) {
    json_t *peaks =
        project->build_dir ? history_peaks_by_source(history_place(settings, project)) : nullptr;
    uint64_t largest = 0;
    for (Source *source = plan->targets.sources;
         source < plan->targets.sources + plan->targets.source_count; source++)
        largest = MAX(largest, expected_peak(source, settings, peaks));
    HeavyLoad heavy = {.threads = 1};
    for (Source *source = plan->targets.sources;
         source < plan->targets.sources + plan->targets.source_count; source++) {
        uint64_t peak = expected_peak(source, settings, peaks);
        source->is_heavy = 2 * peak > largest && peak > memory / (uint64_t)plan->threads;
        if (source->is_heavy && (!heavy.memory || peak < heavy.memory))
            heavy.memory = peak;
    }
    return heavy;
}

static bool widen(HeavyLoad *heavy, long threads, uint64_t memory) {
    heavy->threads = MAX(heavy->threads, threads);
    heavy->memory = MAX(heavy->memory, memory * (uint64_t)MAX(threads, 1));
    return threads > 1 || memory;
}

// Heavy: given several threads, or a stated memory.
static HeavyLoad mark_by_rules(Plan *plan, const Project *project, const Settings *settings) {
    HeavyLoad heavy = {.threads = 1};
    for (size_t i = 0; i < settings->rules.count && !project->build_dir; i++)
        widen(&heavy, settings->rules.items[i].threads, settings->rules.items[i].memory);
    bool any_heavy = false, any_light = false;
    for (Source *source = plan->targets.sources;
         source < plan->targets.sources + plan->targets.source_count; source++) {
        const Rule *rule = rule_for(&settings->rules, source->name);
        if (rule && project_fact(project, "nvcc") && text_ends(source->name, ".cu"))
            source->threads = MIN(MAX(rule->threads, 0), plan->threads);
        source->is_heavy = widen(&heavy, source->threads, rule ? rule->memory : 0);
        any_heavy |= source->is_heavy;
        any_light |= !source->is_heavy;
    }
    heavy.beside_light_jobs = any_heavy && any_light;
    return heavy;
}

Plan plan_make(const Project *project, const Settings *settings) {
    Plan plan = {.targets = targets_read(project), .threads = budget_threads(settings)};
    uint64_t memory = budget_memory(settings);
    if (settings->mode == MODE_STATIC)
        plan.pools =
            pools_for_static_mode(plan.threads, memory, mark_by_rules(&plan, project, settings));
    else
        plan.pools = pools_for_dynamic_mode(plan.threads, memory,
                                            mark_by_memory(&plan, project, settings, memory));
    return plan;
}

// The pool must not hold back a light source.
const char *plan_target_pool(const Plan *plan, const Target *target) {
    if (*target->compile_pool)
        return target->compile_pool;
    size_t heavy = 0;
    for (size_t i = 0; i < target->source_count; i++)
        heavy += target->sources[i].is_heavy;
    return plan->pools.all_heavy || (heavy && heavy == target->source_count) ? HEAVY_POOL_NAME
                                                                             : COMPILE_POOL_NAME;
}

const char *plan_source_pool(const Target *target, const Source *source, const char *target_pool) {
    return source->is_heavy && !*target->compile_pool ? HEAVY_POOL_NAME : target_pool;
}

json_t *plan_pool_depths(Pools pools) {
    return json_pack("{sI sI sI}", COMPILE_POOL_NAME, (json_int_t)pools.compile, HEAVY_POOL_NAME,
                     (json_int_t)pools.heavy, LINK_POOL_NAME, (json_int_t)pools.link);
}

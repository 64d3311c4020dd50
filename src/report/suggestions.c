#include "report/suggestions.h"

#include "base/units.h"

static const double LEAST_SHARE_WORTH_SAYING = 0.03;

static void add(json_t *list, const Totals *totals, double seconds, const char *text) {
    if (seconds >= MAX(0.1, LEAST_SHARE_WORTH_SAYING * (totals->end - totals->start)))
        json_array_append_new(list, json_pack("{so sf}", "text", json_text(text), "saves_seconds",
                                              round_to_milliseconds(seconds)));
}

// How much lower the floor would be with this much less work, or with this many threads.
static double floor_falls_by(const Totals *totals, double less_work, long threads) {
    return totals_floor(totals) -
           MAX((totals->cpu_seconds - less_work) / (double)threads, totals->longest_chain);
}

static double stage_seconds(json_t *report, const char *stage) {
    return json_number_at(json_object_get(json_section(report, "stages"), stage), "seconds");
}

static void suggest_architectures(json_t *list, const Totals *totals, json_t *report) {
    json_t *architectures = json_section(report, "architectures"), *sums;
    const char *arch;
    if (json_object_size(architectures) < 2)
        return;
    json_object_foreach(architectures, arch, sums) {
        double seconds = json_number_at(sums, "seconds");
        add(list, totals, floor_falls_by(totals, seconds, totals->threads),
            text_format(
                "Leave out architecture %s where it is not needed; it takes %s of compiling.", arch,
                format_duration(seconds)));
    }
}

json_t *suggest(const Totals *totals, json_t *report) {
    json_t *list = json_array();
    double wall = totals->end - totals->start, floor = totals_floor(totals);
    suggest_architectures(list, totals, report);
    const char *slowest = json_text_at(json_section(report, "critical_path"), "source");
    add(list, totals,
        MIN(totals->longest_chain / 2, floor - totals->cpu_seconds / (double)totals->threads),
        text_format("Split %s in two; the build cannot end before its chain of %s.", slowest,
                    format_duration(totals->longest_chain)));
    add(list, totals, floor_falls_by(totals, 0, 2 * totals->threads),
        text_format("Build on %ld cores rather than %ld.", 2 * totals->threads, totals->threads));
    if (totals->memory_wait_seconds > totals->slot_wait_seconds / 10 || totals->restarts)
        add(list, totals, wall - floor,
            text_format("Raise the memory budget of %s; stages waited for memory.",
                        format_size(totals->memory_budget)));
    else
        add(list, totals, wall - floor,
            "Build with forge-parallel build and keep the history, so that the longest files start "
            "first. "
            "Time that remains is in custom commands, or in waiting for dependencies.");
    double first_compiles = json_number_at(json_section(json_section(report, "cache"), "misses"),
                                           "cicc: first compile");
    if (first_compiles > 0 && !totals->hits) {
        double reusable = stage_seconds(report, "cicc") + stage_seconds(report, "ptxas");
        add(list, totals, reusable / totals->cpu_seconds * floor,
            "Keep FORGE_CACHE_DIR between clean builds, so that unchanged device code is reused.");
    }
    return list;
}

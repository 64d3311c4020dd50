#include "report/suggestions.h"

#include "base/units.h"

static const double LEAST_SECONDS_WORTH_SAYING = 1, LEAST_SHARE_WORTH_SAYING = 0.03;
static const double BUSY_SHARE = 0.8;

static double wall_seconds(const Totals *totals) {
    return totals->end - totals->start;
}

static void add(json_t *list, const Totals *totals, double seconds, const char *text) {
    if (seconds >= MAX(LEAST_SECONDS_WORTH_SAYING, LEAST_SHARE_WORTH_SAYING * wall_seconds(totals)))
        json_array_append_new(list, json_pack("{so sf}", "text", json_text(text), "saves_seconds",
                                              round_to_milliseconds(seconds)));
}

// How much lower the floor would be with this much less work, or with this many threads.
static double floor_falls_by(const Totals *totals, double less_work, long threads) {
    return totals_floor(totals) -
           MAX((totals->cpu_seconds - less_work) / (double)threads, totals->longest_chain);
}

// Less work, or more cores, shorten only a build that was short of CPU time.
static void suggest_for_cpu(json_t *list, const Totals *totals, json_t *architectures) {
    add(list, totals, floor_falls_by(totals, 0, 2 * totals->threads),
        text_format("Build on %ld cores rather than %ld.", 2 * totals->threads, totals->threads));
    if (json_object_size(architectures) < 2)
        return;
    const char *arch;
    json_t *sums;
    json_object_foreach(architectures, arch, sums) {
        add(list, totals, floor_falls_by(totals, json_number_at(sums, "seconds"), totals->threads),
            text_format("Leave out GPU architecture %s, if you do not need it.", arch));
    }
}

json_t *suggest(const Totals *totals, json_t *architectures) {
    json_t *list = json_array();
    if (totals->failures) // only part of the work was seen
        return list;
    if (totals->cpu_seconds >= BUSY_SHARE * wall_seconds(totals) * (double)totals->threads)
        suggest_for_cpu(list, totals, architectures);
    add(list, totals, MIN(wall_seconds(totals) - totals_floor(totals), totals->memory_wait_seconds),
        text_format("Give the build more memory than %s; work waited for it.",
                    format_size(totals->memory_budget)));
    return json_sorted_by(list, "saves_seconds");
}

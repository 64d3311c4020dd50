#include "report/summary.h"

#include "base/units.h"
#include "report/table.h"
#include "report/totals.h"
#include "report/wording.h"

constexpr int MOST_REASONS = 8;
constexpr int LONGEST_TEXT = 200;

// Outside the arena, which is released after each record.
typedef struct {
    char reason[LONGEST_TEXT], first_file[LONGEST_TEXT];
    size_t files, last_record;
} Fallback;

typedef struct {
    Totals totals;
    Fallback fallbacks[MOST_REASONS];
} Summary;

static void add_fallback(Summary *summary, const json_t *record, const char *reason) {
    for (Fallback *fallback = summary->fallbacks; fallback < summary->fallbacks + MOST_REASONS;
         fallback++) {
        if (!fallback->files) {
            TEXT_STORE(fallback->reason, reason);
            TEXT_STORE(fallback->first_file, json_text_at(record, "source"));
        }
        // Reasons that differ only in their detail count as one.
        if (strncmp(fallback->reason, reason, strcspn(reason, ":") + 1) != 0)
            continue;
        fallback->files += fallback->last_record != summary->totals.files;
        fallback->last_record = summary->totals.files;
        return;
    }
}

static void add_record(Summary *summary, const json_t *record) {
    const json_t *reuses = json_object_get(record, "reuse");
    totals_add(&summary->totals, record);
    for (size_t i = 0; i < json_array_size(reuses); i++) {
        const json_t *reuse = json_array_get(reuses, i);
        if (json_is_true(json_object_get(reuse, "fallback")))
            add_fallback(summary, record, json_text_at(reuse, "reason"));
    }
}

static void print_use(const Totals *totals, double seconds) {
    if (totals->restarts + totals->kills)
        printf("forge-parallel: %s had to start again, for lack of memory\n",
               counted((double)(totals->restarts + totals->kills), "compiler stage"));
    if (totals->largest_peak)
        printf("forge-parallel: %s %.0f%% busy; largest process %s of %s\n",
               counted((double)totals->threads, "thread"),
               MIN(100, 100 * totals->cpu_seconds / seconds / (double)totals->threads),
               format_size(totals->largest_peak), format_size(totals->memory_budget));
    if (totals->remote_slots)
        printf("forge-parallel: %s on the allocation's %s%s\n",
               counted((double)totals->steps, "Slurm step"),
               counted((double)totals->remote_slots, "CPU"),
               totals->lost_steps ? text_format("; %zu gave no result", totals->lost_steps) : "");
    if (totals->stage_hits + totals->stage_misses)
        printf("forge-parallel: in the files that nvcc compiled, %zu of %zu stages reused\n",
               totals->stage_hits, totals->stage_hits + totals->stage_misses);
}

void summary_print(Timeline timeline, double seconds, bool has_failed) {
    Summary summary = {};
    for (size_t i = 0; i < timeline.count; i++) {
        ArenaMark mark = arena_mark();
        const json_t *record = timeline_read(timeline.places[i]);
        if (record)
            add_record(&summary, record);
        arena_release(mark);
    }
    timeline_close(&timeline);
    print_use(&summary.totals, seconds);
    for (const Fallback *fallback = summary.fallbacks;
         fallback < summary.fallbacks + MOST_REASONS && fallback->files; fallback++)
        printf("forge-parallel: reuse is limited for %s%s: %s\n",
               text_printable(fallback->first_file),
               fallback->files > 1 ? text_format(" and %zu more", fallback->files - 1) : "",
               text_printable(fallback->reason));
    printf("forge-parallel: %s in %s", has_failed ? "failed" : "finished",
           format_duration(seconds));
    if (summary.totals.files)
        printf("; %s", counted((double)summary.totals.files, "job"));
    if (summary.totals.whole_hits)
        printf(", %zu from the cache", summary.totals.whole_hits);
    putchar('\n');
}

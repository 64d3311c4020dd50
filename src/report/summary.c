#include "report/summary.h"

#include "base/units.h"
#include "history/timeline.h"
#include "report/totals.h"

enum { MOST_REASONS = 8, LONGEST_TEXT = 200 };

// Outside the arena, which is released after each record.
typedef struct {
    char reason[LONGEST_TEXT], first_file[LONGEST_TEXT];
    size_t files, last_record;
} Fallback;

typedef struct {
    Totals totals;
    size_t whole_hits;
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
        summary->whole_hits +=
            is_whole_result(reuse) && json_is_true(json_object_get(reuse, "hit"));
        if (json_is_true(json_object_get(reuse, "fallback")))
            add_fallback(summary, record, json_text_at(reuse, "reason"));
    }
}

static void print_totals(const Summary *summary, double seconds) {
    const Totals *totals = &summary->totals;
    printf("; %zu jobs", totals->files);
    if (summary->whole_hits)
        printf(", %zu from the cache", summary->whole_hits);
    if (summary->whole_hits == totals->files && !totals->largest_peak)
        return;
    printf(", %ld slots %.0f%% busy, floor %s; largest stage %s of %s; %zu of %zu stages reused",
           totals->threads, MIN(100, 100 * totals->cpu_seconds / seconds / (double)totals->threads),
           format_duration(totals_floor(totals)), format_size(totals->largest_peak),
           format_size(totals->memory_budget), totals->hits, totals->hits + totals->misses);
    if (totals->restarts + totals->kills)
        printf("; %zu restarted for memory", totals->restarts + totals->kills);
}

void summary_print(Words lines, double seconds, bool has_failed) {
    Summary summary = {0};
    for (size_t i = 0; i < lines.count; i++) {
        ArenaMark mark = arena_mark();
        const json_t *record = timeline_parse(lines.items[i]);
        if (record)
            add_record(&summary, record);
        arena_release(mark);
    }
    for (const Fallback *fallback = summary.fallbacks;
         fallback < summary.fallbacks + MOST_REASONS && fallback->files; fallback++)
        printf("forge-parallel: reuse is limited for %s%s: %s\n", fallback->first_file,
               fallback->files > 1 ? text_format(" and %zu more", fallback->files - 1) : "",
               fallback->reason);
    printf("forge-parallel: %s in %s", has_failed ? "failed" : "finished",
           format_duration(seconds));
    if (summary.totals.files)
        print_totals(&summary, seconds);
    putchar('\n');
}

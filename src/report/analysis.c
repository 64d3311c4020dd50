#include "report/analysis.h"

#include "base/units.h"
#include "report/suggestions.h"
#include "report/totals.h"

// In place where it can be: a large build has hundreds of thousands of runs.
static void set_real(json_t *object, const char *key, double value) {
    if (json_real_set(json_object_get(object, key), round_to_milliseconds(value)) != 0)
        json_object_set_new(object, key, json_real(round_to_milliseconds(value)));
}

static void tally(json_t *sums, const json_t *run) {
    set_real(sums, "seconds", json_number_at(sums, "seconds") + json_number_at(run, "seconds"));
    if (json_number_at(run, "peak") > json_number_at(sums, "peak"))
        json_object_set(sums, "peak", json_object_get(run, "peak"));
}

// From the machine's clock to seconds since the build began.
static void rebase_run(json_t *run, double origin) {
    set_real(run, "seconds", run_seconds(run));
    set_real(run, "queued", json_number_at(run, "queued") - origin);
    set_real(run, "start", json_number_at(run, "start") - origin);
    set_real(run, "end", json_number_at(run, "end") - origin);
}

static json_t *describe_file(const json_t *record, double origin, json_t *report) {
    json_t *runs = json_object_get(record, "runs"), *reuses = json_object_get(record, "reuse"),
           *item;
    json_t *file = json_pack("{ss ss sb sf si s[] si}", "source", json_text_at(record, "source"),
                             "object", json_text_at(record, "object"), "succeeded",
                             json_is_true(json_object_get(record, "succeeded")), "seconds", 0.0,
                             "peak", 0, "runs", "hits", 0);
    json_object_set(file, "kernels", json_object_get(record, "kernels"));
    size_t index;
    json_array_foreach(runs, index, item) {
        const char *arch = json_text_at(item, "arch");
        rebase_run(item, origin);
        tally(file, item);
        tally(json_section(json_section(report, "stages"), json_text_at(item, "stage")), item);
        if (*arch >= '0' && *arch <= '9')
            tally(json_section(json_section(report, "architectures"), arch), item);
        json_array_append(json_object_get(file, "runs"), item);
    }
    json_array_foreach(reuses, index, item) {
        bool is_hit = json_is_true(json_object_get(item, "hit"));
        json_count(
            json_section(json_section(report, "cache"), is_hit ? "hits" : "misses"),
            text_format("%s: %s", json_text_at(item, "stage"), json_text_at(item, "reason")));
        if (is_hit)
            json_count(file, "hits");
    }
    return file;
}

static json_t *describe_totals(const Totals *totals) {
    const struct {
        const char *name;
        double value;
    } SECONDS[] = {{"wall_seconds", totals->end - totals->start},
                   {"cpu_seconds", totals->cpu_seconds},
                   {"floor_seconds", totals_floor(totals)},
                   {"chain_seconds", totals->longest_chain},
                   {"memory_floor_seconds", totals->memory_seconds},
                   {"slot_wait_seconds", totals->slot_wait_seconds},
                   {"memory_wait_seconds", totals->memory_wait_seconds},
                   {"saved_seconds", totals->saved_seconds}},
      COUNTS[] = {{"files", (double)totals->files},
                  {"failures", (double)totals->failures},
                  {"threads", (double)totals->threads},
                  {"restarts", (double)totals->restarts},
                  {"kills", (double)totals->kills},
                  {"hits", (double)totals->hits},
                  {"misses", (double)totals->misses},
                  {"largest_peak", (double)totals->largest_peak},
                  {"memory_budget", (double)totals->memory_budget}};
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(SECONDS); i++)
        set_real(object, SECONDS[i].name, SECONDS[i].value);
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        json_object_set_new(object, COUNTS[i].name, json_integer((json_int_t)COUNTS[i].value));
    return object;
}

static json_t *describe_chain(const json_t *record) {
    double seconds;
    return json_pack("{ss so}", "source", json_text_at(record, "source"), "runs",
                     chain_of(record, &seconds));
}

// The scheduler only counts slots. For drawing, each run gets the first that is free.
static void assign_slots(json_t *files) {
    json_t *runs = json_array();
    for (size_t i = 0; i < json_array_size(files); i++)
        json_array_extend(runs, json_object_get(json_array_get(files, i), "runs"));
    // The order is read backwards, so of two that start together the shorter goes first.
    runs = json_sorted_by(json_sorted_by(runs, "seconds"), "start");
    double *free_from = arena_alloc(json_array_size(runs) * sizeof *free_from);
    for (size_t i = json_array_size(runs), slots = 0; i-- > 0;) {
        json_t *run = json_array_get(runs, i);
        double start = json_number_at(run, "start");
        size_t slot = 0;
        while (slot < slots && free_from[slot] > start + 1e-6)
            slot++;
        slots += slot == slots;
        free_from[slot] = start + json_number_at(run, "seconds");
        json_object_set_new(run, "slot", json_integer((json_int_t)slot));
    }
}

json_t *analyse(const json_t *records) {
    Totals totals = {0};
    for (size_t i = 0; i < json_array_size(records); i++)
        totals_add(&totals, json_array_get(records, i));
    json_t *report = json_pack("{si so so s{} s{} s{s{} s{}}}", "version", REPORT_FORMAT, "totals",
                               describe_totals(&totals), "critical_path",
                               describe_chain(json_array_get(records, totals.critical_file)),
                               "stages", "architectures", "cache", "hits", "misses");
    json_t *files = json_array();
    for (size_t i = 0; i < json_array_size(records); i++)
        json_array_append_new(files,
                              describe_file(json_array_get(records, i), totals.start, report));
    assign_slots(files);
    json_object_set_new(report, "suggestions",
                        json_sorted_by(suggest(&totals, report), "saves_seconds"));
    json_object_set_new(report, "files", json_sorted_by(files, "seconds"));
    return report;
}

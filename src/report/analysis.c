#include "report/analysis.h"

#include "base/units.h"
#include "report/suggestions.h"
#include "report/sums.h"
#include "report/totals.h"

#include <limits.h>
#include <stdlib.h>

constexpr int FILES_WITH_KERNELS = 5;

typedef struct {
    double start, seconds;
    size_t run;
} Span;

typedef struct {
    Totals totals;
    Sums stages, architectures, hits, misses, nodes, losses;
    Span *spans;
    size_t span_count, span_capacity;
} Reading;

static void set_real(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, json_real(round_to_milliseconds(value)));
}

static void add_run(Reading *reading, ReportFile *file, const json_t *run) {
    const char *arch = json_text_at(run, "arch");
    double seconds = round_to_milliseconds(run_seconds(run)), peak = json_number_at(run, "peak");
    file->seconds = round_to_milliseconds(file->seconds + seconds);
    file->peak = MAX(file->peak, peak);
    sums_add(&reading->stages, json_text_at(run, "stage"), seconds, peak);
    if (*arch >= '0' && *arch <= '9')
        sums_add(&reading->architectures, arch, seconds, peak);
    if (*json_text_at(run, "node"))
        sums_add(&reading->nodes, json_text_at(run, "node"), seconds, peak);
    if (*json_text_at(run, "loss"))
        sums_add(&reading->losses,
                 text_format("%s: %s", json_text_at(run, "stage"), json_text_at(run, "loss")), 0,
                 0);
    reading->spans[reading->span_count] =
        (Span){json_number_at(run, "start"), seconds, reading->span_count};
    reading->span_count++;
}

static void add_record(Reading *reading, ReportFile *file, const json_t *record) {
    json_t *item;
    size_t index;
    totals_add(&reading->totals, record);
    file->has_kernels = json_array_size(json_object_get(record, "kernels")) > 0;
    json_array_foreach(json_object_get(record, "runs"), index, item) {
        add_run(reading, file, item);
    }
    json_array_foreach(json_object_get(record, "reuse"), index, item) {
        sums_add(json_is_true(json_object_get(item, "hit")) ? &reading->hits : &reading->misses,
                 text_format("%s: %s", json_text_at(item, "stage"), json_text_at(item, "reason")),
                 0, 0);
    }
}

// False if the record is broken.
static bool read_file(Reading *reading, ReportFile *file, RecordPlace place) {
    char source[PATH_MAX], object[PATH_MAX];
    // Room must be made before the mark. No record has more runs than half its bytes.
    reading->spans = arena_grow(reading->spans, &reading->span_capacity,
                                reading->span_count + place.size / 2, sizeof(Span));
    *file = (ReportFile){.place = place, .first_run = reading->span_count};
    ArenaMark mark = arena_mark();
    const json_t *record = timeline_read(place);
    if (record)
        add_record(reading, file, record);
    TEXT_STORE(source, json_text_at(record, "source"));
    TEXT_STORE(object, json_text_at(record, "object"));
    arena_release(mark);
    file->source = text_format("%s", source);
    file->object = text_format("%s", object);
    return record != nullptr;
}

static int compare_numbers(double left, double right) {
    return (left > right) - (left < right);
}

static int earliest_first(const void *left, const void *right) {
    const Span *a = left, *b = right;
    return a->start != b->start ? compare_numbers(a->start, b->start)
                                : compare_numbers(a->seconds, b->seconds);
}

static int slowest_first(const void *left, const void *right) {
    const ReportFile *a = left, *b = right;
    return a->seconds != b->seconds ? compare_numbers(b->seconds, a->seconds)
                                    : compare_numbers((double)a->first_run, (double)b->first_run);
}

// The scheduler only counts slots. For drawing, each run gets the first that is free.
static unsigned *assign_slots(Span *spans, size_t count) {
    unsigned *slots = arena_alloc(count * sizeof *slots), used = 0;
    double *free_from = arena_alloc(count * sizeof *free_from);
    qsort(spans, count, sizeof *spans, earliest_first);
    for (const Span *span = spans; span < spans + count; span++) {
        unsigned slot = 0;
        while (slot < used && free_from[slot] > span->start + 1e-6)
            slot++;
        used += slot == used;
        free_from[slot] = span->start + span->seconds;
        slots[span->run] = slot;
    }
    return slots;
}

json_t *report_file(const Report *report, const ReportFile *file) {
    json_t *record = timeline_read(file->place), *runs = json_array(), *item;
    size_t index;
    json_array_foreach(json_object_get(record, "runs"), index, item) {
        set_real(item, "seconds", run_seconds(item));
        // From the machine's clock to seconds since the build began.
        set_real(item, "queued", json_number_at(item, "queued") - report->origin);
        set_real(item, "start", json_number_at(item, "start") - report->origin);
        set_real(item, "end", json_number_at(item, "end") - report->origin);
        json_object_set_new(item, "slot", json_integer(report->slots[file->first_run + index]));
        json_array_append(runs, item);
    }
    int hits = 0;
    json_array_foreach(json_object_get(record, "reuse"), index, item) {
        hits += json_is_true(json_object_get(item, "hit"));
    }
    return json_pack("{so so sb sf sI so si sO*}", "source", json_text(file->source), "object",
                     json_text(file->object), "succeeded",
                     json_is_true(json_object_get(record, "succeeded")), "seconds", file->seconds,
                     "peak", (json_int_t)file->peak, "runs", runs, "hits", hits, "kernels",
                     file->kernels);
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
                  {"whole_hits", (double)totals->whole_hits},
                  {"stage_hits", (double)totals->stage_hits},
                  {"stage_misses", (double)totals->stage_misses},
                  {"largest_peak", (double)totals->largest_peak},
                  {"memory_budget", (double)totals->memory_budget}};
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(SECONDS); i++)
        set_real(object, SECONDS[i].name, SECONDS[i].value);
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        json_object_set_new(object, COUNTS[i].name, json_integer((json_int_t)COUNTS[i].value));
    return object;
}

static json_t *describe_chain(const Report *report, const ReportFile *file) {
    double seconds;
    return json_pack("{so so}", "source", json_text(file->source), "runs",
                     chain_of(report_file(report, file), &seconds));
}

static void name_kernels(const Report *report, NameStyle names) {
    json_t *all = json_array();
    for (size_t i = 0, named = 0; i < report->file_count && named < FILES_WITH_KERNELS; i++) {
        ReportFile *file = &report->files[i];
        if (!file->has_kernels)
            continue;
        file->kernels = json_object_get(timeline_read(file->place), "kernels");
        json_array_extend(all, file->kernels);
        named++;
    }
    kernels_demangle(all, names);
}

Report analyse(const Timeline *timeline, NameStyle names) {
    Reading *reading = arena_alloc(sizeof *reading);
    const Totals *totals = &reading->totals;
    Report report = {.files = arena_alloc(timeline->count * sizeof(ReportFile))};
    for (size_t i = 0; i < timeline->count; i++)
        report.file_count +=
            read_file(reading, &report.files[report.file_count], timeline->places[i]);
    if (!report.file_count)
        return report;
    report.origin = totals->start;
    report.slots = assign_slots(reading->spans, reading->span_count);
    json_t *architectures = sums_as_costs(&reading->architectures);
    report.head = json_pack(
        "{si so so so so s{so so} so}", "version", REPORT_FORMAT, "totals", describe_totals(totals),
        "critical_path", describe_chain(&report, &report.files[totals->critical_file]), "stages",
        sums_as_costs(&reading->stages), "architectures", architectures, "cache", "hits",
        sums_as_counts(&reading->hits), "misses", sums_as_counts(&reading->misses), "suggestions",
        suggest(totals, architectures));
    if (totals->remote_slots)
        json_object_set_new(report.head, "slurm",
                            json_pack("{sI sI sI so so}", "cpus", (json_int_t)totals->remote_slots,
                                      "steps", (json_int_t)totals->steps, "lost_steps",
                                      (json_int_t)totals->lost_steps, "nodes",
                                      sums_as_costs(&reading->nodes), "losses",
                                      sums_as_counts(&reading->losses)));
    qsort(report.files, report.file_count, sizeof(ReportFile), slowest_first);
    name_kernels(&report, names);
    return report;
}

#include "report/overview.h"

#include "base/units.h"
#include "report/wording.h"

#include <stdlib.h>

constexpr int FILES_SHOWN = 8;
constexpr int REASONS_SHOWN = 12;
constexpr int SUGGESTIONS_SHOWN = 5;

static void print_use(Sheet sheet, const json_t *totals) {
    double threads = json_number_at(totals, "threads"),
           wall = MAX(json_number_at(totals, "wall_seconds"), 1e-3),
           restarts = json_number_at(totals, "restarts") + json_number_at(totals, "kills");
    sheet_line(sheet, "CPU: %s on %s, %.0f%% busy; at best the build would take %s",
               duration_at(totals, "cpu_seconds"), counted(threads, "thread"),
               MIN(100, 100 * json_number_at(totals, "cpu_seconds") / threads / wall),
               duration_at(totals, "floor_seconds"));
    sheet_line(sheet, "Memory: the largest process took %s; the budget was %s",
               size_at(totals, "largest_peak"), size_at(totals, "memory_budget"));
    sheet_line(sheet, "Waiting, added up: %s for a thread, %s for memory",
               duration_at(totals, "slot_wait_seconds"),
               duration_at(totals, "memory_wait_seconds"));
    if (restarts > 0)
        sheet_line(sheet, "Restarts: %.0f to make room in memory, %.0f after being killed",
                   json_number_at(totals, "restarts"), json_number_at(totals, "kills"));
}

static void print_totals(Sheet sheet, const json_t *head) {
    const json_t *totals = json_object_get(head, "totals");
    double failures = json_number_at(totals, "failures");
    sheet_line(sheet, "%s (compiles and links) in %s%s",
               counted(json_number_at(totals, "files"), "job"), duration_at(totals, "wall_seconds"),
               failures > 0 ? text_format("; %.0f failed", failures) : "");
    if (json_object_size(json_object_get(head, "stages")))
        print_use(sheet, totals);
    if (json_number_at(totals, "hits") > 0)
        sheet_line(sheet, "Cache: %s and %s reused%s",
                   counted(json_number_at(totals, "whole_hits"), "whole job"),
                   counted(json_number_at(totals, "stage_hits"), "stage"),
                   json_number_at(totals, "saved_seconds") > 0
                       ? text_format(", saving %s of work", duration_at(totals, "saved_seconds"))
                       : "");
    else
        sheet_line(sheet, "Cache: nothing was reused");
}

static int hungriest_first(const void *left, const void *right) {
    const ReportFile *a = left, *b = right;
    return (a->peak < b->peak) - (a->peak > b->peak);
}

// `key` is what makes one of a file's stages its worst.
static void print_files(Sheet sheet, const Report *report, const ReportFile *files,
                        const char *title, const char *key) {
    Table table = {title, WORDS(">Time", ">Memory", "Most of it in", "File"), {}};
    Words shown = {}; // a library can take several commands
    for (const ReportFile *file = files;
         file < files + report->file_count && shown.count < FILES_SHOWN; file++) {
        if ((file->seconds <= 0 && file->peak <= 0) || words_have(shown, file->object))
            continue;
        words_add(&shown, file->object);
        const json_t *runs = json_object_get(report_file(report, file), "runs");
        const json_t *worst = json_array_get(json_sorted_by(runs, key), 0);
        TABLE_ROW(&table, format_duration(file->seconds), format_size((uint64_t)file->peak),
                  (char *)stage_purpose(json_text_at(worst, "stage")), (char *)file->source);
    }
    sheet_table(sheet, &table);
}

static void print_worst_files(Sheet sheet, const Report *report) {
    size_t size = report->file_count * sizeof(ReportFile);
    ReportFile *by_peak = memcpy(arena_alloc(size), report->files, size);
    qsort(by_peak, report->file_count, sizeof(ReportFile), hungriest_first);
    print_files(sheet, report, report->files, "Slowest files", "seconds");
    print_files(sheet, report, by_peak, "Files that need the most memory", "peak");
}

static void print_sums(Sheet sheet, const json_t *head) {
    Table stages = {"By stage (nvcc compiles a file in stages, each a program of its own)",
                    WORDS(">Time", ">Memory", "Stage", "What it does"),
                    {}};
    Table architectures = {"By GPU architecture", WORDS(">Time", ">Memory", "Architecture"), {}};
    const char *name;
    json_t *sum;
    json_object_foreach(json_object_get(head, "stages"), name, sum) {
        TABLE_ROW(&stages, duration_at(sum, "seconds"), size_at(sum, "peak"), (char *)name,
                  (char *)stage_purpose(name));
    }
    json_object_foreach(json_object_get(head, "architectures"), name, sum) {
        TABLE_ROW(&architectures, duration_at(sum, "seconds"), size_at(sum, "peak"), (char *)name);
    }
    sheet_table(sheet, &stages);
    sheet_table(sheet, &architectures);
}

static void print_critical_path(Sheet sheet, const json_t *path) {
    Table table = {text_format("Critical path (the most work that must run in turn), in %s",
                               json_text_at(path, "source")),
                   WORDS(">Time", "Stage", "Architecture"),
                   {}};
    json_t *run;
    size_t index;
    json_array_foreach(json_object_get(path, "runs"), index, run) {
        TABLE_ROW(&table, duration_at(run, "seconds"), (char *)json_text_at(run, "stage"),
                  (char *)json_text_at(run, "arch"));
    }
    sheet_table(sheet, &table);
}

// The keys are "stage: reason".
static void print_reasons(Sheet sheet, const char *title, json_t *reasons) {
    json_t *rows = json_array(), *count;
    const char *key;
    json_object_foreach(reasons, key, count) {
        json_array_append_new(rows, json_pack("{ss sO}", "key", key, "count", count));
    }
    rows = json_sorted_by(rows, "count");
    Table table = {title, WORDS(">Count", "Work", "Reason"), {}};
    for (size_t i = 0; i < MIN(json_array_size(rows), REASONS_SHOWN); i++) {
        key = json_text_at(json_array_get(rows, i), "key");
        const char *reason = strstr(key, ": ");
        TABLE_ROW(&table, text_format("%.0f", json_number_at(json_array_get(rows, i), "count")),
                  (char *)stage_purpose(text_copy(key, strcspn(key, ":"))),
                  (char *)reason_in_words(reason ? reason + 2 : key));
    }
    sheet_table(sheet, &table);
}

static void print_slurm(Sheet sheet, const json_t *slurm) {
    Table nodes = {text_format("By node (%s on %s of a Slurm allocation; the rest ran here)",
                               counted(json_number_at(slurm, "steps"), "step"),
                               counted(json_number_at(slurm, "cpus"), "CPU")),
                   WORDS(">Time", ">Memory", "Node"),
                   {}};
    const char *name;
    json_t *sum;
    json_object_foreach(json_object_get(slurm, "nodes"), name, sum) {
        TABLE_ROW(&nodes, duration_at(sum, "seconds"), size_at(sum, "peak"), (char *)name);
    }
    sheet_table(sheet, &nodes);
    print_reasons(sheet, "Slurm steps that gave no result", json_object_get(slurm, "losses"));
}

static void print_kernels(Sheet sheet, const Report *report) {
    for (const ReportFile *file = report->files; file < report->files + report->file_count;
         file++) {
        if (!file->kernels)
            continue;
        Table table = {
            text_format("Largest kernels of %s", file->source), WORDS(">Code size", "Kernel"), {}};
        json_t *kernel;
        size_t index;
        json_array_foreach(file->kernels, index, kernel) {
            TABLE_ROW(&table, size_at(kernel, "bytes"), (char *)json_text_at(kernel, "name"));
        }
        sheet_table(sheet, &table);
    }
}

static void print_suggestions(Sheet sheet, const json_t *suggestions) {
    Table table = {"Suggestions", WORDS(">May save", "What to try"), {}};
    for (size_t i = 0; i < MIN(json_array_size(suggestions), SUGGESTIONS_SHOWN); i++)
        TABLE_ROW(&table, duration_at(json_array_get(suggestions, i), "saves_seconds"),
                  (char *)json_text_at(json_array_get(suggestions, i), "text"));
    sheet_table(sheet, &table);
}

void overview_print(Sheet sheet, const Report *report) {
    const json_t *head = report->head, *cache = json_object_get(head, "cache");
    if (sheet.is_markdown)
        fputs("## Build report\n\n", sheet.stream);
    print_totals(sheet, head);
    print_worst_files(sheet, report);
    print_sums(sheet, head);
    print_slurm(sheet, json_object_get(head, "slurm"));
    print_critical_path(sheet, json_object_get(head, "critical_path"));
    print_reasons(sheet, "Reused from the cache", json_object_get(cache, "hits"));
    print_reasons(sheet, "Not found in the cache", json_object_get(cache, "misses"));
    print_kernels(sheet, report);
    print_suggestions(sheet, json_object_get(head, "suggestions"));
}

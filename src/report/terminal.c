#include "report/terminal.h"

#include "base/units.h"
#include "report/totals.h"

enum { FILES_SHOWN = 8, SUGGESTIONS_SHOWN = 5 };

static char *duration_at(const json_t *object, const char *key) {
    return format_duration(json_number_at(object, key));
}

static char *size_at(const json_t *object, const char *key) {
    return format_size((uint64_t)json_number_at(object, key));
}

// A name must not be able to send the terminal commands.
static char *printable_at(const json_t *object, const char *key) {
    char *text = text_format("%s", json_text_at(object, key));
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    return text;
}

static void print_totals(const json_t *totals) {
    double wall = MAX(json_number_at(totals, "wall_seconds"), 1e-3),
           threads = json_number_at(totals, "threads");
    printf("%.0f jobs (%.0f failed) in %s, on %.0f slots that were %.0f%% busy\n",
           json_number_at(totals, "files"), json_number_at(totals, "failures"),
           format_duration(wall), threads,
           100 * json_number_at(totals, "cpu_seconds") / threads / wall);
    printf("Floor    %s: %s of CPU over the slots, or the critical path of %s\n",
           duration_at(totals, "floor_seconds"), duration_at(totals, "cpu_seconds"),
           duration_at(totals, "chain_seconds"));
    printf("Memory   largest stage %s, budget %s, floor from memory %s\n",
           size_at(totals, "largest_peak"), size_at(totals, "memory_budget"),
           duration_at(totals, "memory_floor_seconds"));
    printf("Waiting  %s for a slot and %s for memory, summed over all stages\n",
           duration_at(totals, "slot_wait_seconds"), duration_at(totals, "memory_wait_seconds"));
    printf("Retries  %.0f stages gave way for memory, %.0f were killed\n",
           json_number_at(totals, "restarts"), json_number_at(totals, "kills"));
    printf("Cache    %.0f hits and %.0f misses, saving %s\n", json_number_at(totals, "hits"),
           json_number_at(totals, "misses"), duration_at(totals, "saved_seconds"));
}

static void print_files(const char *title, const json_t *files, const char *key) {
    printf("\n%s\n", title);
    json_t *sorted = json_sorted_by(files, key);
    for (size_t i = 0; i < MIN(json_array_size(sorted), FILES_SHOWN); i++) {
        const json_t *file = json_array_get(sorted, i);
        const json_t *worst = json_array_get(json_sorted_by(json_object_get(file, "runs"), key), 0);
        printf("  %11s %9s  most in %-14s %s\n", duration_at(file, "seconds"),
               size_at(file, "peak"), run_title(worst), printable_at(file, "source"));
    }
}

static void print_sums(const char *title, json_t *sums) {
    const char *name;
    json_t *sum;
    if (json_object_size(sums))
        printf("\n%s\n", title);
    json_object_foreach(sums, name, sum) {
        printf("  %11s %9s  %s\n", duration_at(sum, "seconds"), size_at(sum, "peak"), name);
    }
}

static void print_critical_path(const json_t *path) {
    const json_t *runs = json_object_get(path, "runs");
    printf("\nCritical path, through %s\n", printable_at(path, "source"));
    for (size_t i = 0; i < json_array_size(runs); i++)
        printf("  %11s  %s\n", duration_at(json_array_get(runs, i), "seconds"),
               run_title(json_array_get(runs, i)));
}

static void print_reasons(const char *title, json_t *reasons) {
    const char *reason;
    json_t *count;
    if (json_object_size(reasons))
        printf("\n%s\n", title);
    json_object_foreach(reasons, reason, count) {
        printf("  %11.0f  %s\n", json_number_value(count), reason);
    }
}

static void print_kernels(const json_t *files) {
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i), *kernels = json_object_get(file, "kernels");
        if (json_array_size(kernels))
            printf("\nLargest kernels of %s\n", printable_at(file, "source"));
        for (size_t j = 0; j < json_array_size(kernels); j++)
            printf("  %11s  %s\n", size_at(json_array_get(kernels, j), "bytes"),
                   printable_at(json_array_get(kernels, j), "name"));
    }
}

void report_print(json_t *report) {
    const json_t *files = json_object_get(report, "files"),
                 *suggestions = json_object_get(report, "suggestions");
    print_totals(json_object_get(report, "totals"));
    print_files("Slowest files", files, "seconds");
    print_files("Hungriest files", files, "peak");
    print_sums("By stage", json_section(report, "stages"));
    print_sums("By architecture", json_section(report, "architectures"));
    print_critical_path(json_object_get(report, "critical_path"));
    print_reasons("Cache hits", json_section(json_section(report, "cache"), "hits"));
    print_reasons("Cache misses", json_section(json_section(report, "cache"), "misses"));
    print_kernels(files);
    if (json_array_size(suggestions))
        puts("\nSuggestions, with the time that each would save");
    for (size_t i = 0; i < MIN(json_array_size(suggestions), SUGGESTIONS_SHOWN); i++)
        printf("  %11s  %s\n", duration_at(json_array_get(suggestions, i), "saves_seconds"),
               printable_at(json_array_get(suggestions, i), "text"));
}

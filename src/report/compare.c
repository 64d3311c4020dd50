#include "report/compare.h"

#include "base/units.h"
#include "report/saved.h"
#include "report/wording.h"

constexpr int FILES_SHOWN = 5;

static void print_grown_files(Sheet sheet, const Report *report, const json_t *seconds_before) {
    json_t *grown = json_array();
    for (const ReportFile *file = report->files; file < report->files + report->file_count;
         file++) {
        double more = file->seconds - json_number_at(seconds_before, file->object);
        if (more >= 0.05)
            json_array_append_new(
                grown, json_pack("{sf so}", "more", more, "source", json_text(file->source)));
    }
    grown = json_sorted_by(grown, "more");
    Table table = {"Files that took longer", WORDS(">More time", "File"), {}};
    for (size_t i = 0; i < MIN(json_array_size(grown), FILES_SHOWN); i++)
        TABLE_ROW(&table, duration_at(json_array_get(grown, i), "more"),
                  (char *)json_text_at(json_array_get(grown, i), "source"));
    sheet_table(sheet, &table);
}

bool report_regressed(const Report *report, const char *earlier_path, double percent, Sheet sheet) {
    static const struct {
        char *key, *title;
        char *(*format)(const json_t *, const char *);
    } TOTALS[] = {{"wall_seconds", "Build time", duration_at},
                  {"cpu_seconds", "CPU time", duration_at},
                  {"largest_peak", "Largest process", size_at}};
    SavedReport earlier = saved_report_read(earlier_path);
    const json_t *old = json_object_get(earlier.head, "totals"),
                 *new = json_object_get(report->head, "totals");
    Table table = {text_format("Compared with %s", earlier_path),
                   WORDS("Measure", ">Before", ">Now", ">Change", "Verdict"),
                   {}};
    bool any_regressed = false;
    for (size_t i = 0; i < COUNT_OF(TOTALS); i++) {
        const char *key = TOTALS[i].key;
        if (!json_is_number(json_object_get(old, key)))
            fail(EXIT_USAGE, "%s has no number for \"totals.%s\"", earlier_path, key);
        double before = json_number_at(old, key), now = json_number_at(new, key);
        bool regressed = now > before * (1 + percent / 100);
        TABLE_ROW(&table, TOTALS[i].title, TOTALS[i].format(old, key), TOTALS[i].format(new, key),
                  before > 0 ? text_format("%+.1f%%", 100 * (now / before - 1)) : "",
                  regressed ? text_format("over the threshold of %g%%", percent) : "fine");
        any_regressed |= regressed;
    }
    sheet_table(sheet, &table);
    print_grown_files(sheet, report, earlier.seconds);
    return any_regressed;
}

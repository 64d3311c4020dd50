#include "report/compare.h"

#include "base/units.h"
#include "report/analysis.h"

enum { FILES_SHOWN = 5 };

static void print_grown_files(const json_t *report, const json_t *earlier, FILE *stream) {
    json_t *before = json_object(), *grown = json_array(), *file;
    size_t index;
    json_array_foreach(json_object_get(earlier, "files"), index, file) {
        json_object_set(before, json_text_at(file, "object"), file);
    }
    json_array_foreach(json_object_get(report, "files"), index, file) {
        double more =
            json_number_at(file, "seconds") -
            json_number_at(json_object_get(before, json_text_at(file, "object")), "seconds");
        if (more >= 0.05)
            json_array_append_new(
                grown, json_pack("{sf ss}", "more", more, "source", json_text_at(file, "source")));
    }
    grown = json_sorted_by(grown, "more");
    for (size_t i = 0; i < MIN(json_array_size(grown), FILES_SHOWN); i++)
        fprintf(stream, "  %11s more in %s\n",
                format_duration(json_number_at(json_array_get(grown, i), "more")),
                json_line(json_object_get(json_array_get(grown, i), "source")).data);
}

bool report_regressed(const json_t *report, const char *earlier_path, double percent,
                      FILE *stream) {
    static const char *const TOTALS[] = {"wall_seconds", "cpu_seconds", "largest_peak"};
    const json_t *earlier = json_read_or_fail(earlier_path, GIB, EXIT_USAGE);
    bool any_regressed = false;
    for (size_t i = 0; i < COUNT_OF(TOTALS); i++) {
        const json_t *recorded = json_object_get(json_object_get(earlier, "totals"), TOTALS[i]);
        if (json_number_at(earlier, "version") != REPORT_FORMAT || !json_is_number(recorded))
            fail(EXIT_USAGE, "%s is not from forge-parallel report --json (version %d)",
                 earlier_path, REPORT_FORMAT);
        double before = json_number_value(recorded),
               now = json_number_at(json_object_get(report, "totals"), TOTALS[i]);
        bool regressed = now > before * (1 + percent / 100);
        fprintf(stream, "%-13s %12.12g -> %-12.12g %+6.1f%%%s\n", TOTALS[i], before, now,
                100 * (now / MAX(before, 1e-3) - 1),
                regressed ? text_format("  over the threshold of %g%%", percent) : "");
        any_regressed |= regressed;
    }
    print_grown_files(report, earlier, stream);
    return any_regressed;
}

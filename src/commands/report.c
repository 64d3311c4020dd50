#include "base/file.h"
#include "commands/command.h"
#include "config/bare_project.h"
#include "history/timeline.h"
#include "report/analysis.h"
#include "report/compare.h"
#include "report/exports.h"
#include "report/overview.h"

#include <stdlib.h>

constexpr int DEFAULT_THRESHOLD_PERCENT = 10;

static NameStyle name_style(const char *name) {
    if (name && !TEXT_IS_ANY(name, "full", "short", "balanced"))
        fail(EXIT_USAGE, "--names must be one of: full, short, balanced; not \"%s\"", name);
    return text_equal(name, "full")    ? NAMES_FULL
           : text_equal(name, "short") ? NAMES_SHORT
                                       : NAMES_BALANCED;
}

static Report read_report(const Invocation *invocation) {
    NameStyle names = name_style(invocation_option(invocation, "names"));
    Project project = timeline_choose_project(invocation_operand(invocation));
    Timeline timeline = timeline_last_build(&project);
    Report report = analyse(&timeline, names);
    if (report.file_count)
        return report;
    fail(EXIT_FAILURE, "%s has no record of a build; %s",
         project_is_bare(&project) ? project.source_dir : project.build_dir,
         settings_load(&project, LOAD_QUIETLY).mode == MODE_STATIC
             ? "static mode (parallel.mode) keeps none"
             : "nothing has been compiled there yet");
}

int command_report(const Invocation *invocation) {
    const char *page = invocation_option(invocation, "html"),
               *trace = invocation_option(invocation, "trace");
    const char *earlier = invocation_option(invocation, "compare"),
               *as_json = invocation_option(invocation, "json");
    Sheet sheet = {as_json ? stderr : stdout, invocation_option(invocation, "markdown") != nullptr};
    double threshold = invocation_number(invocation, "threshold", DEFAULT_THRESHOLD_PERCENT);
    if (invocation_option(invocation, "threshold") && !earlier)
        fail(EXIT_USAGE, "--threshold goes with --compare");
    if (as_json && sheet.is_markdown)
        fail(EXIT_USAGE, "--json and --markdown both go to the output; give one of them");
    Report report = read_report(invocation);
    if (page)
        file_update_by(page, report_write_page, &report);
    if (trace)
        file_update_by(trace, report_write_trace, &report);
    if (as_json)
        report_write_json(stdout, &report);
    else if (sheet.is_markdown || (!page && !trace && !earlier))
        overview_print(sheet, &report);
    return earlier && report_regressed(&report, earlier, threshold, sheet) ? EXIT_FAILURE
                                                                           : EXIT_SUCCESS;
}

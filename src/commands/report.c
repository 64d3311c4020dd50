#include "base/file.h"
#include "commands/command.h"
#include "history/timeline.h"
#include "report/analysis.h"
#include "report/compare.h"
#include "report/exports.h"
#include "report/kernels.h"
#include "report/terminal.h"

#include <stdlib.h>

enum { DEFAULT_THRESHOLD_PERCENT = 10 };

static NameStyle name_style(const char *name) {
    if (name && !TEXT_IS_ANY(name, "full", "short", "balanced"))
        fail(EXIT_USAGE, "--names must be one of: full, short, balanced; not \"%s\"", name);
    return text_equal(name, "full")    ? NAMES_FULL
           : text_equal(name, "short") ? NAMES_SHORT
                                       : NAMES_BALANCED;
}

int command_report(const Invocation *invocation) {
    const char *page = invocation_option(invocation, "html"),
               *trace = invocation_option(invocation, "trace");
    const char *earlier = invocation_option(invocation, "compare"),
               *as_json = invocation_option(invocation, "json");
    double threshold = invocation_number(invocation, "threshold", DEFAULT_THRESHOLD_PERCENT);
    NameStyle names = name_style(invocation_option(invocation, "names"));
    if (invocation_option(invocation, "threshold") && !earlier)
        fail(EXIT_USAGE, "--threshold goes with --compare");
    Project project = project_choose(invocation_operand(invocation));
    json_t *records = json_array();
    Words lines = timeline_last_build(&project);
    for (size_t i = 0; i < lines.count; i++)
        json_array_append_new(records, timeline_parse(lines.items[i])); // which refuses NULL
    if (!json_array_size(records))
        fail(EXIT_FAILURE, "%s has no record of a build; build it in dynamic mode first",
             project.build_dir);
    json_t *report = analyse(records);
    kernels_present(json_object_get(report, "files"), names);
    if (page)
        file_update(page, report_page(report));
    if (trace)
        file_update(trace, report_trace(report));
    if (as_json)
        json_print(report);
    else if (!page && !trace && !earlier)
        report_print(report);
    return earlier && report_regressed(report, earlier, threshold, as_json ? stderr : stdout)
               ? EXIT_FAILURE
               : EXIT_SUCCESS;
}

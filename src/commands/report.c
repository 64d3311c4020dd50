#include "commands/command.h"
#include "history/timeline.h"
#include "report/analysis.h"
#include "report/terminal.h"

#include <stdlib.h>

int command_report(const Invocation *invocation) {
    Project project = project_choose(invocation_operand(invocation));
    json_t *records = timeline_last_build(&project, 0);
    if (!json_array_size(records))
        fail(EXIT_FAILURE, "%s has no record of a build; build it in dynamic mode first", project.build_dir);
    json_t *report = analyse(records);
    if (invocation_option(invocation, "json"))
        json_print(report);
    else
        report_print(report);
    return EXIT_SUCCESS;
}

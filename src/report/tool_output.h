// Follows what the build tool prints. After a failure, the hundreds of commands that are called
// off fail too, and would bury the real error; their lines are dropped.
#pragma once

#include "report/progress.h"

typedef struct {
    Progress *progress;
    bool is_called_off;
    bool expects_command;
    Bytes held; // lines about a command that may turn out to have been called off
} ToolOutput;

// If the line is Ninja's report of a failure, the outputs that it names. Else null.
const char *ninja_failure_in(const char *line);
bool is_failure_of_make(const char *line);

void tool_output_take(ToolOutput *output, const char *line);
void tool_output_flush(ToolOutput *output);

// Tells a stage that was killed, or ran out of disk, from one that found an error.
#pragma once

#include "host/child.h"

bool was_killed(int wait_status);
// A compiler driver outlives the process that was killed, and reports it on a line of its own.
bool reports_kill(Bytes output);
// Adds a message to a failed outcome if the temporary folder is full, and says whether it is.
bool explain_full_disk(Outcome *outcome);

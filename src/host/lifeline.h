// The processes that a compile works for. It must pause while one of them is stopped, and give up
// once nobody waits for it. Signals do not tell it: Ninja puts each command in a group of its own.
#pragma once

#include "host/process.h"

// A process id of 0 stands for none, as for a launcher that was started by hand.
typedef struct {
    ProcessId tool;       // the Ninja or make that waits for the result
    ProcessId outermost;  // the same, unless that build is a step of another
    ProcessId supervisor; // forge-parallel build
} Lifeline;

Lifeline lifeline_of_this_process();
ProcessState lifeline_state(Lifeline lifeline);
bool lifeline_equal(Lifeline left, Lifeline right);
// Makes this process the supervisor of all that it starts.
void lifeline_supervise();
// As note, but seen at once, though the build tool holds a command's output back until it ends.
void lifeline_note(Lifeline lifeline, const char *message);

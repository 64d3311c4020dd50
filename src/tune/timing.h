// Runs a candidate with the device to itself, and notices when other work has it too.
#pragma once

#include "host/child.h"
#include "tune/trials.h"

typedef struct {
    Outcome outcome;
    bool has_ended;    // within probe.timeout
    bool is_disturbed; // on every try, it had to share a CPU with other programs
} Timing;

Timing run_alone(Trials trials, const Tuning *tuning, Words words);
// False for a tuning on the CPU.
bool gpu_is_taken(Trials trials, const Tuning *tuning);

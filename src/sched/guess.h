// How much memory to expect of a stage that has no history.
#pragma once

#include "sched/shared.h"

// `driver` is the ticket of the stage's file, or NO_DRIVER.
uint64_t guess_peak(const Shared *shared, int build, int driver, StageKind kind);
// One architecture foretells the next, so the stage's waiting siblings are raised to this size.
void guess_note_size(Shared *shared, int ticket, uint64_t size);
// For a stage that ran to its end.
void guess_note_peak(Shared *shared, int ticket, uint64_t peak);

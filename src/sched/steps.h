// The scheduler's rules for stages that can run in an allocation.
//
// Only this machine can preprocess, and it has to feed every node. So its slots go first to work
// that cannot leave, and one of them never takes work that can.
#pragma once

#include "sched/pass.h"

// Whether the ticket is waiting, and sound nodes could take it.
bool steps_could_take(const Pass *pass, const Ticket *ticket);
// Whether it must leave a free local slot alone.
bool steps_hold_back(Pass *pass, const Ticket *ticket);
// Starts the next step, and returns its ticket; or NONE.
int steps_start_next(Pass *pass);

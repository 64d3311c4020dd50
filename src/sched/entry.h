// Putting a ticket on the board, under its build.
#pragma once

#include "sched/shared.h"

// Returns its place, or NO_TICKET if the board is full. `is_new_run` is set for the first ticket
// of a run of the build tool.
int entry_add(Shared *shared, const Request *request, const Holder *holder, bool *is_new_run);
// Where the owner's ticket of this serial is, or NO_TICKET.
int entry_find(const Shared *shared, ProcessId owner, uint64_t serial);

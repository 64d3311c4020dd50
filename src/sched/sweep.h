// Brings the ledger into line with the processes behind it, which can be stopped, continued or
// killed without a word.
#pragma once

#include "sched/shared.h"

#define SWEEP_SECONDS 0.2

// Frees the tickets of the dead, pauses those of the stopped, and wakes owners who must act.
void sweep(Shared *shared, double now);
// The same for one ticket, exactly.
void sweep_ticket(Shared *shared, int ticket);
// For the scheduler, with the Shared as its context. Takes back a grant that cannot be used.
SchedulerListener sweep_deliver;

// The scheduler's decisions about memory. Each gives a ticket or a scope, or NONE.
#pragma once

#include "sched/pass.h"

int memory_next_eviction(const Pass *pass);
int memory_next_suspension(Pass *pass);
// The scope whose memory is too short for the ticket to start.
int memory_obstacle(Pass *pass, const Ticket *ticket);
// A stage that is let in only because nothing else runs first clears out those of stopped builds.
int memory_paused_in_the_way(const Pass *pass, const Ticket *ticket);

Reservation memory_reserve(const Pass *pass, int index, int scope);
// Whether the ticket can start without delaying the one that the pass has made a reservation for.
bool memory_respects_reservation(const Pass *pass, const Ticket *ticket);

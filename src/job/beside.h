// Work that a stand-in does beside its own, in a copy of itself.
#pragma once

#include "job/job.h"

// Whether every architecture of every file now being built could have this many slots.
bool beside_has_room(const Job *job, int slots);
// As fork. The copy ends with _exit.
pid_t beside_start(void);
// True if the copy exited with 0. Both of these do nothing for -1.
bool beside_wait(pid_t copy);
void beside_cancel(pid_t copy);

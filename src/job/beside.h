// Work that a stand-in does beside its own, in a copy of itself.
#pragma once

#include <sys/types.h>

// As fork. The copy ends with _exit.
pid_t beside_start();
// True if the copy exited with 0. Both of these do nothing for -1.
bool beside_wait(pid_t copy);
void beside_cancel(pid_t copy);

// The settings applied to this machine, now.
#pragma once

#include "config/project.h"
#include "config/settings.h"
#include "host/allocation.h"

constexpr int EXIT_CALLED_OFF = 75;
extern const char CALLED_OFF_MESSAGE[];

long budget_threads(const Settings *settings);
uint64_t budget_memory(const Settings *settings);
// Empty unless FORGE_REMOTE asks for it.
Allocation budget_allocation(const Settings *settings);

// Whether this process runs on a slot already, as does a build that a compiler or linker starts.
// To wait for another could deadlock.
bool budget_is_held_above();
// Says so to all that this process starts, through the environment. Reading the mark is cheaper
// than asking the ledger, and also works behind a server, but the environment can be cleared.
void budget_mark_held();
bool budget_is_marked_held();

// For work whose build has failed or died. forge-parallel build knows the status and the message.
[[noreturn]] void budget_exit_called_off(const char *output);

// Waits for slots for work of the helper's own. Pass the result to ledger_release. Exits if the
// build is called off first.
int budget_hold_slots(const Project *project, const Settings *settings, long slots);

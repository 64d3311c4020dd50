// The settings applied to this machine, now.
#pragma once

#include "config/project.h"
#include "config/settings.h"

long budget_threads(const Settings *settings);
uint64_t budget_memory(const Settings *settings);

// Whether this process runs on a slot already, as does a build that a compiler or linker starts.
// To wait for another could deadlock.
bool budget_is_held_above(void);
// Says so to all that this process starts.
void budget_mark_held(void);

// Waits for slots for work of the helper's own. Pass the result to ledger_release.
int budget_hold_slots(const Project *project, const Settings *settings, long slots);

// The settings applied to this machine, now.
#pragma once

#include "config/project.h"
#include "config/settings.h"

long budget_threads(const Settings *settings);
uint64_t budget_memory(const Settings *settings);

// Waits for slots for work of the helper's own. Pass the result to ledger_release.
int budget_hold_slots(const Project *project, const Settings *settings, long slots);

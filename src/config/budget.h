// The settings applied to this machine, now.
#pragma once

#include "config/settings.h"

long budget_threads(const Settings *settings);
uint64_t budget_memory(const Settings *settings);

// Which rule a file falls under. Paths are relative to the project's top folder.
#pragma once

#include "config/settings.h"

// Why the pattern cannot be used, or null.
const char *pattern_fault(const char *pattern);
bool pattern_matches(const char *pattern, const char *path);
// The first that matches, or null.
const Rule *rule_for(const Rules *rules, const char *path);

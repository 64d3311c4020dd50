// forge.json.
#pragma once

#include "config/settings.h"

constexpr int SETTINGS_FORMAT = 1;
constexpr int SETTINGS_FILE_LIMIT = 1 << 20;

// Applies the file over `settings`. Any fault exits with a usage error that names it.
void settings_read_file(Settings *settings, const char *path);

// A forge.json that reads back as these settings.
json_t *settings_to_json(const Settings *settings);

// Checks the rule and appends it.
void settings_add_rule(Settings *settings, Rule rule);

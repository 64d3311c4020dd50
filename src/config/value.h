// One setting's value, to and from text and JSON. `record` is the Settings or Rule that holds it.
#pragma once

#include "config/settings.h"

// Sets every row to its initial value.
void values_reset(SettingTable table, void *record);

// False leaves the record as it was. A relative path is taken from `base`.
bool value_from_text(const Setting *row, void *record, const char *text, const char *base);
bool value_from_json(const Setting *row, void *record, const json_t *value, const char *base);

// Null if unset.
json_t *value_to_json(const Setting *row, const void *record);
// Every value that is set, nested by its dotted key.
json_t *values_to_json(SettingTable table, const void *record);

// What the row accepts, worded to follow "must be".
const char *value_allowed(const Setting *row);

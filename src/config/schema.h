// A JSON Schema of forge.json, made from the settings table.
#pragma once

#include "base/json.h"

json_t *settings_schema();

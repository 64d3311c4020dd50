// The report as text.
#pragma once

#include "base/json.h"

void report_print(json_t *report);

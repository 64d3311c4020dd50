// The report in other forms.
#pragma once

#include "base/json.h"

// One page that needs no other file.
Bytes report_page(const json_t *report);
// In the Trace Event format, which Perfetto opens.
Bytes report_trace(const json_t *report);

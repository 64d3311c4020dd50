// The report for other programs, written one file's part at a time. `report` is a Report.
#pragma once

#include <stdio.h>

// Its head, with "files" added.
void report_write_json(FILE *stream, const void *report);
// One page that needs no other file.
void report_write_page(FILE *stream, const void *report);
// In the Trace Event format, which Perfetto opens.
void report_write_trace(FILE *stream, const void *report);

// Reads back what report --json wrote, one file's part at a time.
#pragma once

#include "base/json.h"

typedef struct {
    json_t *head;    // all but "files"
    json_t *seconds; // by object
} SavedReport;

// Exits with a usage error unless the file is a whole report.
SavedReport saved_report_read(const char *path);

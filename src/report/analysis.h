// Turns a build's timeline into the report, which every form of it is drawn from. It holds one
// record in memory at a time, so a file's details are read again when they are asked for.
#pragma once

#include "history/timeline.h"
#include "report/kernels.h"

constexpr int REPORT_FORMAT = 1;

typedef struct {
    RecordPlace place;
    const char *source, *object;
    double seconds, peak;
    size_t first_run; // among the build's
    bool has_kernels;
    json_t *kernels; // with readable names; for the slowest few files only
} ReportFile;

typedef struct {
    // {"version", "totals", "critical_path", "stages", "architectures", "cache", "suggestions"}
    json_t *head;
    ReportFile *files; // the slowest first
    size_t file_count;
    double origin;   // when the build began
    unsigned *slots; // of each run
} Report;

// `timeline` must stay open for as long as the report is used.
Report analyse(const Timeline *timeline, NameStyle names);
// {"source", "object", "succeeded", "seconds", "peak", "runs", "hits"}, and perhaps "kernels".
json_t *report_file(const Report *report, const ReportFile *file);

// Whole results: an unchanged compile or device link is answered before any compiler starts.
//
// The key is the command and the source. It leads to a few candidates, each with the list of all
// that its compile depended on (see inputs.h). The first whose list still holds is the result.
#pragma once

#include "cache/inputs.h"
#include "host/child.h"
#include "job/job.h"

typedef struct {
    Words command;
    Words flags;                 // all of them: also those in files, variables and -Xcompiler
    const char *source, *object; // as the command names them; a device link has no source
    const char *host_compiler;   // of nvcc, else null
} Compile;

typedef struct {
    const JobContext *context;
    Compile compile;
    Hash key;
    Observation observation;
    const char *obstacle; // why the result cannot be stored, or null
    const char *miss;
} Whole;

// What the stages of an nvcc call add to its trace.
typedef struct {
    Bytes inputs; // of those that were reused
    Bytes stamps; // see nvcc/line_tables.h
} StageNotes;

Whole whole_start(const JobContext *context, Compile compile);
// True if the object and the depfile have been written.
bool whole_fetch(Whole *whole, Outcome *outcome);
// After a miss. Counts it, and stores the result if it can.
void whole_finish(Whole *whole, const Outcome *outcome, Bytes events, StageNotes notes);

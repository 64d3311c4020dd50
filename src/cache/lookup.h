// What the cache's handlers for the different stages have in common.
#pragma once

#include "cache/store.h"
#include "job/admit.h"
#include "nvcc/tool_call.h"

typedef struct {
    const JobContext *context;
    Work work;
    ToolCall call;
    Store store;
    Hash tool; // the program, what it loads, and the variables that it reads
} Lookup;

Lookup lookup_start(const JobContext *context, Work work);
// The start of every result's key: the tool, its flags and the source's name.
Hash lookup_key(const Lookup *lookup, const char *label);
// The key of what is kept about this stage of this object, from one compile to the next.
Hash lookup_trail_key(const Lookup *lookup);

// Makes `call` the stage's command on another input, in a new scratch folder. Returns the folder,
// or NULL.
const char *lookup_stage_elsewhere(const Lookup *lookup, Bytes text, Bytes module_id,
                                   ToolCall *call);

void lookup_count_hit(const Lookup *lookup, const char *reason, double saved_seconds);
void lookup_count_miss(const Lookup *lookup, const char *reason);
// Counts the miss and runs the stage.
Finished lookup_miss(const Lookup *lookup, const char *reason);
// The same for a stage that could never be reused as it is, which the build's summary mentions.
Finished lookup_bypass(const Lookup *lookup, const char *reason);

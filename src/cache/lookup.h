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

Store store_of(const JobContext *context);
// The start of a key for what is kept about this object, from one compile to the next.
Hash object_key(const JobContext *context, const char *label);

// What a lookup's `tool` is made of.
Hash lookup_tool(Store store, StageKind kind, Words words);
Lookup lookup_start(const JobContext *context, Work work);
// The start of every result's key: the tool, its flags and the source's name.
Hash lookup_key(const Lookup *lookup, const char *label);
// That for this stage of the object.
Hash lookup_trail_key(const Lookup *lookup);

// Makes `call` the stage's command on another input, in a new scratch folder. Returns the folder,
// or null.
const char *lookup_stage_elsewhere(const Lookup *lookup, Bytes text, Bytes module_id,
                                   ToolCall *call);

void lookup_count_hit(const Lookup *lookup, const char *reason, double saved_seconds);
void lookup_count_miss(const Lookup *lookup, const char *reason);
// Runs the stage: on several slots, on a node, or through the stage launcher, where that applies.
Finished lookup_run(const Lookup *lookup);
// The same, and counts the miss.
Finished lookup_miss(const Lookup *lookup, const char *reason);
// The same for a stage that could never be reused as it is, which the build's summary mentions.
Finished lookup_bypass(const Lookup *lookup, const char *reason);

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
} Lookup;

// The start of every key: the tool and its flags.
Hash lookup_key(const Lookup *lookup, const char *label);

void lookup_count_hit(const Lookup *lookup, const char *reason, double saved_seconds);
void lookup_count_miss(const Lookup *lookup, const char *reason);
// Counts the miss and runs the stage.
Finished lookup_miss(const Lookup *lookup, const char *reason);

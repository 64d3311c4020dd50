// Has a compiler show what it reads and writes, by preloading src/preload/watch.c into it.
#pragma once

#include "host/child.h"
#include "preload/events.h"

typedef struct {
    int library, log; // descriptors, or -1
    const char *outer_preload, *outer_log;
} Trace;

// Every program started from now on is watched. Traces nest: the inner one gets the events.
Trace trace_start();
// Ends the watching, and returns the events. There are none if it could not be started.
Bytes trace_finish(Trace *trace);

// Whether the library failed to load, so that the command must be run again without it.
bool trace_got_in_the_way(const Trace *trace, Bytes events, const Outcome *outcome);

// The memory that a tool is about to get. It is short if the tool has been killed before.
typedef enum { MEMORY_UNUSED, MEMORY_JUST_FREED, MEMORY_SHORT } ToolMemory;

// The environment for a tool inside a trace, which has it use huge pages; or null for this
// process's own. Our own processes go without, since they are many and have to stay small.
char **trace_tool_environment(ToolMemory memory);

// For a stand-in: gives the trace around it some events, or one about a path.
void trace_pass_on(Bytes events);
void trace_note(EventKind kind, const char *path);
// Takes this process's children out of that trace. A server must not inherit the library.
void trace_leave();
// LD_PRELOAD as it would be without us, or null.
const char *trace_users_preload();

// Null if it is unset. The copy outlives changes to the environment.
const char *copy_of_variable(const char *name);

// What a step reads from its standard input, and what it writes to its standard output: a line each
// second while it works, and then its reply. Both ends are the same release of this program.
#pragma once

#include "job/job.h"
#include "trace/trace.h"

// The verb that runs on the node.
extern const char STEP_VERB[];

typedef struct {
    struct {
        StageKind kind;
        bool on_terminal;
        Hash tool, view; // see cache/remote_stage.h
        uint64_t store_size;
        ToolMemory memory;
    } terms;
    const char *folder; // the working one
    const char *store;  // the cache's, which knows the digests of large tools if the node shares it
    Words words;        // the call that nvcc made
    Words added;        // flags of our own
    Words environment;
    Bytes files; // a parcel of names and contents
} Order;

typedef struct {
    StepEnd end;
    Run run;            // its CPU time and memory, and the reason for a loss
    Bytes out, err;     // the tool's
    Bytes files;        // a parcel of its outputs, in the order of its call
    Bytes other_inputs; // of a host compile, as cache/inputs.h lists them
} Reply;

Bytes order_seal(const Order *order);
// False if it is not whole, or is from another release.
bool order_open(Bytes sealed, Order *order);

Bytes beat_line(const char *node, uint64_t resident);
Bytes reply_seal(const Reply *reply);

// Reads a step's output as it arrives. Other lines, as from a site's prolog, are skipped.
typedef struct {
    Bytes text;
    size_t taken;
    char node[NODE_NAME_BYTES];
    uint64_t resident;
    bool has_reply;
    Reply reply;
} Listener;

void listener_take(Listener *listener, Bytes news);

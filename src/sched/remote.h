// What the board knows of a Slurm allocation: how much may be in flight, and which nodes to avoid.
//
// Slurm places the steps. But it goes on choosing a dead node until it notices, and srun --exclude
// sends every step to the first node that is left. So once a step is lost, each names its node.
#pragma once

#include "host/allocation.h"

constexpr int MOST_ALLOCATIONS = 4;
constexpr int ANY_NODE = -1;
constexpr int MOST_STEPS_PER_SECOND = 50;

typedef enum {
    STEP_DONE,
    STEP_FAILED,    // the tool did, which is for this machine to confirm
    STEP_KILLED,    // most likely for memory
    STEP_LOST,      // no whole reply came, or the node cannot run the tool
    STEP_MISMATCH,  // the node sees other files than we do, which no other node will mend
    STEP_CANCELLED, // by us
} StepEnd;

typedef struct {
    Allocation allocation;
    bool names_nodes, has_lost;
    unsigned local_kinds; // a bit for each kind of stage that has met a mismatch
    // A node that loses a step is closed for a while, and then gets one at a time until one works.
    double closed_until[MOST_NODES];
    uint8_t losses[MOST_NODES];
} Remote;

// What is in flight, and what there is room for.
typedef struct {
    long slots, room;
    long sound_room; // on nodes that have lost nothing
    long waiting;    // stages that could go
    uint64_t memory, memory_room;
} RemoteTally;

Remote remote_start(const Allocation *allocation);
// Fills in the room.
RemoteTally remote_tally(const Remote *remote, double now);
// Whether every node could hold such a stage.
bool remote_could_hold(const Remote *remote, long slots, uint64_t memory);
// What a step asks for, in bytes; 0 for no limit of its own. `least` is from an earlier kill.
uint64_t remote_step_memory(const Remote *remote, uint64_t expected, bool is_measured,
                            uint64_t least);
// `node` may be ANY_NODE. True if this is the first loss or mismatch.
bool remote_learn(Remote *remote, int node, unsigned kind, StepEnd end, double now);

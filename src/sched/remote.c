#include "sched/remote.h"

#include "base/units.h"

// A node is closed for 10 s, then 40 s, 160 s and 640 s.
static const double FIRST_CLOSURE_SECONDS = 10;
constexpr int MOST_LOSSES = 4;
// For our own process on the node, and the stage's files where /tmp counts as memory.
static const uint64_t STEP_MARGIN = 64 * MIB;

Remote remote_start(const Allocation *allocation) {
    // Steps that overlap the one we run in overlap each other too, so Slurm would pile them up.
    Remote remote = {.allocation = *allocation, .names_nodes = allocation->is_held};
    for (int node = 1; node < allocation->node_count; node++)
        remote.names_nodes |= !allocation->cpus[node];
    return remote;
}

RemoteTally remote_tally(const Remote *remote, double now) {
    RemoteTally tally = {};
    for (int node = 0; node < remote->allocation.node_count; node++) {
        long cpus = remote->allocation.cpus[node];
        if (!cpus || now < remote->closed_until[node])
            continue;
        tally.room += remote->losses[node] ? 1 : cpus;
        tally.sound_room += remote->losses[node] ? 0 : cpus;
        tally.memory_room += allocation_node_memory(&remote->allocation, node);
    }
    return tally;
}

static int smallest_node(const Allocation *allocation) {
    int smallest = 0;
    for (int node = 0; node < allocation->node_count; node++)
        if (!allocation->cpus[smallest] ||
            (allocation->cpus[node] && allocation->cpus[node] < allocation->cpus[smallest]))
            smallest = node;
    return smallest;
}

bool remote_could_hold(const Remote *remote, long slots, uint64_t memory) {
    int node = smallest_node(&remote->allocation);
    uint64_t most = allocation_node_memory(&remote->allocation, node);
    return slots <= remote->allocation.cpus[node] && (!most || memory <= most);
}

uint64_t remote_step_memory(const Remote *remote, uint64_t expected, bool is_measured,
                            uint64_t least) {
    const Allocation *allocation = &remote->allocation;
    int node = smallest_node(allocation);
    uint64_t most = allocation_node_memory(allocation, node);
    uint64_t memory = MAX(expected + expected / 4 + STEP_MARGIN, least);
    if (!most)
        return is_measured ? memory / MIB * MIB : 0;
    // A guess is often too low, and one CPU's share holds nothing else back.
    if (!is_measured)
        memory = MAX(memory, most / MAX(allocation->cpus[node], 1U));
    return MIN(memory, most) / MIB * MIB;
}

bool remote_learn(Remote *remote, int node, unsigned kind, StepEnd end, double now) {
    bool is_first = end == STEP_MISMATCH && !remote->local_kinds;
    if (end == STEP_MISMATCH)
        remote->local_kinds |= 1U << kind;
    if (end == STEP_DONE && node != ANY_NODE && now >= remote->closed_until[node])
        remote->losses[node] = 0;
    if (end != STEP_LOST)
        return is_first;
    is_first = !remote->has_lost;
    remote->has_lost = remote->names_nodes = true;
    // Steps that were in flight together are lost together, which counts once.
    if (node != ANY_NODE && now >= remote->closed_until[node]) {
        remote->losses[node] = (uint8_t)MIN(remote->losses[node] + 1, MOST_LOSSES);
        remote->closed_until[node] =
            now + FIRST_CLOSURE_SECONDS * (1 << 2 * (remote->losses[node] - 1));
    }
    return is_first;
}

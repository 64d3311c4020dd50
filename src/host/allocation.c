#include "host/allocation.h"

#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

// From here on are the numbers of the batch script and of salloc's shell, which hold nothing.
static const uint64_t FIRST_SPECIAL_STEP = 0xfffffff0;

static uint64_t number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtoull(value, nullptr, 10) : 0;
}

// As in "72(x2),36".
static void read_cpus(Allocation *allocation, const char *list) {
    Words groups = words_split(list ? list : "", ",");
    for (size_t i = 0; i < groups.count; i++) {
        char *rest;
        long cpus = strtol(groups.items[i], &rest, 10);
        long nodes = text_starts(rest, "(x") ? strtol(rest + strlen("(x"), nullptr, 10) : 1;
        for (; nodes > 0 && allocation->node_count < MOST_NODES; nodes--)
            allocation->cpus[allocation->node_count++] = (uint16_t)MIN(MAX(cpus, 0), UINT16_MAX);
    }
}

Allocation allocation_of_this_process() {
    Allocation allocation = {.id = number_in("SLURM_JOB_ID"),
                             .memory_per_node = number_in("SLURM_MEM_PER_NODE") * MIB,
                             .memory_per_cpu = number_in("SLURM_MEM_PER_CPU") * MIB,
                             .is_held = getenv("SLURM_STEP_ID") &&
                                        number_in("SLURM_STEP_ID") < FIRST_SPECIAL_STEP};
    if (allocation.id)
        read_cpus(&allocation, getenv("SLURM_JOB_CPUS_PER_NODE"));
    uint64_t own_node = number_in("SLURM_NODEID");
    if (getenv("SLURMD_NODENAME") && own_node < MOST_NODES)
        allocation.cpus[own_node] = 0;
    return allocation;
}

long allocation_slots(const Allocation *allocation) {
    long slots = 0;
    for (int node = 0; node < allocation->node_count; node++)
        slots += allocation->cpus[node];
    return slots;
}

uint64_t allocation_node_memory(const Allocation *allocation, int node) {
    return allocation->memory_per_node ? allocation->memory_per_node
                                       : allocation->memory_per_cpu * allocation->cpus[node];
}

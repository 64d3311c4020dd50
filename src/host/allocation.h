// The Slurm allocation that this process runs in, as salloc, sbatch and srun describe it.
#pragma once

#include <stdint.h>

constexpr int MOST_NODES = 128;

typedef struct {
    uint64_t id; // 0 outside an allocation
    int node_count;
    uint16_t cpus[MOST_NODES]; // 0 for the node that we run on, whose CPUs are the local slots
    uint64_t memory_per_node, memory_per_cpu; // bytes; both are 0 if Slurm does not say
    bool is_held;                             // we run in a step, which may hold all of it
} Allocation;

Allocation allocation_of_this_process();
long allocation_slots(const Allocation *allocation);
// 0 if it is not known.
uint64_t allocation_node_memory(const Allocation *allocation, int node);

// One worker's share of each CPU measurement, for the widest vectors that this CPU has.
#pragma once

#include <stddef.h>

typedef struct {
    char *in, *out; // this worker's own, aligned to a page
    size_t bytes;
    long iterations;
} CpuWork;

// Returns the operations done or the bytes moved.
typedef double CpuKernel(CpuWork work);

int cpu_vector_bytes();
// Null if there is none for this figure.
CpuKernel *cpu_kernel_for(const char *figure);

// What the machine offers this process. `root` goes before /proc and /sys; it is "" outside tests.
#pragma once

#include <stdint.h>

typedef struct {
    long count;
    const char *origin;
} HostCpus;

typedef struct {
    uint64_t bytes;
    const char *origin;
} HostMemory;

// The least of `affinity` and every cgroup quota up the tree, rounded up.
HostCpus host_cpus_under(const char *root, long affinity);
// The least of MemAvailable and the room under every cgroup limit. File cache counts as free.
HostMemory host_free_memory_under(const char *root);

// The same for this machine, or for the copy of /proc and /sys under FORGE_HOST_ROOT.
HostCpus host_cpus();
HostMemory host_free_memory();

// Whether this is a virtual machine that gives its free huge pages back to its host, two seconds
// after they were freed. Each then costs a fault on the host when it is next used.
bool host_gives_pages_back();

uint64_t host_open_file_limit();
// How many more processes and threads ulimit -u and the cgroups allow.
uint64_t host_process_room();

// The budget when no parallel.memory is set.
uint64_t memory_budget_from_free(uint64_t free_bytes);

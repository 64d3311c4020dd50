// Other processes, as /proc shows them.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// The start time tells a process from a later one with the same id.
typedef struct {
    pid_t pid;
    uint64_t start_time;
} ProcessId;

typedef enum { PROCESS_GONE, PROCESS_STOPPED, PROCESS_ALIVE } ProcessState;

typedef struct {
    uint64_t resident, anonymous; // bytes, summed over the tree
    pid_t largest;
} TreeMemory;

ProcessId process_identify(pid_t pid);
ProcessState process_state(ProcessId id);
TreeMemory process_tree_memory(pid_t root);
// Signals every descendant of this process, and returns how many there were.
size_t process_signal_descendants(int signal_number);
// The outermost Ninja or make of the build that started this process; else its parent.
ProcessId process_build_tool(void);

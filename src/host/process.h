// Other processes, as /proc shows them.
#pragma once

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

typedef struct {
    ProcessId id;
    char name[16];
} Ancestor;

// The parent comes first.
typedef struct {
    Ancestor *items;
    size_t count;
} Ancestors;

ProcessId process_identify(pid_t pid);
bool process_same(ProcessId left, ProcessId right);
// A text that no other process has, even after its id is used again.
const char *process_label(ProcessId id);
// Names the namespaces in which this process's ids and times have their meaning.
const char *process_namespaces();
const char *process_folder(pid_t pid);
ProcessState process_state(ProcessId id);
TreeMemory process_tree_memory(pid_t root);
// Signals every descendant of this process, and returns how many there were.
size_t process_signal_descendants(int signal_number);
// Signals another process and its descendants.
void process_signal_tree(ProcessId root, int signal_number);

// Keeps its threads to the CPU that the first one last ran on. False if it has only that one so
// far.
bool process_confine_threads(pid_t pid);

// As they were when first asked for under the present parent.
Ancestors process_ancestors();
bool process_is_build_tool(const char *name);
// For after fg. Ctrl-Z can catch a copy of Ninja that is about to become a command. It stops in a
// new process group, where fg misses it, and Ninja waits for it for good.
void process_continue_build_tools();
// The outermost Ninja or make of the build that started this process; else its parent.
ProcessId process_build_tool();
ProcessId process_build_tool_among(Ancestors ancestors);

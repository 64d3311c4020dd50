// ccache goes first and sees the command unchanged, so its hits neither change nor wait for a
// slot. It calls us back, as its prefix command, for each compiler that it really runs.
#pragma once

#include "job/job.h"

typedef struct {
    const char *build_dir;
    const char *source; // Null for a link
    const char *object;
    int outer_launcher; // its process id, if ccache is between it and this process; else 0
    // The rest is for a command that came through the prefix.
    const char *obstacle; // why it is only to be held inside the budget, or null
    bool only_preprocesses, reads_input;
} LaunchRequest;

// `compiler` is the index of the compiler in `command`, or the word count if it is not there.
// Returns only if ccache is not in front of it.
void ccache_run_if_in_front(JobContext *context, const LaunchRequest *request, Words command,
                            size_t compiler);

// True if this process is that call back. `command` starts with the user's own prefix, if any.
bool ccache_resume(char **arguments, LaunchRequest *request, Words *command);

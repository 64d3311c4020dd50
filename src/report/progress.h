// Live progress of a build: a few lines redrawn on a terminal, and plain lines elsewhere.
#pragma once

#include "base/hash.h"

typedef struct {
    Hash tree;
    long threads;
    bool on_terminal;
    bool is_verbose;      // the build tool's status lines hold commands, and are to be seen
    long finished, total; // as the build tool counts; 0 if it does not say
    double started, drawn;
} Progress;

// Whether it is a line such as "[3/20] Building ...".
bool progress_is_status(const char *line);
// Passes on one line of the build tool's output, less what the display replaces.
void progress_take_line(Progress *progress, const char *line);
void progress_update(Progress *progress);

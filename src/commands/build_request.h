// What forge-parallel build was asked for: the options of cmake --build, over a preset's.
#pragma once

#include "commands/command.h"

typedef struct {
    const char *folder, *config; // or null
    Words targets;
    long jobs; // or 0
    bool is_verbose, cleans_first;
    Words tool_options;
} BuildRequest;

// A preset's variables are put into the environment.
BuildRequest build_request_read(const Invocation *invocation);

// The -j that forge-parallel build gives the build tool, and what launchers need to know of it.
#pragma once

#include "base/text.h"

#include <stdint.h>

// What a waiting launcher uses up.
typedef struct {
    uint64_t open_files, processes, memory;
} WindowRoom;

typedef struct {
    bool is_wide;          // far more launchers run than could compile at once
    bool has_jobserver;    // and make offers that many tokens to whatever they start
    bool stops_at_failure; // queued work is called off when a command fails
} Window;

// What Ninja would choose for this many cores.
long window_ordinary(long threads);
// How many launchers may wait at once, so that the scheduler sees enough work to choose from.
long window_widest(long threads);
// As wide as there is room for, and at least ordinary.
long window_within(long threads, WindowRoom room);

// After how many failures the build tool starts nothing more, given its options; 0 for never.
long window_failures_allowed(bool is_ninja, Words options);

// Tells every launcher below this process.
void window_announce(Window window);
Window window_announced();

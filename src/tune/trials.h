// Compiles and times candidates until the search is over.
#pragma once

#include "config/settings.h"
#include "tune/search.h"

typedef struct {
    const Project *project;
    const Settings *settings;
    int architecture;   // of the GPU, or 0
    bool is_exhaustive; // no loser is cut short
} Trials;

// False if other work on the device disturbed the timing. The search is then worthless.
bool trials_run(Trials trials, Search *search);

// The compiler with the tuning's flags and this candidate's macros, but no file.
Words trial_compiler(const Project *project, const Tuning *tuning, size_t candidate);

// All that a compile depended on, as its trace showed: the files that it read, those that it looked
// for in vain, its programs and its variables. A result is reused only while all of them hold.
#pragma once

#include "cache/store.h"

#include <time.h>

typedef struct {
    Store store;
    struct timespec started; // by CLOCK_REALTIME_COARSE, before the compile
    const char *source;      // a file that the trace must show being read, or null
    Words ignored_folders;   // whose files the key covers, or that are ours
} Observation;

typedef struct {
    Bytes list;
    Words written; // what it wrote and left behind
    bool has_relative_paths;
} Inputs;

Observation observation_start(Store store, const char *source);

// Null, or why the compile cannot be stored. Lists can be joined end to end.
const char *inputs_from_events(const Observation *observation, Bytes events, Inputs *inputs);
// Adds the condition that the working folder is this one.
void inputs_add_folder(Inputs *inputs);

// Null, or the first input that has changed.
const char *inputs_changed(Store store, Bytes list);
// The same for a list from another machine, whose signatures it replaces with this one's.
const char *inputs_adopt(Store store, Bytes list);
// The contents of the listed files whose names end so, one after another.
Bytes inputs_text(Bytes list, const char *ending);
// Whether a file was read by an absolute path inside the folder.
bool inputs_have_file_in(Bytes list, const char *folder);

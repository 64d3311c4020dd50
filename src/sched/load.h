// What else is on the ledger, as one job sees it. Stopped builds do not count.
#pragma once

#include "sched/ledger.h"

typedef struct {
    long other_files;   // of any build, running or waiting
    long other_slots;   // that their work holds or waits for
    long files_in_tree; // of its own build, itself included
} LedgerLoad;

// `launcher` is the job's.
LedgerLoad ledger_load(Hash tree, ProcessId launcher);

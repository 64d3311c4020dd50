#include "job/idle.h"

#include "base/file.h"
#include "base/units.h"
#include "sched/load.h"

long idle_slots_beside(const Job *job, long own) {
    LedgerLoad load = ledger_load(job->budget.tree, job->owner);
    return job->budget.threads - own - MAX(load.other_slots, load.other_files * job->architectures);
}

bool is_among_last_files(const Job *job) {
    return ledger_load(job->budget.tree, job->owner).other_files < job->budget.threads;
}

bool is_large_ptx(const char *path) {
    return path && text_ends(path, ".ptx") && file_size(path) >= MIB;
}

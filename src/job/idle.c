#include "job/idle.h"

#include "base/units.h"
#include "sched/load.h"

long idle_slots_beside(const Job *job, long own) {
    LedgerLoad load = ledger_load(job->budget.tree, job->owner);
    return job->budget.threads - own - MAX(load.other_slots, load.other_files * job->architectures);
}

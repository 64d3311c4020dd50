#include "job/idle.h"

#include "base/units.h"
#include "sched/load.h"

Idle idle_beside(const Job *job, long own_slots) {
    LedgerLoad load = ledger_load(job->budget.tree, job->owner);
    long others = MAX(load.other_slots, load.other_files * job->architectures);
    return (Idle){job->budget.threads - own_slots - others, load.other_files < job->budget.threads};
}

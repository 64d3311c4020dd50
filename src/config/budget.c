#include "config/budget.h"

#include "host/resources.h"
#include "policy/pools.h"
#include "policy/threads.h"

long budget_threads(const Settings *settings) {
    // An outright number needs no reading of the cgroups, and a launcher is in a hurry.
    return thread_budget(settings, settings->threads == UNSET ? host_cpus().count : 1).count;
}

uint64_t budget_memory(const Settings *settings) {
    return settings->memory ? settings->memory : memory_budget_from_free(host_free_memory().bytes);
}

#include "policy/threads.h"

#include "base/units.h"

static long share_of(long available, double percentage) {
    // 25 * 0.6 is a hair over 15 in binary, and must not round up to 16.
    double share = (double)available * percentage - 1e-9;
    return (long)share + (share > (double)(long)share);
}

ThreadBudget thread_budget(const Settings *settings, long available_cpus) {
    if (settings->threads != UNSET)
        return (ThreadBudget){MAX(settings->threads, 1), "parallel.threads"};
    ThreadBudget budget = {share_of(available_cpus, settings->percentage), "parallel.percentage"};
    if (settings->max_threads != UNSET)
        budget = (ThreadBudget){MAX(settings->max_threads, 1), "parallel.max_threads"};
    if (budget.count < MAX(settings->min_threads, 1))
        budget = (ThreadBudget){MAX(settings->min_threads, 1), "parallel.min_threads"};
    budget.count = MIN(budget.count, available_cpus);
    return budget;
}

long threads_for_file(const Rule *rule, long architectures, long budget) {
    if (rule && rule->threads != UNSET)
        return rule->threads;
    long useful = MIN(architectures, budget);
    return useful > 1 ? useful : 0;
}

#include "policy/pools.h"

#include "base/units.h"
#include "policy/window.h"

static long jobs_that_fit(uint64_t memory, HeavyLoad heavy, long most) {
    return heavy.memory ? MAX(1, MIN(most, (long)(memory / heavy.memory))) : MAX(1, most);
}

Pools pools_for_dynamic_mode(long threads, uint64_t memory, HeavyLoad heavy) {
    // One more than fits, so that the next is preprocessed by the time there is room.
    long heavy_jobs = jobs_that_fit(memory, heavy, threads) + 1;
    return (Pools){.compile = window_widest(threads), .heavy = heavy_jobs, .link = threads};
}

Pools pools_for_static_mode(long threads, uint64_t memory, HeavyLoad heavy) {
    long each = MAX(1, MIN(heavy.threads, threads));
    Pools pools = {threads, jobs_that_fit(memory, heavy, threads / each), MAX(1, threads / 4),
                   false};
    if (!heavy.beside_light_jobs)
        return pools;
    pools.all_heavy = each == threads;
    if (!pools.all_heavy) {
        pools.heavy = jobs_that_fit(memory, heavy, threads / 2 / each);
        pools.compile = threads - pools.heavy * each;
    }
    return pools;
}

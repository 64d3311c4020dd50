#include "tune/timing.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "host/lock.h"
#include "policy/budget.h"
#include "probe/probe.h"
#include "sched/ledger.h"

#include <stdlib.h>
#include <unistd.h>

constexpr int TRIES_ON_A_BUSY_CPU = 3;

// One kernel at a time runs, of all this user's builds.
static int take_turn() {
    return ledger_open() ? lock_take(path_join(ledger_folder(), "timing"), LOCK_PATIENTLY) : -1;
}

bool gpu_is_taken(Trials trials, const Tuning *tuning) {
    if (!tuning->is_for_gpu)
        return false;
    int turn = take_turn();
    bool is_taken = probe_gpu_is_busy(trials.settings);
    lock_drop(turn);
    return is_taken;
}

// Of the whole machine: all of /proc/stat's first eight columns but idle and iowait.
static double machine_cpu_seconds() {
    Words columns = words_split(file_text("/proc/stat"), " \n");
    double ticks = 0;
    for (size_t i = 1; i <= 8 && i < columns.count; i++)
        ticks += i == 4 || i == 5 ? 0 : strtod(columns.items[i], nullptr);
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

// A kernel for the CPU also takes every slot.
static Timing run_once(Trials trials, const Tuning *tuning, Words words) {
    int turn = take_turn();
    int ticket = tuning->is_for_gpu ? NO_TICKET
                                    : budget_hold_slots(trials.project, trials.settings,
                                                        budget_threads(trials.settings));
    double started = clock_now(), used = machine_cpu_seconds();
    Child child = child_start((Command){.words = words});
    bool has_ended = child_finish_within(&child, trials.settings->probe_timeout);
    double by_others = machine_cpu_seconds() - used - child.outcome.cpu_seconds;
    // On an idle machine, a kernel can still wait for a CPU that its own threads have.
    bool is_disturbed = bytes_contain(child.outcome.out, "forge-tune waited") &&
                        by_others > (clock_now() - started) / 4;
    ledger_release(ticket, 0);
    lock_drop(turn);
    return (Timing){child.outcome, has_ended, is_disturbed};
}

Timing run_alone(Trials trials, const Tuning *tuning, Words words) {
    Timing timing = run_once(trials, tuning, words);
    for (int tries = 1; timing.is_disturbed && tries < TRIES_ON_A_BUSY_CPU; tries++)
        timing = run_once(trials, tuning, words);
    return timing;
}

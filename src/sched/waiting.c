#include "sched/waiting.h"

#include "base/units.h"
#include "host/events.h"
#include "sched/sweep.h"

#include <unistd.h>

constexpr int GLANCES_PER_LOOK = 32;

static const double SLEEP_PER_WAITER = 0.016, SHORT_SLEEP_SECONDS = 1, LONG_WAIT_SECONDS = 3,
                    REPEAT_SECONDS = 60;

// A grant comes as a signal; waking on time is only for noticing what happened to others. The more
// waiters a build has, the longer each sleeps, at a random phase, so their total cost is constant.
double waiting_patience(const Shared *shared, int ticket, double now) {
    const Board *board = &shared->board;
    int build = board->tickets[ticket].build, waiters = 0;
    double held_until = MAX(board->builds[build].gathering_until, board->settling_until);
    if (held_until > now)
        return held_until - now;
    for (int i = 0; i < board->ticket_count; i++)
        waiters += board->tickets[i].state == TICKET_WAITING && board->tickets[i].build == build;
    double phase = (double)(uint16_t)((uint64_t)(now * 1e9) * 40503U) / UINT16_MAX;
    return SWEEP_SECONDS + 2 * phase * SLEEP_PER_WAITER * waiters;
}

// With hundreds of tickets a look takes a millisecond, so most waiters in a long queue only glance.
void waiting_sleep(double seconds) {
    static unsigned sleeps;
    shared_forget();
    do
        events_wait(seconds, -1);
    while (!events_take_wake() && !events_interruption() && seconds > SHORT_SLEEP_SECONDS &&
           (++sleeps + (unsigned)getpid()) % GLANCES_PER_LOOK &&
           ledger_file_is_tended(2 * SWEEP_SECONDS));
}

// Launchers that were started by hand have no build in common.
static bool is_same_build(const Holder *own, const Holder *other) {
    return own->lifeline.tool.pid ? process_same(own->lifeline.tool, other->lifeline.tool)
                                  : own->driver.pid && process_same(own->driver, other->driver);
}

const char *waiting_explanation(Shared *shared, int ticket, double since, double now) {
    const Ticket *tickets = shared->board.tickets;
    Build *build = &shared->builds[tickets[ticket].build];
    if (now - since < LONG_WAIT_SECONDS || tickets[ticket].is_paused ||
        (build->wait_explained > 0 && now - build->wait_explained < REPEAT_SECONDS))
        return nullptr;
    const Holder *other = nullptr;
    for (int i = 0; i < shared->board.ticket_count; i++) {
        if (tickets[i].state != TICKET_RUNNING || tickets[i].is_driver)
            continue;
        // Sharing the machine is no news. Standing still is.
        if (is_same_build(&shared->holders[ticket], &shared->holders[i]))
            return nullptr;
        if (now - tickets[i].started >= LONG_WAIT_SECONDS)
            other = &shared->holders[i];
    }
    if (!other)
        return nullptr;
    build->wait_explained = now;
    pid_t process = other->lifeline.tool.pid > 0 ? other->lifeline.tool.pid : other->owner.pid;
    return text_format("waiting for %s that another build holds (process %d in %s%s%s)",
                       tickets[ticket].lacked_memory ? "memory" : "a thread", process,
                       process_folder(process), *other->label.file ? ", making " : "",
                       other->label.file);
}

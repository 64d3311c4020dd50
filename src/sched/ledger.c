#include "sched/ledger.h"

#include "base/units.h"
#include "host/events.h"
#include "host/resources.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

// Files may not fill the board: their stages need tickets too.
enum { MOST_FILE_TICKETS = MOST_TICKETS / 2, FULL = NO_TICKET };

static const double SWEEP_SECONDS = 0.2, SLEEP_PER_WAITER = 0.016;
static const double GATHER_QUIET_SECONDS = 0.05, GATHER_MOST_SECONDS = 1.5;
static const double STEADY_SECONDS = 0.5;
static const uint64_t FIRST_GUESS = 256 * MIB, LIGHT_FIRST_GUESS = 64 * MIB;

typedef struct {
    ProcessId owner;
    ProcessId child, largest_descendant; // which count on if the owner is killed
    uint64_t anonymous, grown_to;
    double grown_at;
    uint64_t stage_peaks[STAGE_KINDS]; // of a driver: one architecture foretells the next
    TicketLabel label;
} Holder;

typedef struct {
    BuildBudget budget;
    double opened, memory_read;
    uint64_t typical_peaks[STAGE_KINDS];
} Build;

typedef struct {
    uint64_t arrivals;
    double swept;
    Build builds[MOST_BUILDS];
    Board board;
    Holder holders[MOST_TICKETS];
} Shared;

static Shared *shared;
static Ticket *tickets;

bool ledger_open(void) {
    shared = ledger_file_map(sizeof *shared);
    tickets = shared ? shared->board.tickets : NULL;
    return shared != NULL;
}

Hash ledger_tree(const char *build_dir) {
    // The same however the folder is named.
    struct stat status = {0};
    stat(build_dir, &status);
    return (Hash){status.st_ino, status.st_dev};
}

static void free_ticket(int index) {
    Board *board = &shared->board;
    for (int i = 0; tickets[index].is_driver && i < board->ticket_count; i++)
        if (tickets[i].driver == index)
            tickets[i].driver = NO_DRIVER;
    tickets[index].state = TICKET_FREE;
    while (board->ticket_count && tickets[board->ticket_count - 1].state == TICKET_FREE)
        board->ticket_count--;
}

static void check_running(int index) {
    const Holder *holder = &shared->holders[index];
    ProcessState state = process_state(holder->owner);
    if (state == PROCESS_GONE) {
        ProcessId survivor =
            process_state(holder->child) ? holder->child : holder->largest_descendant;
        state = process_state(survivor);
        tickets[index].state = TICKET_RUNNING;
        tickets[index].is_restartable = false; // nobody is left to restart it
        if (state != PROCESS_GONE)
            tickets[index].resident = process_tree_memory(survivor.pid).resident;
    }
    tickets[index].is_paused = state == PROCESS_STOPPED;
    if (state == PROCESS_GONE)
        free_ticket(index);
}

static bool is_due(double last, double now) {
    return now - last >= SWEEP_SECONDS || now < last; // a state folder on disk outlives the clock
}

// Frees the tickets of the dead. A waiter gets the cheap test, and the exact one once it runs.
static void sweep(double now) {
    shared->swept = now;
    for (int i = 0; i < shared->board.ticket_count; i++) {
        if (tickets[i].state >= TICKET_RUNNING)
            check_running(i);
        else if (tickets[i].state == TICKET_WAITING && kill(shared->holders[i].owner.pid, 0) != 0)
            free_ticket(i);
    }
}

// Only a process of the build itself can read its cgroup's figures.
static void refresh_memory_limit(int index, double now) {
    Build *build = &shared->builds[index];
    if (build->budget.memory || !is_due(build->memory_read, now))
        return;
    uint64_t ours = 0;
    for (int i = 0; i < shared->board.ticket_count; i++)
        if (tickets[i].state >= TICKET_RUNNING)
            ours += shared->holders[i].anonymous;
    shared->board.builds[index].memory = memory_budget_from_free(host_free_memory().bytes + ours);
    build->memory_read = now;
}

static void wake_owner(int index, void *unused) {
    (void)unused;
    pid_t owner = shared->holders[index].owner.pid;
    if (owner != getpid() && !events_wake(owner) && !shared->holders[index].child.pid)
        free_ticket(index);
}

static void reschedule(int build) {
    ArenaMark mark = arena_mark();
    double now = clock_now();
    if (is_due(shared->swept, now))
        sweep(now);
    refresh_memory_limit(build, now);
    scheduler_run(&shared->board, now, wake_owner, NULL);
    arena_release(mark);
}

static int find_build(BuildBudget budget, double now) {
    bool in_use[MOST_BUILDS] = {0};
    for (int i = 0; i < shared->board.ticket_count; i++)
        in_use[tickets[i].build] |= tickets[i].state != TICKET_FREE;
    int oldest = FULL;
    for (int i = 0; i < MOST_BUILDS; i++) {
        Build *build = &shared->builds[i];
        if (hash_equal(build->budget.tree, budget.tree) &&
            build->budget.threads == budget.threads && build->budget.memory == budget.memory) {
            if (!in_use[i]) {
                build->opened = now;
                build->memory_read = 0;
                shared->board.builds[i].gathering_until = 0;
            }
            return i;
        }
        if (!in_use[i] && (oldest == FULL || build->opened < shared->builds[oldest].opened))
            oldest = i;
    }
    if (oldest != FULL) {
        shared->board.builds[oldest] = (Limits){budget.threads, budget.memory, 0};
        shared->builds[oldest] = (Build){.budget = budget, .opened = now};
    }
    return oldest;
}

static uint64_t typical_peak(int build, StageKind kind) {
    uint64_t learned = shared->builds[build].typical_peaks[kind];
    return learned ? learned : stage_is_light(kind) ? LIGHT_FIRST_GUESS : FIRST_GUESS;
}

// Drifts to the median, so that a few giants do not raise the charge on every unknown file.
static void learn_peak(int build, StageKind kind, uint64_t peak) {
    uint64_t typical = typical_peak(build, kind), step = typical / 8;
    shared->builds[build].typical_peaks[kind] = MIN(MAX(peak, typical - step), typical + step);
}

static void share_peak_with_siblings(int index, uint64_t peak) {
    int driver = tickets[index].driver;
    StageKind kind = shared->holders[index].label.kind;
    if (driver == NO_DRIVER || peak <= shared->holders[driver].stage_peaks[kind])
        return;
    shared->holders[driver].stage_peaks[kind] = peak;
    for (int i = 0; i < shared->board.ticket_count; i++)
        if (tickets[i].state == TICKET_WAITING && tickets[i].driver == driver &&
            !tickets[i].is_measured && shared->holders[i].label.kind == kind)
            tickets[i].reserved = MAX(tickets[i].reserved, peak);
}

static void extend_gathering(int build, double now) {
    double opened = shared->builds[build].opened,
           *until = &shared->board.builds[build].gathering_until;
    if (now < MAX(*until, opened + GATHER_QUIET_SECONDS))
        *until = MIN(now + GATHER_QUIET_SECONDS, opened + GATHER_MOST_SECONDS);
}

static int enqueue(const Request *request, ProcessId owner) {
    double now = clock_now();
    Ticket ticket = request->ticket;
    int index = 0, room = ticket.driver == NO_DRIVER ? MOST_FILE_TICKETS : MOST_TICKETS;
    while (index < room && tickets[index].state != TICKET_FREE)
        index++;
    if (index == room || (ticket.build = find_build(request->budget, now)) == FULL)
        return FULL;
    if (ticket.driver != NO_DRIVER &&
        (tickets[ticket.driver].state == TICKET_FREE ||
         shared->holders[ticket.driver].owner.pid != request->driver.pid))
        ticket.driver = NO_DRIVER;
    ticket.arrival =
        ticket.driver == NO_DRIVER ? ++shared->arrivals : tickets[ticket.driver].arrival;
    if (!ticket.is_measured) {
        StageKind kind = request->label.kind;
        uint64_t sibling =
            ticket.driver == NO_DRIVER ? 0 : shared->holders[ticket.driver].stage_peaks[kind];
        ticket.reserved = MAX(ticket.reserved, MAX(sibling, typical_peak(ticket.build, kind)));
    }
    if (request->wants_to_gather)
        extend_gathering(ticket.build, now);
    // The state is written last, so that a kill in between leaves a free ticket.
    shared->holders[index] = (Holder){.owner = owner, .label = request->label};
    shared->board.ticket_count = MAX(shared->board.ticket_count, index + 1);
    tickets[index] = ticket;
    __atomic_store_n(&tickets[index].state, TICKET_WAITING, __ATOMIC_RELEASE);
    return index;
}

// A grant comes as a signal; waking on time is only for noticing that holders died. The more
// waiters a build has, the longer each sleeps, at a random phase, so their total cost is constant.
static double patience(int index, int waiters) {
    double gathering = shared->board.builds[tickets[index].build].gathering_until - clock_now();
    if (gathering > 0)
        return gathering;
    double phase = (double)(uint16_t)((uint64_t)(clock_now() * 1e9) * 40503U) / UINT16_MAX;
    return SWEEP_SECONDS + 2 * phase * SLEEP_PER_WAITER * waiters;
}

static int count_waiters(int build) {
    int waiters = 0;
    for (int i = 0; i < shared->board.ticket_count; i++)
        waiters += tickets[i].state == TICKET_WAITING && tickets[i].build == build;
    return waiters;
}

int ledger_acquire(const Request *request, Grant *grant) {
    ProcessId owner = process_identify(getpid());
    int index = FULL;
    *grant = (Grant){0};
    while (!grant->was_granted && !events_interruption()) {
        ledger_file_lock();
        if (index == FULL && (index = enqueue(request, owner)) == FULL) {
            sweep(clock_now());
            ledger_file_unlock();
            events_wait(1, -1);
            continue;
        }
        const Ticket *ticket = &tickets[index];
        const Limits *limits = &shared->board.builds[ticket->build];
        bool first = !grant->memory_budget, gathered = limits->gathering_until > shared->swept;
        if (first || gathered || is_due(shared->swept, clock_now()))
            reschedule(ticket->build);
        *grant = (Grant){ticket->state != TICKET_WAITING, ticket->lacked_memory, ticket->reserved,
                         MAX(limits->memory, 1)};
        double seconds = grant->was_granted ? 0 : patience(index, count_waiters(ticket->build));
        ledger_file_unlock();
        if (!grant->was_granted)
            events_wait(seconds, -1);
    }
    return index;
}

bool ledger_report(int index, pid_t child, TreeMemory memory) {
    Holder *holder = &shared->holders[index];
    Ticket *ticket = &tickets[index];
    ProcessId child_id = holder->child.pid ? holder->child : process_identify(child);
    ProcessId largest = memory.largest == child ? child_id : holder->largest_descendant;
    if (largest.pid != memory.largest)
        largest = process_identify(memory.largest);
    ledger_file_lock();
    uint64_t charge = scheduler_charge(ticket);
    holder->child = child_id;
    holder->largest_descendant = largest;
    holder->anonymous = memory.anonymous;
    ticket->resident = memory.resident;
    ticket->is_paused = false;
    if (memory.resident >= holder->grown_to + holder->grown_to / 32) {
        holder->grown_to = memory.resident;
        holder->grown_at = clock_now();
    }
    ticket->is_steady = clock_now() - holder->grown_at > STEADY_SECONDS;
    share_peak_with_siblings(index, memory.resident);
    if (charge != scheduler_charge(ticket) || is_due(shared->swept, clock_now()))
        reschedule(ticket->build);
    bool may_continue = ticket->state == TICKET_RUNNING;
    ledger_file_unlock();
    return may_continue;
}

void ledger_release(int index, uint64_t peak) {
    if (index == FULL)
        return;
    ledger_file_lock();
    int build = tickets[index].build;
    if (peak) {
        learn_peak(build, shared->holders[index].label.kind, peak);
        share_peak_with_siblings(index, peak);
    }
    free_ticket(index);
    reschedule(build);
    ledger_file_unlock();
}

TicketView *ledger_view(Hash tree, size_t *count, uint64_t *memory_budget) {
    ledger_file_lock();
    sweep(clock_now());
    TicketView *views = arena_alloc((size_t)shared->board.ticket_count * sizeof *views);
    *count = 0;
    for (int i = 0; i < shared->board.ticket_count; i++) {
        int build = tickets[i].build;
        if (tickets[i].state == TICKET_FREE || !hash_equal(shared->builds[build].budget.tree, tree))
            continue;
        views[(*count)++] = (TicketView){tickets[i], shared->holders[i].label};
        *memory_budget = shared->board.builds[build].memory;
    }
    scheduler_run(&shared->board, clock_now(), wake_owner, NULL);
    ledger_file_unlock();
    return views;
}

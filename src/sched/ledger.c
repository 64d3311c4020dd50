#include "sched/ledger.h"

#include "base/file.h"
#include "base/units.h"
#include "host/events.h"
#include "host/resources.h"
#include "sched/entry.h"
#include "sched/guess.h"
#include "sched/sweep.h"
#include "sched/waiting.h"

#include <sys/stat.h>
#include <unistd.h>

// Stages together may grow by this part of the budget before any of them has to say so.
constexpr int MOST_OWN_TICKETS = 8;
constexpr int UNREPORTED_PART = 64;
constexpr int STEPS_PER_REPORT = 16;

static const double STEADY_SECONDS = 0.5, FAILURE_PAUSE_SECONDS = 0.5;

// One of this process's tickets, as it last stood.
typedef struct {
    bool is_in_use, was_entered, is_new_run;
    int index; // on the board, while the lock is held; NO_TICKET if the board is full
    Request request;
    Holder holder;
    Ruling ruling;
    double reported;
    uint64_t memory_budget;
} OwnTicket;

static OwnTicket own_tickets[MOST_OWN_TICKETS];
static ProcessId self;
static Shared *shared;

bool ledger_open() {
    if (self.pid != getpid()) { // a fork does not inherit tickets
        self = process_identify(getpid());
        memset(own_tickets, 0, sizeof own_tickets);
    }
    return shared_open();
}

Hash ledger_tree(const char *build_dir) {
    // The same however the folder is named.
    struct stat status = {};
    stat(build_dir, &status);
    return (Hash){status.st_ino, status.st_dev};
}

static void enter(OwnTicket *own) {
    Request request = own->request;
    // Work that has begun needs its slot confirmed: others may have been given it meanwhile.
    request.ticket.state = !own->holder.has_begun     ? TICKET_WAITING
                           : request.ticket.is_driver ? TICKET_RUNNING
                                                      : TICKET_SUSPENDED;
    request.wants_to_gather &= !own->was_entered;
    if (own->was_entered)
        shared_settle();
    own->index = entry_add(shared, &request, &own->holder, &own->is_new_run);
}

static bool is_remembered(const Holder *holder) {
    for (const OwnTicket *own = own_tickets; own < own_tickets + MOST_OWN_TICKETS; own++)
        if (own->is_in_use && own->holder.serial == holder->serial)
            return holder->has_begun == own->holder.has_begun;
    return false;
}

// Takes the lock, and makes the board agree with what this process knows of its own tickets.
static bool begin() {
    if (!(shared = shared_begin()))
        return false;
    for (int i = 0; i < shared->board.ticket_count; i++)
        if (shared->board.tickets[i].state != TICKET_FREE &&
            process_same(shared->holders[i].owner, self) && !is_remembered(&shared->holders[i]))
            shared_free_ticket(i);
    for (OwnTicket *own = own_tickets; own < own_tickets + MOST_OWN_TICKETS; own++) {
        if (!own->is_in_use)
            continue;
        if ((own->index = entry_find(shared, self, own->holder.serial)) == NO_TICKET)
            enter(own);
        else if (shared->holders[own->index].is_owner_stopped)
            sweep_ticket(shared, own->index);
    }
    return true;
}

static bool commit() {
    if (!shared_commit())
        return false;
    for (OwnTicket *own = own_tickets; own < own_tickets + MOST_OWN_TICKETS; own++) {
        if (!own->is_in_use || own->index == NO_TICKET)
            continue;
        own->was_entered = true;
        own->request.ticket = shared->board.tickets[own->index];
        own->holder = shared->holders[own->index];
        own->memory_budget = MAX(shared->board.builds[own->request.ticket.build].memory, 1);
    }
    return true;
}

// Only a process of the build itself can read its cgroup's figures.
static void refresh_memory_limit(int index, double now) {
    Build *build = &shared->builds[index];
    if (build->budget.memory || now - build->memory_read < SWEEP_SECONDS)
        return;
    uint64_t ours = 0;
    for (int i = 0; i < shared->board.ticket_count; i++)
        if (shared->board.tickets[i].state >= TICKET_RUNNING)
            ours += shared->holders[i].anonymous;
    shared->board.builds[index].memory = memory_budget_from_free(host_free_memory().bytes + ours);
    build->memory_read = now;
}

static bool is_sweep_due() {
    return clock_now() - shared->swept >= SWEEP_SECONDS;
}

// `build` is that of this process, or NO_TICKET.
static void reschedule(int build) {
    ArenaMark mark = arena_mark();
    double now = clock_now();
    if (is_sweep_due())
        sweep(shared, now);
    if (build != NO_TICKET)
        refresh_memory_limit(build, now);
    scheduler_run(&shared->board, now, sweep_deliver, shared);
    arena_release(mark);
}

static bool is_called_off(const Holder *holder) {
    for (int i = 0; i < MOST_CALLED_OFF && holder->lifeline.supervisor.pid; i++)
        if (process_same(shared->called_off[i], holder->lifeline.supervisor))
            return true;
    return holder->is_build_gone;
}

// One look at a waiting ticket, under the lock. Returns how long to sleep before the next.
static double look(OwnTicket *own, Grant *grant) {
    if (own->index == NO_TICKET) {
        reschedule(NO_TICKET);
        *grant = (Grant){.is_called_off = is_called_off(&own->holder) ||
                                          lifeline_state(own->holder.lifeline) == PROCESS_GONE};
        return 1;
    }
    const Ticket *ticket = &shared->board.tickets[own->index];
    Holder *holder = &shared->holders[own->index];
    // The build may have stopped or died since the grant was made.
    if (ticket->state != TICKET_WAITING || ticket->is_paused)
        sweep_ticket(shared, own->index);
    const Limits *limits = &shared->board.builds[ticket->build];
    if (!own->was_entered || is_sweep_due() ||
        MAX(limits->gathering_until, shared->board.settling_until) > shared->swept)
        reschedule(ticket->build);
    *grant = (Grant){.is_called_off = is_called_off(holder),
                     .lacked_memory = ticket->lacked_memory,
                     .reserved = ticket->reserved,
                     .memory_budget = MAX(limits->memory, 1),
                     .is_remote = ticket->is_remote,
                     .node = ticket->node,
                     .step_memory = ticket->step_memory,
                     .start = ticket->started};
    holder->has_begun = grant->was_granted =
        ticket->state != TICKET_WAITING && !grant->is_called_off;
    return waiting_patience(shared, own->index, clock_now());
}

static OwnTicket *remember(const Request *request) {
    static uint64_t serials;
    OwnTicket *own = own_tickets;
    while (own->is_in_use)
        if (++own == own_tickets + MOST_OWN_TICKETS)
            fail(1, "one process asked for more than %d tickets", MOST_OWN_TICKETS);
    bool is_stage = request->ticket.driver != NO_DRIVER;
    *own = (OwnTicket){.is_in_use = true,
                       .request = *request,
                       .holder = {.owner = self,
                                  .driver = is_stage ? request->driver : (ProcessId){},
                                  .serial = ++serials,
                                  .lifeline = lifeline_of_this_process(),
                                  .label = request->label}};
    return own;
}

int ledger_acquire(const Request *request, Grant *grant) {
    OwnTicket *own = remember(request);
    double since = clock_now();
    bool is_first = false;
    *grant = (Grant){};
    for (ArenaMark mark = arena_mark(); !events_interruption() && begin(); arena_release(mark)) {
        Grant seen;
        double seconds = look(own, &seen);
        bool is_over = seen.was_granted || seen.is_called_off;
        const char *news = is_over || own->index == NO_TICKET
                               ? nullptr
                               : waiting_explanation(shared, own->index, since, clock_now());
        if (!commit())
            continue;
        if (own->is_new_run)
            folder_sweep_temporaries();
        is_first |= own->is_new_run;
        own->is_new_run = false;
        if (news)
            lifeline_note(own->holder.lifeline, news);
        if (is_over) {
            *grant = seen;
            grant->is_first = is_first;
            break;
        }
        waiting_sleep(seconds);
    }
    return (int)(own - own_tickets);
}

// Hundreds of files and steps can be open at once, and none of them grows on this machine.
static double report_interval(const Request *request) {
    bool is_light = request->ticket.is_driver || request->ticket.is_remote;
    long slots = is_light ? allocation_slots(&request->allocation) : 0;
    return SWEEP_SECONDS * (1 + (double)slots / STEPS_PER_REPORT);
}

static bool has_news(const OwnTicket *own, StageSample sample) {
    uint64_t unreported =
        own->memory_budget / UNREPORTED_PART / (uint64_t)own->request.budget.threads;
    return events_take_wake() || sample.is_urgent ||
           sample.is_stopped != own->holder.has_stopped_child ||
           (!own->request.ticket.is_remote &&
            sample.memory.resident > own->request.ticket.resident + unreported) ||
           clock_now() - own->reported >= report_interval(&own->request);
}

static void record_sample(int index, StageSample sample) {
    Holder *holder = &shared->holders[index];
    Ticket *ticket = &shared->board.tickets[index];
    if (sample.child && !holder->child.pid)
        holder->child = process_identify(sample.child);
    if (sample.memory.largest != holder->largest_descendant.pid)
        holder->largest_descendant = process_identify(sample.memory.largest);
    if (sample.node)
        TEXT_STORE(holder->label.node, sample.node);
    holder->anonymous = sample.memory.anonymous;
    holder->has_stopped_child = sample.is_stopped;
    ticket->resident = sample.memory.resident;
    ticket->largest = MAX(ticket->largest, MAX(ticket->resident, sample.largest));
    if (sample.is_stopped && ticket->is_paused && ticket->state == TICKET_RUNNING)
        ticket->state = TICKET_SUSPENDED;
    if (ticket->resident >= holder->grown_to + holder->grown_to / 32) {
        holder->grown_to = ticket->resident;
        holder->grown_at = clock_now();
    }
    ticket->is_steady = clock_now() - holder->grown_at > STEADY_SECONDS;
    guess_note_size(shared, index, ticket->resident);
}

static Ruling ruling_on(int index) {
    const Ticket *ticket = &shared->board.tickets[index];
    if (shared->holders[index].is_build_gone)
        return RULING_ABANDON;
    // A step that has not started is not to wait for a node that has been closed meanwhile.
    bool is_stranded =
        ticket->is_remote && ticket->node != ANY_NODE && !*shared->holders[index].label.node &&
        clock_now() < shared->board.remotes[ticket->allocation].closed_until[ticket->node];
    if (ticket->state == TICKET_EVICTED || is_stranded)
        return RULING_GIVE_WAY;
    return ticket->state == TICKET_SUSPENDED || ticket->is_paused ? RULING_HOLD : RULING_GO;
}

Ruling ledger_report(int ticket, StageSample sample) {
    OwnTicket *own = &own_tickets[ticket];
    if (!has_news(own, sample))
        return own->ruling;
    ArenaMark mark = arena_mark();
    while (begin()) {
        if (own->index != NO_TICKET) {
            record_sample(own->index, sample);
            reschedule(shared->board.tickets[own->index].build);
            own->ruling = ruling_on(own->index);
        }
        if (commit())
            break;
    }
    if (own->request.ticket.is_driver)
        shared_forget();
    arena_release(mark);
    own->reported = clock_now();
    return own->ruling;
}

bool ledger_note_step(int ticket, int node, StepEnd end) {
    const OwnTicket *own = &own_tickets[ticket];
    // A step that worked has something to teach only about a node that it named.
    while ((end != STEP_DONE || node != ANY_NODE) && begin()) {
        const Ticket *step = own->index == NO_TICKET ? nullptr : &shared->board.tickets[own->index];
        bool is_first = step && step->allocation &&
                        remote_learn(&shared->board.remotes[step->allocation], node,
                                     own->request.label.kind, end, clock_now());
        if (commit())
            return is_first;
    }
    return false;
}

static void release(int ticket, uint64_t peak, double pause) {
    if (ticket == NO_TICKET)
        return;
    OwnTicket *own = &own_tickets[ticket];
    while (own->is_in_use && begin()) {
        int build = own->index == NO_TICKET ? NO_TICKET : shared->board.tickets[own->index].build;
        if (build != NO_TICKET) {
            if (peak)
                guess_note_peak(shared, own->index, peak);
            if (pause > 0)
                shared->board.builds[build].gathering_until = clock_now() + pause;
            shared_free_ticket(own->index);
        }
        reschedule(build);
        own->is_in_use = !commit();
    }
    own->is_in_use = false; // if a signal came first, the next sweep frees it
}

void ledger_release(int ticket, uint64_t peak) {
    release(ticket, peak, 0);
}

void ledger_release_after_failure(int ticket) {
    release(ticket, 0, FAILURE_PAUSE_SECONDS);
}

void ledger_call_off() {
    while (begin()) {
        if (!is_called_off(&(Holder){.lifeline.supervisor = self})) {
            memmove(shared->called_off + 1, shared->called_off,
                    sizeof shared->called_off - sizeof self);
            shared->called_off[0] = self;
        }
        for (int i = 0; i < shared->board.ticket_count; i++)
            if (shared->board.tickets[i].state == TICKET_WAITING &&
                process_same(shared->holders[i].lifeline.supervisor, self))
                shared_wake_owner(i);
        if (commit())
            return;
    }
}

bool ledger_is_held_above() {
    Ancestors ancestors = process_ancestors();
    bool is_held = false;
    if (!begin())
        return false;
    for (int i = 0; i < shared->board.ticket_count; i++)
        for (size_t j = 0; j < ancestors.count && shared->board.tickets[i].state >= TICKET_RUNNING;
             j++)
            is_held |= process_same(shared->holders[i].owner, ancestors.items[j].id);
    commit();
    return is_held;
}

TicketView *ledger_view(Hash tree, size_t *count, uint64_t *memory_budget) {
    *count = 0;
    if (!begin())
        return nullptr;
    reschedule(NO_TICKET);
    commit();
    TicketView *views = arena_alloc((size_t)shared->board.ticket_count * sizeof *views);
    for (int i = 0; i < shared->board.ticket_count; i++) {
        const Ticket *ticket = &shared->board.tickets[i];
        if (ticket->state == TICKET_FREE)
            continue;
        bool is_own = hash_equal(shared->builds[ticket->build].budget.tree, tree);
        views[(*count)++] =
            (TicketView){*ticket, shared->holders[i].label, is_own,
                         allocation_slots(&shared->board.remotes[ticket->allocation].allocation)};
        if (is_own)
            *memory_budget = shared->board.builds[ticket->build].memory;
    }
    return views;
}

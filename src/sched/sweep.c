#include "sched/sweep.h"

#include <signal.h>
#include <unistd.h>

// Hundreds of tickets share a lifeline or two, so each is looked up once in a sweep.
typedef struct {
    int count;
    struct {
        Lifeline lifeline;
        ProcessState state;
    } items[MOST_BUILDS];
} KnownBuilds;

static ProcessState state_of_build(KnownBuilds *known, Lifeline lifeline) {
    for (int i = 0; i < known->count; i++)
        if (lifeline_equal(known->items[i].lifeline, lifeline))
            return known->items[i].state;
    ProcessState state = lifeline_state(lifeline);
    if (known->count < MOST_BUILDS) {
        known->items[known->count].lifeline = lifeline;
        known->items[known->count++].state = state;
    }
    return state;
}

static ProcessId surviving_work(const Holder *holder) {
    return process_state(holder->child) ? holder->child : holder->largest_descendant;
}

// The owner is dead, but its compiler may still use the machine.
static void check_orphan(Shared *shared, int index) {
    Ticket *ticket = &shared->board.tickets[index];
    const Holder *holder = &shared->holders[index];
    ProcessId survivor = surviving_work(holder);
    if (holder->has_stopped_child || holder->is_build_gone)
        process_signal_tree(survivor, SIGKILL);
    ProcessState state = process_state(survivor);
    if (state == PROCESS_GONE) {
        shared_free_ticket(index);
        return;
    }
    ticket->is_paused = state == PROCESS_STOPPED;
    ticket->state = ticket->is_paused ? TICKET_SUSPENDED : TICKET_RUNNING;
    ticket->is_restartable = false; // nobody is left to restart it
    ticket->resident = process_tree_memory(survivor.pid).resident;
}

// Does for a stopped owner what it would do itself.
static void stand_in_for_owner(Ticket *ticket, const Holder *holder) {
    if (ticket->state == TICKET_EVICTED || holder->is_build_gone) {
        process_signal_tree(holder->child, SIGKILL);
        ticket->resident = 0;
    } else if (holder->child.pid) {
        ticket->resident = process_tree_memory(holder->child.pid).resident;
    }
}

static void check(Shared *shared, int index, ProcessState build, bool is_exact) {
    Ticket *ticket = &shared->board.tickets[index];
    Holder *holder = &shared->holders[index];
    bool has_news = holder->is_build_stopped != (build == PROCESS_STOPPED);
    holder->is_build_stopped = build == PROCESS_STOPPED;
    holder->is_build_gone = build == PROCESS_GONE;
    // A waiter gets the cheap test, and the exact one when its turn comes.
    ProcessState owner = is_exact                          ? process_state(holder->owner)
                         : kill(holder->owner.pid, 0) == 0 ? PROCESS_ALIVE
                                                           : PROCESS_GONE;
    if (owner == PROCESS_GONE) {
        check_orphan(shared, index);
        return;
    }
    if (owner == PROCESS_STOPPED)
        stand_in_for_owner(ticket, holder);
    if (is_exact)
        holder->is_owner_stopped =
            owner == PROCESS_STOPPED && process_state(holder->child) != PROCESS_ALIVE;
    ticket->is_paused = holder->is_owner_stopped || build != PROCESS_ALIVE;
    if (ticket->state == TICKET_RUNNING && !holder->has_begun && ticket->is_paused) {
        ticket->state = TICKET_WAITING;
        ticket->is_remote = false;
    } else if (ticket->state == TICKET_RUNNING && holder->is_owner_stopped && !ticket->is_driver) {
        ticket->state = TICKET_SUSPENDED;
    }
    // Whoever made a grant may have been killed before it could say so.
    bool is_unaware = ticket->state == TICKET_RUNNING && !holder->has_begun;
    if ((holder->is_build_gone || is_unaware || (has_news && holder->has_begun)) &&
        holder->owner.pid != getpid())
        shared_wake_owner(index);
}

void sweep_ticket(Shared *shared, int index) {
    check(shared, index, lifeline_state(shared->holders[index].lifeline), true);
}

void sweep(Shared *shared, double now) {
    KnownBuilds known = {};
    shared->swept = now;
    for (int i = 0; i < shared->board.ticket_count; i++) {
        TicketState state = shared->board.tickets[i].state;
        if (state != TICKET_FREE)
            check(shared, i, state_of_build(&known, shared->holders[i].lifeline),
                  state != TICKET_WAITING);
    }
}

void sweep_deliver(int index, void *context) {
    Shared *shared = context;
    sweep_ticket(shared, index);
    if (shared->holders[index].has_begun)
        shared_wake_owner(index);
}

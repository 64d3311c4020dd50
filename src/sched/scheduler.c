#include "sched/scheduler.h"

#include "sched/memory.h"
#include "sched/steps.h"

constexpr int OPEN_FILES_PER_THREAD = 2;

static bool slots_fit(const Tally *tally, const Ticket *ticket) {
    return tally->slots + ticket->slots <= tally->threads || tally->slots == 0;
}

// Time, scaled up for a file that takes more than one thread's share of the memory.
static double weight(const Pass *pass, const Ticket *ticket) {
    const Limits *limits = &pass->board->builds[ticket->build];
    uint64_t size = ticket->reserved;
    if (ticket->driver != NO_DRIVER)
        size = MAX(size, pass->board->tickets[ticket->driver].reserved);
    double shares = (double)size * (double)limits->threads / (double)limits->memory;
    return ticket->urgency * MAX(1, shares);
}

// Open files hold processes and temporary files. The last few may open anyway, to end together.
static bool has_enough_open(const Tally *tally) {
    if (2L * tally->parked_drivers >= tally->threads && tally->overhead > tally->memory / 32)
        return true; // their memory is better spent on stages
    return MIN(tally->parked_drivers, tally->waiting_drivers - 1) >=
           OPEN_FILES_PER_THREAD * tally->threads;
}

static bool goes_before(const Pass *pass, const Ticket *ticket, const Ticket *other) {
    long slots = pass->tallies[ticket->build].slots,
         other_slots = pass->tallies[other->build].slots;
    if (slots != other_slots)
        return slots < other_slots; // builds share the machine evenly
    if (ticket->state != other->state)
        return ticket->state == TICKET_SUSPENDED;
    if (steps_could_take(pass, ticket) != steps_could_take(pass, other))
        return steps_could_take(pass, other);
    if (ticket->is_driver != other->is_driver && has_enough_open(&pass->tallies[ticket->build]))
        return other->is_driver;
    double own_weight = weight(pass, ticket), other_weight = weight(pass, other);
    return own_weight != other_weight ? own_weight > other_weight
                                      : ticket->arrival < other->arrival;
}

static int best_candidate(Pass *pass) {
    Board *board = pass->board;
    int best = NONE;
    for (int i = 0; i < board->ticket_count; i++) {
        Ticket *ticket = &board->tickets[i];
        const Tally *own = &pass->tallies[ticket->build];
        if (!pass_is_ready(pass, ticket) || own->slots >= own->threads ||
            steps_hold_back(pass, ticket))
            continue;
        if (pass->reservation.ticket != NONE &&
            (!memory_respects_reservation(pass, ticket) || memory_obstacle(pass, ticket) != NONE)) {
            ticket->lacked_memory = true;
            continue;
        }
        if (best == NONE || goes_before(pass, ticket, &board->tickets[best]))
            best = i;
    }
    return best;
}

// The next ticket to start, or NONE.
static int next_admission(Pass *pass) {
    pass->reservation.ticket = NONE;
    if (pass->tallies[ALL].slots >= pass->tallies[ALL].threads)
        return NONE;
    int best = best_candidate(pass);
    int scope = best == NONE ? NONE : memory_obstacle(pass, &pass->board->tickets[best]);
    if (scope != NONE) {
        pass->reservation = memory_reserve(pass, best, scope);
        best = best_candidate(pass);
    }
    if (best == NONE)
        return NONE;
    // One that needs several slots is not overtaken, or it would never see them free together.
    const Ticket *ticket = &pass->board->tickets[best];
    bool fits =
        slots_fit(&pass->tallies[ALL], ticket) && slots_fit(&pass->tallies[ticket->build], ticket);
    return fits ? best : NONE;
}

static void start(Ticket *ticket, double now) {
    ticket->started =
        ticket->state == TICKET_WAITING ? now : ticket->started + now - ticket->suspended;
    ticket->suspended = 0;
    ticket->state = TICKET_RUNNING;
}

// Returns the ticket that it moved, or NONE.
static int take_step(Pass *pass, bool may_suspend) {
    Ticket *tickets = pass->board->tickets;
    pass_count(pass);
    int index = memory_next_eviction(pass), next = NONE;
    if (index == NONE && may_suspend && (index = memory_next_suspension(pass)) != NONE) {
        tickets[index].state = TICKET_SUSPENDED;
        tickets[index].suspended = pass->now;
        return index;
    }
    if (index == NONE && (next = next_admission(pass)) != NONE)
        index = memory_paused_in_the_way(pass, &tickets[next]);
    if (index != NONE)
        tickets[index].state = TICKET_EVICTED;
    else if (next != NONE)
        start(&tickets[next], pass->now);
    return index != NONE ? index : next != NONE ? next : steps_start_next(pass);
}

void scheduler_run(Board *board, double now, SchedulerListener *listener, void *context) {
    static Pass pass;
    pass.board = board;
    pass.now = now;
    for (Ticket *ticket = board->tickets; ticket < board->tickets + board->ticket_count; ticket++)
        if (ticket->state == TICKET_SUSPENDED && ticket->suspended <= 0)
            ticket->suspended = now;
    // Nothing is suspended once anything has been started, so this ends.
    bool may_suspend = true;
    for (int moved; (moved = take_step(&pass, may_suspend)) != NONE; listener(moved, context))
        may_suspend &= board->tickets[moved].state != TICKET_RUNNING;
}

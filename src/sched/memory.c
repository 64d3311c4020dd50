#include "sched/memory.h"

#include "base/arena.h"

#include <float.h>
#include <stdlib.h>

static bool in_scope(const Ticket *ticket, int scope) {
    return scope == ALL || ticket->build == scope;
}

static bool may_be_evicted(const Ticket *ticket, int scope) {
    return ticket_is_begun_stage(ticket) && ticket->state != TICKET_EVICTED &&
           in_scope(ticket, scope) && ticket->is_restartable;
}

// A stage of a stopped build, which could keep its memory for days; else the youngest, as it loses
// least. The last one is spared, so the build always advances.
static int choose_victim(const Board *board, int scope) {
    int victim = NONE, others = 0;
    for (int i = 0; i < board->ticket_count; i++) {
        const Ticket *ticket = &board->tickets[i], *worst = &board->tickets[MAX(victim, 0)];
        others += ticket_is_begun_stage(ticket) && ticket->state != TICKET_EVICTED &&
                  in_scope(ticket, scope);
        if (may_be_evicted(ticket, scope) &&
            (victim == NONE ||
             (ticket->is_paused != worst->is_paused ? ticket->is_paused
                                                    : ticket->started >= worst->started)))
            victim = i;
    }
    return others > 1 ? victim : NONE;
}

static bool is_over_budget(const Tally *tally) {
    if (tally->has_outgrown)
        return tally->resident + tally->overhead > tally->memory;
    // Suspensions begin at the limit, so they get half of the budget's margin to take effect in.
    if (tally->has_curves)
        return tally->resident + MIN(tally->overhead, tally->memory / 4) >
               tally->memory + tally->memory / 30;
    // The mere arrival of more waiters is no reason to throw work away.
    return tally->resident > tally->memory;
}

int memory_next_eviction(const Pass *pass) {
    int victim = NONE;
    for (int scope = 0; scope <= ALL && victim == NONE; scope++)
        if (is_over_budget(&pass->tallies[scope]))
            victim = choose_victim(pass->board, scope);
    return victim;
}

static const Forecast *forecast_of(Pass *pass, int scope) {
    const Tally *tally = &pass->tallies[scope];
    if (!pass->has_forecast[scope])
        pass->forecasts[scope] =
            forecast_make(pass->board, scope, tally->memory - tally->overhead, pass->now);
    pass->has_forecast[scope] = true;
    return &pass->forecasts[scope];
}

// The last one that runs is spared.
static bool must_suspend(Pass *pass, const Ticket *ticket, int scope) {
    const Tally *tally = &pass->tallies[scope];
    return tally->has_curves && tally->stages > 1 && tally->charged > tally->memory &&
           forecast_stops(forecast_of(pass, scope), ticket, pass->now);
}

int memory_next_suspension(Pass *pass) {
    for (int i = 0; i < pass->board->ticket_count; i++) {
        const Ticket *ticket = &pass->board->tickets[i];
        if (ticket->state == TICKET_RUNNING && ticket_is_begun_stage(ticket) &&
            ticket->is_restartable &&
            (must_suspend(pass, ticket, ticket->build) || must_suspend(pass, ticket, ALL)))
            return i;
    }
    return NONE;
}

static int64_t memory_needed(const Pass *pass, const Ticket *ticket) {
    // A driver may start ahead of room for its stages, until too many are parked that way.
    const Tally *own = &pass->tallies[ticket->build];
    if (ticket->is_driver && own->parked_drivers < own->threads)
        return DRIVER_OVERHEAD;
    return ticket->state == TICKET_SUSPENDED ? 0 : (int64_t)ticket->reserved;
}

// Whatever needs more than the budget runs alone.
static bool memory_fits(Pass *pass, const Ticket *ticket, int scope) {
    const Tally *tally = &pass->tallies[scope];
    int64_t needed = memory_needed(pass, ticket);
    if (tally->charged + needed <= tally->memory || (!tally->stages && !tally->suspended))
        return true;
    if (!tally->has_curves)
        return !tally->stages && ticket->state == TICKET_SUSPENDED;
    const Ticket *stage = ticket->is_driver ? &(Ticket){.reserved = (uint64_t)needed} : ticket;
    return forecast_admits(forecast_of(pass, scope), stage, pass->now);
}

static bool ends_in_time(const Pass *pass, const Ticket *ticket) {
    return !ticket->is_driver && ticket->duration > 0 && pass->reservation.ready < DBL_MAX &&
           pass->now + ticket->duration <= pass->reservation.ready;
}

bool memory_respects_reservation(const Pass *pass, const Ticket *ticket) {
    const Reservation *held = &pass->reservation;
    return !in_scope(ticket, held->scope) || ticket->state == TICKET_SUSPENDED ||
           ends_in_time(pass, ticket) || memory_needed(pass, ticket) <= held->spare;
}

int memory_obstacle(Pass *pass, const Ticket *ticket) {
    if (!memory_fits(pass, ticket, ALL))
        return ALL;
    return memory_fits(pass, ticket, ticket->build) ? NONE : ticket->build;
}

typedef struct {
    double end, started;
    int64_t charge;
} Release;

static int by_end(const void *left, const void *right) {
    const Release *a = left, *b = right;
    return a->end != b->end ? (a->end > b->end) - (a->end < b->end)
                            : (a->started > b->started) - (a->started < b->started);
}

Reservation memory_reserve(const Pass *pass, int index, int scope) {
    static Release releases[MOST_TICKETS];
    size_t count = 0;
    for (int i = 0; i < pass->board->ticket_count; i++) {
        const Ticket *ticket = &pass->board->tickets[i];
        double end = ticket->duration > 0 ? ticket->started + ticket->duration : DBL_MAX;
        if (ticket_is_begun_stage(ticket) && !ticket->is_paused && in_scope(ticket, scope))
            releases[count++] = (Release){end, ticket->started, (int64_t)scheduler_charge(ticket)};
    }
    qsort(releases, count, sizeof *releases, by_end);
    const Tally *tally = &pass->tallies[scope];
    int64_t needed = memory_needed(pass, &pass->board->tickets[index]);
    Reservation held = {index, scope, pass->now, tally->memory - tally->charged - needed};
    for (size_t i = 0; i < count && held.spare < 0; i++) {
        held.spare += releases[i].charge;
        held.ready = releases[i].end;
    }
    return held;
}

int memory_paused_in_the_way(const Pass *pass, const Ticket *ticket) {
    const int scopes[] = {ticket->build, ALL};
    for (size_t i = 0; i < COUNT_OF(scopes) && !ticket->is_driver; i++) {
        const Tally *tally = &pass->tallies[scopes[i]];
        if (tally->stages || tally->charged + memory_needed(pass, ticket) <= tally->memory)
            continue;
        for (int other = 0; other < pass->board->ticket_count; other++)
            if (pass->board->tickets[other].is_paused && pass->board->tickets[other].resident &&
                may_be_evicted(&pass->board->tickets[other], scopes[i]))
                return other;
    }
    return NONE;
}

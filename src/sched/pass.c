#include "sched/pass.h"

#include <string.h>

static const uint64_t MOST_GROWTH_ALLOWANCE = 384 * MIB;

// The rest of a budget absorbs growth between samples.
static uint64_t usable_part(uint64_t memory) {
    return memory - memory / 16;
}

uint64_t scheduler_reserve_after_eviction(uint64_t peak) {
    return peak + peak / 2;
}

bool ticket_is_begun_stage(const Ticket *ticket) {
    return !ticket->is_driver && !ticket->is_remote && ticket->state >= TICKET_RUNNING;
}

bool pass_is_ready(const Pass *pass, const Ticket *ticket) {
    double held_until =
        MAX(pass->board->builds[ticket->build].gathering_until, pass->board->settling_until);
    return !ticket->is_paused && (ticket->state == TICKET_SUSPENDED ||
                                  (ticket->state == TICKET_WAITING && pass->now >= held_until));
}

// Whether a stage that has begun holds a slot, and may grow.
static bool is_advancing(const Ticket *ticket) {
    return ticket->state == TICKET_RUNNING ||
           (ticket->state == TICKET_EVICTED && !ticket->is_paused);
}

uint64_t scheduler_charge(const Ticket *ticket) {
    if (ticket->is_paused && !is_advancing(ticket))
        return ticket->resident;
    if (ticket->is_measured && ticket->resident <= ticket->reserved)
        return ticket->reserved;
    uint64_t allowance = ticket->is_steady ? 0 : MIN(ticket->resident / 4, MOST_GROWTH_ALLOWANCE);
    return MAX(ticket->reserved, ticket->resident + allowance);
}

static void count_ticket(const Pass *pass, int index, Tally *tally) {
    const Ticket *ticket = &pass->board->tickets[index];
    const Limits *limits = &pass->board->builds[ticket->build];
    if (!ticket->is_paused)
        tally->threads = MAX(tally->threads, limits->threads);
    tally->memory = MAX(tally->memory, (int64_t)usable_part(limits->memory));
    int64_t overhead = TICKET_OVERHEAD;
    if (ticket->is_remote) {
        overhead += STEP_OVERHEAD;
    } else if (ticket_is_begun_stage(ticket)) {
        // The memory of an evicted stage is about to come back, which is worth waiting for.
        tally->stages +=
            is_advancing(ticket) || (ticket->state == TICKET_EVICTED && ticket->resident);
        tally->suspended += ticket->state == TICKET_SUSPENDED && !ticket->is_paused;
        bool has_curve = forecast_applies_to(ticket);
        tally->has_curves |= has_curve;
        tally->has_outgrown |= ticket->resident > ticket->reserved && !has_curve;
        tally->slots += is_advancing(ticket) ? ticket->slots : 0;
        tally->portable_slots += is_advancing(ticket) && ticket->is_portable ? ticket->slots : 0;
        tally->charged += (int64_t)scheduler_charge(ticket);
        tally->resident += ticket->state == TICKET_EVICTED ? 0 : (int64_t)ticket->resident;
    } else if (ticket->state == TICKET_RUNNING) {
        overhead += DRIVER_OVERHEAD;
        if (!pass->running_stages[index] && pass->waiting_stages[index])
            tally->parked_drivers++;
        else if (!pass->running_stages[index] && !ticket->is_paused)
            tally->slots++;
    } else {
        tally->waiting_drivers += ticket->is_driver;
    }
    tally->charged += overhead;
    tally->overhead += overhead;
}

static void count_step(RemoteTally *tally, const Ticket *ticket) {
    tally->waiting += ticket->is_portable && ticket->state == TICKET_WAITING && !ticket->is_paused;
    tally->slots += ticket->is_remote ? ticket->slots : 0;
    tally->memory += ticket->is_remote ? ticket->step_memory : 0;
}

void pass_count(Pass *pass) {
    const Board *board = pass->board;
    size_t counters = (size_t)board->ticket_count * sizeof(uint16_t);
    memset(pass->tallies, 0, sizeof pass->tallies);
    memset(pass->has_forecast, 0, sizeof pass->has_forecast);
    memset(pass->running_stages, 0, counters);
    memset(pass->waiting_stages, 0, counters);
    for (int i = 0; i <= MOST_ALLOCATIONS; i++)
        pass->remotes[i] = remote_tally(&board->remotes[i], pass->now);
    for (const Ticket *ticket = board->tickets; ticket < board->tickets + board->ticket_count;
         ticket++) {
        if (ticket->state == TICKET_FREE || ticket->driver == NO_DRIVER)
            continue;
        (ticket->state >= TICKET_RUNNING ? pass->running_stages
                                         : pass->waiting_stages)[ticket->driver]++;
    }
    for (int i = 0; i < board->ticket_count; i++) {
        if (board->tickets[i].state == TICKET_FREE)
            continue;
        count_ticket(pass, i, &pass->tallies[board->tickets[i].build]);
        count_ticket(pass, i, &pass->tallies[ALL]);
        count_step(&pass->remotes[board->tickets[i].allocation], &board->tickets[i]);
    }
}

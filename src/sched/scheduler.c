#include "sched/scheduler.h"

#include "base/arena.h"
#include "base/units.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

// Memory of the processes around the compilers: a launcher and its shell, and nvcc itself.
static const int64_t TICKET_OVERHEAD = MIB, DRIVER_OVERHEAD = 8 * MIB;
static const uint64_t MOST_GROWTH_ALLOWANCE = 384 * MIB;

enum { ALL = MOST_BUILDS, NONE = -1, OPEN_FILES_PER_THREAD = 2 };

typedef struct {
    long threads, slots;
    int64_t memory, charged, resident, overhead;
    bool has_outgrown;  // a stage is past what was reserved for it
    int stages;         // that are running
    int parked_drivers; // whose stages are all waiting
    int waiting_drivers;
} Tally;

// Memory set aside for the best ticket that does not fit yet (EASY backfilling).
typedef struct {
    int ticket;
    int scope;     // the build whose limit is in the way, or ALL
    double ready;  // when enough should have ended
    int64_t spare; // what will be left over then
} Reservation;

typedef struct {
    Board *board;
    double now;
    Tally tallies[MOST_BUILDS + 1];
    uint16_t running_stages[MOST_TICKETS], waiting_stages[MOST_TICKETS]; // by driver
    Reservation reservation;
} Pass;

// The rest of a budget absorbs growth between samples.
static uint64_t usable_part(uint64_t memory) {
    return memory - memory / 16;
}

uint64_t scheduler_reserve_after_eviction(uint64_t peak) {
    return peak + peak / 2;
}

static bool is_begun_stage(const Ticket *ticket) {
    return !ticket->is_driver && ticket->state >= TICKET_RUNNING;
}

// Whether a stage that has begun holds a slot, and may grow.
static bool is_advancing(const Ticket *ticket) {
    return ticket->state == TICKET_RUNNING ||
           (ticket->state == TICKET_EVICTED && !ticket->is_paused);
}

uint64_t scheduler_charge(const Ticket *ticket) {
    if (!is_advancing(ticket))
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
    if (is_begun_stage(ticket)) {
        // The memory of an evicted stage is about to come back, which is worth waiting for.
        tally->stages +=
            is_advancing(ticket) || (ticket->state == TICKET_EVICTED && ticket->resident);
        tally->has_outgrown |= ticket->resident > ticket->reserved;
        tally->slots += is_advancing(ticket) ? ticket->slots : 0;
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

static void count_all(Pass *pass) {
    const Board *board = pass->board;
    size_t counters = (size_t)board->ticket_count * sizeof(uint16_t);
    memset(pass->tallies, 0, sizeof pass->tallies);
    memset(pass->running_stages, 0, counters);
    memset(pass->waiting_stages, 0, counters);
    for (const Ticket *ticket = board->tickets; ticket < board->tickets + board->ticket_count;
         ticket++) {
        if (ticket->state == TICKET_FREE || ticket->driver == NO_DRIVER)
            continue;
        (is_begun_stage(ticket) ? pass->running_stages : pass->waiting_stages)[ticket->driver]++;
    }
    for (int i = 0; i < board->ticket_count; i++) {
        if (board->tickets[i].state == TICKET_FREE)
            continue;
        count_ticket(pass, i, &pass->tallies[board->tickets[i].build]);
        count_ticket(pass, i, &pass->tallies[ALL]);
    }
}

static bool in_scope(const Ticket *ticket, int scope) {
    return scope == ALL || ticket->build == scope;
}

static bool may_be_evicted(const Ticket *ticket, int scope) {
    return is_begun_stage(ticket) && ticket->state != TICKET_EVICTED && in_scope(ticket, scope) &&
           ticket->is_restartable;
}

// A stage of a stopped build, which could keep its memory for days; else the youngest, as it loses
// least. The last one is spared, so the build always advances.
static int choose_victim(const Board *board, int scope) {
    int victim = NONE, others = 0;
    for (int i = 0; i < board->ticket_count; i++) {
        const Ticket *ticket = &board->tickets[i], *worst = &board->tickets[MAX(victim, 0)];
        others +=
            is_begun_stage(ticket) && ticket->state != TICKET_EVICTED && in_scope(ticket, scope);
        if (may_be_evicted(ticket, scope) &&
            (victim == NONE ||
             (ticket->is_paused != worst->is_paused ? ticket->is_paused
                                                    : ticket->started >= worst->started)))
            victim = i;
    }
    return others > 1 ? victim : NONE;
}

static int next_eviction(const Pass *pass) {
    int victim = NONE;
    for (int scope = 0; scope <= ALL && victim == NONE; scope++) {
        const Tally *tally = &pass->tallies[scope];
        // The mere arrival of more waiters is no reason to throw work away.
        if (tally->resident + (tally->has_outgrown ? tally->overhead : 0) > tally->memory)
            victim = choose_victim(pass->board, scope);
    }
    return victim;
}

static int64_t memory_needed(const Pass *pass, const Ticket *ticket) {
    // A driver may start ahead of room for its stages, until too many are parked that way.
    const Tally *own = &pass->tallies[ticket->build];
    if (ticket->is_driver && own->parked_drivers < own->threads)
        return DRIVER_OVERHEAD;
    return (int64_t)(ticket->reserved - MIN(ticket->reserved, ticket->resident));
}

// Whatever needs more than the budget runs alone.
static bool memory_fits(const Tally *tally, int64_t needed) {
    return tally->charged + needed <= tally->memory || tally->stages == 0;
}

static bool slots_fit(const Tally *tally, const Ticket *ticket) {
    return tally->slots + ticket->slots <= tally->threads || tally->slots == 0;
}

static bool ends_in_time(const Pass *pass, const Ticket *ticket) {
    return !ticket->is_driver && ticket->duration > 0 && pass->reservation.ready < DBL_MAX &&
           pass->now + ticket->duration <= pass->reservation.ready;
}

static bool respects_reservation(const Pass *pass, const Ticket *ticket) {
    const Reservation *held = &pass->reservation;
    return !in_scope(ticket, held->scope) || ends_in_time(pass, ticket) ||
           memory_needed(pass, ticket) <= held->spare;
}

// The scope whose memory is in the way, or NONE.
static int memory_obstacle(const Pass *pass, const Ticket *ticket) {
    int64_t needed = memory_needed(pass, ticket);
    if (!memory_fits(&pass->tallies[ALL], needed))
        return ALL;
    return memory_fits(&pass->tallies[ticket->build], needed) ? NONE : ticket->build;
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
    if (ticket->is_driver != other->is_driver && has_enough_open(&pass->tallies[ticket->build]))
        return other->is_driver;
    double own_weight = weight(pass, ticket), other_weight = weight(pass, other);
    return own_weight != other_weight ? own_weight > other_weight
                                      : ticket->arrival < other->arrival;
}

static bool is_ready(const Pass *pass, const Ticket *ticket) {
    double held_until =
        MAX(pass->board->builds[ticket->build].gathering_until, pass->board->settling_until);
    return !ticket->is_paused && (ticket->state == TICKET_SUSPENDED ||
                                  (ticket->state == TICKET_WAITING && pass->now >= held_until));
}

static int best_candidate(const Pass *pass) {
    Board *board = pass->board;
    int best = NONE;
    for (int i = 0; i < board->ticket_count; i++) {
        Ticket *ticket = &board->tickets[i];
        const Tally *own = &pass->tallies[ticket->build];
        if (!is_ready(pass, ticket) || own->slots >= own->threads)
            continue;
        if (pass->reservation.ticket != NONE &&
            (memory_obstacle(pass, ticket) != NONE || !respects_reservation(pass, ticket))) {
            ticket->lacked_memory = true;
            continue;
        }
        if (best == NONE || goes_before(pass, ticket, &board->tickets[best]))
            best = i;
    }
    return best;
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

static Reservation reserve(const Pass *pass, int index, int scope) {
    static Release releases[MOST_TICKETS];
    size_t count = 0;
    for (int i = 0; i < pass->board->ticket_count; i++) {
        const Ticket *ticket = &pass->board->tickets[i];
        double end = ticket->duration > 0 ? ticket->started + ticket->duration : DBL_MAX;
        if (is_begun_stage(ticket) && is_advancing(ticket) && in_scope(ticket, scope))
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

// The next ticket to start, or NONE.
static int next_admission(Pass *pass) {
    pass->reservation.ticket = NONE;
    if (pass->tallies[ALL].slots >= pass->tallies[ALL].threads)
        return NONE;
    int best = best_candidate(pass);
    int scope = best == NONE ? NONE : memory_obstacle(pass, &pass->board->tickets[best]);
    if (scope != NONE) {
        pass->reservation = reserve(pass, best, scope);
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

// A stage that is let in only because nothing else runs first clears out those of stopped builds.
static int paused_stage_in_the_way(const Pass *pass, const Ticket *ticket) {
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

void scheduler_run(Board *board, double now, SchedulerListener *listener, void *context) {
    static Pass pass;
    pass.board = board;
    pass.now = now;
    for (;;) {
        count_all(&pass);
        int victim = next_eviction(&pass), next = victim == NONE ? next_admission(&pass) : NONE;
        if (next != NONE)
            victim = paused_stage_in_the_way(&pass, &board->tickets[next]);
        if (victim != NONE) {
            board->tickets[victim].state = TICKET_EVICTED;
            listener(victim, context);
        } else if (next != NONE) {
            Ticket *ticket = &board->tickets[next];
            ticket->started = ticket->state == TICKET_WAITING ? now : ticket->started;
            ticket->state = TICKET_RUNNING;
            listener(next, context);
        } else {
            return;
        }
    }
}

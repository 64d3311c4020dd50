#include "sched/forecast.h"

#include "base/units.h"

#include <float.h>
#include <stdlib.h>

static const double FIRST_SPAN_SECONDS = 0.05, SPAN_GROWTH = 1.25;
// A stage may run this much faster or slower than it did last time.
static const double PACE = 1.05;
// One that is overdue is expected to need this part of its time again.
static const double OVERDUE_PART = 0.1;
// Growth under this part of a stage's peak is set aside for it, since a suspension would cost more.
constexpr int MINOR_GROWTH_PART = 12;
constexpr int MARGIN_PART = 64;

// How far through its curve a stage is, at least and at most.
typedef struct {
    double least, most;
} Progress;

typedef struct {
    int64_t held, growth;
} Claim;

bool forecast_applies_to(const Ticket *ticket) {
    return ticket->is_measured && ticket->duration > 0 && curve_is_known(&ticket->curve) &&
           ticket->largest <= ticket->reserved + ticket->reserved / 16;
}

// The clock and the size each give a position. They differ if the machine is busier, or faster.
static Progress progress_of(const Ticket *ticket, double now) {
    if (ticket->state == TICKET_WAITING)
        return (Progress){0, 0};
    double until = ticket->suspended > 0 ? ticket->suspended : now;
    double by_clock = (until - ticket->started) / ticket->duration;
    double share = (double)ticket->largest / (double)ticket->reserved;
    double by_size = curve_position_of(&ticket->curve, share);
    bool has_peaked = share >= 0.9;
    return (Progress){MIN(has_peaked ? by_clock : MIN(by_clock, by_size), 1 - OVERDUE_PART),
                      MAX(by_clock, by_size)};
}

// The most that it can take between two times, in seconds from now; 0 if it will have ended.
static int64_t size_between(const Ticket *ticket, Progress progress, double from, double to) {
    double earliest = progress.least + from / ticket->duration / PACE;
    if (earliest >= 1)
        return 0;
    double latest = progress.most + MIN(to / ticket->duration * PACE, 1);
    double reserved = (double)ticket->reserved;
    int64_t size = (int64_t)(curve_most_between(&ticket->curve, earliest, latest) * reserved);
    // If it is larger than its curve says, there is no telling when it will shrink.
    bool is_above = (double)ticket->resident >
                    curve_most_between(&ticket->curve, progress.least, progress.most) * reserved;
    return is_above ? MAX(size, (int64_t)ticket->resident) : size;
}

static Claim claim_of(const Ticket *ticket, double now) {
    if (!forecast_applies_to(ticket) || ticket->is_paused || ticket->state == TICKET_EVICTED)
        return (Claim){(int64_t)scheduler_charge(ticket), 0};
    int64_t resident = (int64_t)ticket->resident;
    int64_t peak = MAX(size_between(ticket, progress_of(ticket, now), 0, DBL_MAX), resident);
    bool is_minor = peak - resident < (int64_t)ticket->reserved / MINOR_GROWTH_PART;
    return is_minor ? (Claim){peak, 0} : (Claim){resident, peak - resident};
}

// Takes a stage's expected size out of each span.
static void book(int64_t room[FORECAST_SPANS], const Ticket *ticket, double now) {
    Progress progress = progress_of(ticket, now);
    double from = 0, to = FIRST_SPAN_SECONDS;
    for (size_t span = 0; span < FORECAST_SPANS; span++) {
        int64_t size =
            size_between(ticket, progress, from, span + 1 < FORECAST_SPANS ? to : DBL_MAX);
        if (!size)
            return;
        room[span] -= size;
        from = to;
        to *= SPAN_GROWTH;
    }
}

static int by_growth(const void *left, const void *right) {
    const Claim *a = left, *b = right;
    return (a->growth > b->growth) - (a->growth < b->growth);
}

// Those with least to grow finish first. The first that would have less than `margin` to spare sets
// the limit: growth of any that come after it would take what it needs.
static int64_t growth_limit(const Claim *claims, size_t count, int64_t unheld, int64_t margin) {
    for (size_t i = 0; i < count; unheld += claims[i++].held)
        if (unheld - claims[i].growth < margin)
            return claims[i].growth;
    return INT64_MAX;
}

Forecast forecast_make(const Board *board, int scope, int64_t memory, double now) {
    static Claim claims[MOST_TICKETS];
    Forecast forecast = {};
    size_t count = 0;
    // Curves and peaks are rounded up, which a forecast may make up for, as safety is not its job.
    int64_t unheld = memory, always_free = memory + memory / 32;
    for (const Ticket *ticket = board->tickets; ticket < board->tickets + board->ticket_count;
         ticket++) {
        if (ticket->is_driver || ticket->is_remote || ticket->state < TICKET_RUNNING ||
            (scope != ALL_BUILDS && ticket->build != scope))
            continue;
        Claim claim = claim_of(ticket, now);
        unheld -= claim.held;
        if (!ticket->is_paused) // or else it may never give anything back
            claims[count++] = claim;
        if (ticket->state == TICKET_RUNNING && !ticket->is_paused && forecast_applies_to(ticket))
            book(forecast.room, ticket, now);
        else
            always_free -= claim.held;
    }
    for (size_t span = 0; span < FORECAST_SPANS; span++)
        forecast.room[span] += always_free;
    qsort(claims, count, sizeof *claims, by_growth);
    forecast.growth_limit = growth_limit(claims, count, unheld, 0);
    forecast.resume_limit = growth_limit(claims, count, unheld, memory / MARGIN_PART);
    return forecast;
}

bool forecast_admits(const Forecast *forecast, const Ticket *ticket, double now) {
    if (ticket->state == TICKET_SUSPENDED)
        return claim_of(ticket, now).growth <= forecast->resume_limit;
    Forecast after = *forecast;
    if (forecast_applies_to(ticket))
        book(after.room, ticket, now);
    else
        for (size_t span = 0; span < FORECAST_SPANS; span++)
            after.room[span] -= (int64_t)ticket->reserved;
    for (size_t span = 0; span < FORECAST_SPANS; span++)
        if (after.room[span] < MIN(forecast->room[span], 0))
            return false;
    return forecast->resume_limit == INT64_MAX;
}

bool forecast_stops(const Forecast *forecast, const Ticket *ticket, double now) {
    return claim_of(ticket, now).growth > forecast->growth_limit;
}

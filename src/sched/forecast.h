// Packs stages by their size over time. A compiler is at its peak for only a part of its life, so
// stages whose peaks do not fit together can still run together, if the peaks come in turn.
//
// Timing can be wrong, and so safety does not rest on it. As in the banker's algorithm, there must
// always be an order in which every stage can reach its peak, with the memory that those before it
// give back. A stage whose growth would spoil that order is suspended until it no longer would.
#pragma once

#include "sched/scheduler.h"

constexpr int FORECAST_SPANS = 40;
constexpr int ALL_BUILDS = MOST_BUILDS;

typedef struct {
    int64_t room[FORECAST_SPANS]; // free bytes in each span of time; spans grow, and the last is
                                  // endless
    // A stage may grow if it has at most this far to go. It may go on after a suspension, or start,
    // if it has at most the second, which leaves a margin.
    int64_t growth_limit, resume_limit;
} Forecast;

// For the stages of one build, or of ALL_BUILDS, which have `memory` between them.
Forecast forecast_make(const Board *board, int scope, int64_t memory, double now);
// Whether a stage that waits, or is suspended, can run from now on.
bool forecast_admits(const Forecast *forecast, const Ticket *ticket, double now);
// Whether a running stage has to be suspended.
bool forecast_stops(const Forecast *forecast, const Ticket *ticket, double now);
// Whether the stage is expected to follow its curve.
bool forecast_applies_to(const Ticket *ticket);

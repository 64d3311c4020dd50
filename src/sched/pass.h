// One run of the scheduler over the board, and what it has counted. For the files of this folder.
#pragma once

#include "base/units.h"
#include "sched/forecast.h"

// A scope is one build, or ALL of them.
constexpr int ALL = ALL_BUILDS;
constexpr int NONE = -1;

// Memory of the processes around the compilers: a launcher and its shell, nvcc itself, and srun.
constexpr int TICKET_OVERHEAD = 1 << 20;
constexpr int DRIVER_OVERHEAD = 2 << 20;
constexpr int STEP_OVERHEAD = 4 << 20;

typedef struct {
    long threads, slots;
    long portable_slots; // held by stages that could have run in an allocation
    int64_t memory, charged, resident, overhead;
    bool has_outgrown;  // a stage is past what was reserved for it
    bool has_curves;    // a stage is charged less than its peak
    int stages;         // that are running
    int suspended;      // stages that could go on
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
    RemoteTally remotes[MOST_ALLOCATIONS + 1];
    uint16_t running_stages[MOST_TICKETS], waiting_stages[MOST_TICKETS]; // by driver
    Reservation reservation;
    // Made only for a scope where the peaks do not fit together.
    Forecast forecasts[MOST_BUILDS + 1];
    bool has_forecast[MOST_BUILDS + 1];
} Pass;

// Counts everything afresh.
void pass_count(Pass *pass);
// Whether it may be given a slot.
bool pass_is_ready(const Pass *pass, const Ticket *ticket);
// On this machine.
bool ticket_is_begun_stage(const Ticket *ticket);

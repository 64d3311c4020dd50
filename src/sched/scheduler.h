// Decides what runs next. Pure: it sees only the board and the time it is given.
//
// A stage is one compiler process. A driver is an nvcc call, whose stages have tickets of their
// own. A driver holds one slot while none of its stages is running or waiting, which covers
// nvcc's own work and any tool without a stand-in, and keeps the file's place between stages.
#pragma once

#include "sched/curve.h"
#include "sched/remote.h"

constexpr int MOST_BUILDS = 64;
constexpr int MOST_TICKETS = 8192;
constexpr int NO_DRIVER = -1;

typedef enum {
    TICKET_FREE,
    TICKET_WAITING,
    TICKET_RUNNING,
    TICKET_SUSPENDED, // stopped halfway: it keeps its memory, and needs a slot to go on
    TICKET_EVICTED    // it holds its slot and memory until its owner has ended it
} TicketState;

typedef struct {
    TicketState state;
    int build, driver;
    int slots;
    bool is_driver;
    bool is_measured;           // `reserved` is known, not guessed
    bool is_steady;             // it has stopped growing
    bool is_restartable;        // it may be evicted
    bool is_paused;             // its owner or its build is stopped, so it is given nothing
    bool lacked_memory;         // set when it was passed over for memory alone
    bool is_portable;           // it could run in its allocation
    bool is_remote;             // it does, and so holds no local slot or memory
    bool has_lost_step;         // so another is to try out a doubtful node
    int allocation;             // its build's, on the board; or 0
    int node;                   // of that allocation, or ANY_NODE
    uint64_t step_memory;       // what its step asks for; while it waits, the least that it may
    uint64_t arrival;           // of its file, to break ties
    uint64_t reserved;          // bytes; for a driver, what its largest stage will need
    uint64_t resident, largest; // now, and so far
    Curve curve;
    double urgency;   // seconds on its file's longest remaining chain of stages
    double duration;  // expected seconds, or 0 if unknown
    double started;   // moved on by the time that it has spent suspended
    double suspended; // since when, or 0
} Ticket;

typedef struct {
    long threads;
    uint64_t memory;
    double gathering_until; // nothing starts before this time, so that the longest can go first
} Limits;

// Each build stays within its own limits, and all of them together within the largest.
typedef struct {
    Limits builds[MOST_BUILDS];
    Remote remotes[MOST_ALLOCATIONS + 1]; // the first stays empty
    double next_step;                     // the earliest start, which spares Slurm's controller
    double settling_until;                // only work that has begun is let in before this time
    int ticket_count;                     // tickets from here on are free
    Ticket tickets[MOST_TICKETS];
} Board;

// Told of each ticket that became RUNNING, SUSPENDED or EVICTED.
typedef void SchedulerListener(int ticket, void *context);

void scheduler_run(Board *board, double now, SchedulerListener *listener, void *context);

// What a running stage is assumed to need.
uint64_t scheduler_charge(const Ticket *ticket);
// What to reserve for a stage that was evicted at this size.
uint64_t scheduler_reserve_after_eviction(uint64_t peak);

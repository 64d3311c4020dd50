// The board that all of a user's builds share: a file, with no daemon. Whoever changes it runs the
// scheduler, and wakes the owners of the tickets that it moved. Each process also remembers its
// own tickets, and enters them again if the file is lost or damaged.
#pragma once

#include "base/hash.h"
#include "host/process.h"
#include "sched/ledger_file.h"
#include "sched/scheduler.h"
#include "sched/stage.h"

constexpr int NO_TICKET = -1;
constexpr int NODE_NAME_BYTES = 32;

typedef struct {
    Hash tree;
    long threads;
    uint64_t memory; // 0 follows what the machine has free
} BuildBudget;

typedef struct {
    StageKind kind;
    char arch[ARCH_BYTES];
    char file[80];
    char node[NODE_NAME_BYTES]; // where its step runs, once that is known
    double work;                // expected CPU seconds, or 0
} TicketLabel;

typedef struct {
    BuildBudget budget;
    Allocation allocation; // the build's, if it is to use one
    Ticket ticket;         // `reserved` is a lower bound unless it `is_measured`
    ProcessId driver;      // whose driver ticket it belongs to, unless `ticket.driver` is NO_DRIVER
    TicketLabel label;
    bool wants_to_gather;
} Request;

typedef struct {
    bool was_granted;   // false if a signal came first, or if it was called off
    bool is_called_off; // its build has failed or died
    bool lacked_memory;
    bool is_first; // of this run of the build tool
    uint64_t reserved, memory_budget;
    // As in its ticket, if it is to be a step:
    bool is_remote;
    int node;
    uint64_t step_memory;
    double start;
} Grant;

// What the owner of a ticket sees of its work. All zero for a driver.
typedef struct {
    pid_t child;
    TreeMemory memory;
    uint64_t largest; // that it has been so far
    bool is_stopped;  // by the owner, after RULING_HOLD
    bool is_urgent;   // the ruling must be a fresh one
    const char *node; // of a step, or null
} StageSample;

typedef enum {
    RULING_GO,
    RULING_HOLD,     // stop the work until further notice
    RULING_GIVE_WAY, // end it, and queue again
    RULING_ABANDON   // end it: its build has died
} Ruling;

typedef struct {
    Ticket ticket;
    TicketLabel label;
    bool is_own;       // of the tree that was asked about
    long remote_slots; // of its allocation
} TicketView;

// False, with errno, if the state folder is unusable or not private.
bool ledger_open();
Hash ledger_tree(const char *build_dir);

// Queues a request and sleeps until it may run. Returns its ticket, to be released in any case.
// The number means something only to this process.
int ledger_acquire(const Request *request, Grant *grant);
// To be called several times a second while the work runs. Cheap when there is no news.
Ruling ledger_report(int ticket, StageSample sample);
// Before the release of a step's ticket. True if this is the build's first trouble of the kind.
bool ledger_note_step(int ticket, int node, StepEnd end);
// `peak` is that of a stage that ran to its end, else 0.
void ledger_release(int ticket, uint64_t peak);
// The same, but its build starts nothing for a moment, in which it can be called off.
void ledger_release_after_failure(int ticket);

// Refuses all that waits, or will ask, under this process as its supervisor.
void ledger_call_off();
// Whether a process that started this one holds a ticket, and so waits for this one on a slot.
bool ledger_is_held_above();

// The live tickets of all builds, in the arena, and the budget of this tree.
TicketView *ledger_view(Hash tree, size_t *count, uint64_t *memory_budget);

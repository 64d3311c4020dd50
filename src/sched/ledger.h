// The board that all of a user's builds share: a mapped file, with no daemon. Whoever changes it
// runs the scheduler, and wakes the owners of the tickets that it moved.
#pragma once

#include "base/hash.h"
#include "host/process.h"
#include "sched/ledger_file.h"
#include "sched/scheduler.h"
#include "sched/stage.h"

enum { NO_TICKET = -1 };

// Work with no history goes first, in case it turns out to be the longest.
#define UNKNOWN_URGENCY 1e6

typedef struct {
    Hash tree;
    long threads;
    uint64_t memory; // 0 follows what the machine has free
} BuildBudget;

typedef struct {
    StageKind kind;
    char arch[ARCH_BYTES];
    char file[80];
    double work; // expected CPU seconds, or 0
} TicketLabel;

typedef struct {
    BuildBudget budget;
    Ticket ticket;    // `reserved` is a lower bound unless it `is_measured`
    ProcessId driver; // the owner of `ticket.driver`
    TicketLabel label;
    bool wants_to_gather;
} Request;

typedef struct {
    bool was_granted; // false if a signal came first
    bool lacked_memory;
    uint64_t reserved, memory_budget;
} Grant;

typedef struct {
    Ticket ticket;
    TicketLabel label;
} TicketView;

// False, with errno, if the state folder is unusable or not private.
bool ledger_open(void);
Hash ledger_tree(const char *build_dir);

// Queues a request and sleeps until it may run. Returns its ticket, to be released in any case.
int ledger_acquire(const Request *request, Grant *grant);
// Records the stage's process and size. False if the stage has to stop and queue again.
bool ledger_report(int ticket, pid_t child, TreeMemory memory);
// `peak` is that of a stage that ran to its end, else 0.
void ledger_release(int ticket, uint64_t peak);

// The live tickets of one build tree, in the arena.
TicketView *ledger_view(Hash tree, size_t *count, uint64_t *memory_budget);

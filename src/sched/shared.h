// The ledger's contents, for the files of this folder.
#pragma once

#include "host/lifeline.h"
#include "sched/ledger.h"

constexpr int MOST_CALLED_OFF = 16;

// Who is behind a ticket.
typedef struct {
    ProcessId owner, driver;
    uint64_t serial; // tells the owner's tickets apart
    Lifeline lifeline;
    ProcessId child, largest_descendant; // which count on if the owner is killed
    bool has_begun;                      // the owner has seen its grant
    bool is_owner_stopped, is_build_stopped, is_build_gone;
    bool has_stopped_child; // the owner did it, and so nobody else will continue it
    uint64_t anonymous, grown_to;
    double grown_at;
    uint64_t stage_peaks[STAGE_KINDS]; // of a driver: one architecture foretells the next
    TicketLabel label;
} Holder;

typedef struct {
    BuildBudget budget;
    ProcessId tool; // of the latest arrival
    double opened, memory_read, wait_explained;
    uint64_t typical_peaks[STAGE_KINDS];
} Build;

typedef struct {
    uint64_t arrivals;
    double swept;
    ProcessId called_off[MOST_CALLED_OFF]; // supervisors whose builds have failed, latest first
    Build builds[MOST_BUILDS];
    Board board; // last, so that the free tickets at its end need not be stored
    Holder holders[MOST_TICKETS];
} Shared;

// Takes the lock, and returns this process's copy; or null if it was interrupted first.
Shared *shared_begin();
// Stores the copy, drops the lock, and wakes those who were named. False if the lock was lost
// meanwhile: nothing has happened then, and the change is to be made again.
bool shared_commit();
bool shared_open();
// Gives the copy's memory back, before a long sleep.
void shared_forget();

void shared_wake_owner(int ticket);
void shared_free_ticket(int ticket);
// Starts nothing new for a moment, so that all whose tickets were lost can enter them again.
void shared_settle();

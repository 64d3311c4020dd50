#include "sched/shared.h"

#include "base/units.h"
#include "host/events.h"

#include <sys/mman.h>
#include <unistd.h>

// Well over the time between two reports of a running stage.
static const double SETTLE_SECONDS = 0.6;

static Shared *shared;
static pid_t sleepers[MOST_TICKETS];
static size_t sleeper_count;

bool shared_open() {
    if (!shared)
        shared = mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                      -1, 0);
    if (shared == MAP_FAILED)
        fail_errno("map", "memory for the ledger");
    madvise(shared, sizeof *shared, MADV_NOHUGEPAGE); // little of it is ever touched
    return ledger_file_open(sizeof *shared);
}

static void describe(LedgerPart parts[LEDGER_PARTS], size_t tickets) {
    parts[0] = (LedgerPart){shared, offsetof(Shared, board.tickets) + tickets * sizeof(Ticket),
                            offsetof(Shared, holders)};
    parts[1] = (LedgerPart){shared->holders, tickets * sizeof(Holder), sizeof shared->holders};
}

Shared *shared_begin() {
    LedgerPart parts[LEDGER_PARTS];
    describe(parts, 0);
    sleeper_count = 0;
    LedgerContents contents = ledger_file_begin(parts);
    if (contents == LEDGER_INTERRUPTED)
        return nullptr;
    if (contents != LEDGER_INTACT)
        memset(shared, 0, offsetof(Shared, board.tickets));
    if (contents == LEDGER_DAMAGED)
        shared_settle();
    return shared;
}

bool shared_commit() {
    LedgerPart parts[LEDGER_PARTS];
    describe(parts, (size_t)shared->board.ticket_count);
    if (!ledger_file_commit(parts))
        return false;
    for (size_t i = 0; i < sleeper_count; i++)
        events_wake(sleepers[i]);
    return true;
}

void shared_forget() {
    madvise(shared, sizeof *shared, MADV_DONTNEED);
}

void shared_wake_owner(int ticket) {
    pid_t owner = shared->holders[ticket].owner.pid;
    if (sleeper_count < COUNT_OF(sleepers))
        sleepers[sleeper_count++] = owner;
}

void shared_free_ticket(int ticket) {
    Board *board = &shared->board;
    for (int i = 0; board->tickets[ticket].is_driver && i < board->ticket_count; i++)
        if (board->tickets[i].driver == ticket)
            board->tickets[i].driver = NO_DRIVER;
    board->tickets[ticket].state = TICKET_FREE;
    while (board->ticket_count > 0 && board->tickets[board->ticket_count - 1].state == TICKET_FREE)
        board->ticket_count--;
}

void shared_settle() {
    shared->board.settling_until = clock_now() + SETTLE_SECONDS;
}

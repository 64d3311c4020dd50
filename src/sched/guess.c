#include "sched/guess.h"

#include "base/units.h"

static const uint64_t FIRST_GUESS = 256 * MIB, LIGHT_FIRST_GUESS = 64 * MIB;

static uint64_t typical_peak(const Build *build, StageKind kind) {
    uint64_t learned = build->typical_peaks[kind];
    return learned ? learned : stage_is_light(kind) ? LIGHT_FIRST_GUESS : FIRST_GUESS;
}

uint64_t guess_peak(const Shared *shared, int build, int driver, StageKind kind) {
    uint64_t sibling = driver == NO_DRIVER ? 0 : shared->holders[driver].stage_peaks[kind];
    return MAX(sibling, typical_peak(&shared->builds[build], kind));
}

void guess_note_size(Shared *shared, int ticket, uint64_t size) {
    Ticket *tickets = shared->board.tickets;
    int driver = tickets[ticket].driver;
    StageKind kind = shared->holders[ticket].label.kind;
    if (driver == NO_DRIVER || size <= shared->holders[driver].stage_peaks[kind])
        return;
    shared->holders[driver].stage_peaks[kind] = size;
    for (int i = 0; i < shared->board.ticket_count; i++)
        if (tickets[i].state == TICKET_WAITING && tickets[i].driver == driver &&
            !tickets[i].is_measured && shared->holders[i].label.kind == kind)
            tickets[i].reserved = MAX(tickets[i].reserved, size);
}

// Drifts to the median, so that a few giants do not raise the charge on every unknown file.
void guess_note_peak(Shared *shared, int ticket, uint64_t peak) {
    Build *build = &shared->builds[shared->board.tickets[ticket].build];
    StageKind kind = shared->holders[ticket].label.kind;
    uint64_t typical = typical_peak(build, kind), step = typical / 8;
    build->typical_peaks[kind] = MIN(MAX(peak, typical - step), typical + step);
    guess_note_size(shared, ticket, peak);
}

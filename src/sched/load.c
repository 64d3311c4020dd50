#include "sched/load.h"

#include "sched/shared.h"

LedgerLoad ledger_load(Hash tree, ProcessId launcher) {
    LedgerLoad load = {};
    const Shared *shared = shared_begin();
    if (!shared)
        return load;
    for (int i = 0; i < shared->board.ticket_count; i++) {
        const Ticket *ticket = &shared->board.tickets[i];
        const Holder *holder = &shared->holders[i];
        if (ticket->state == TICKET_FREE || ticket->is_paused)
            continue;
        bool is_file = ticket->driver == NO_DRIVER;
        load.files_in_tree +=
            is_file && hash_equal(shared->builds[ticket->build].budget.tree, tree);
        if (process_same(is_file ? holder->owner : holder->driver, launcher))
            continue;
        load.other_files += is_file;
        load.other_slots += ticket->is_driver || ticket->is_remote ? 0 : ticket->slots;
    }
    shared_commit();
    return load;
}

#include "sched/entry.h"

#include "base/units.h"
#include "sched/guess.h"

// Files may not fill the board: their stages need tickets too.
constexpr int MOST_FILE_TICKETS = MOST_TICKETS / 2;
constexpr int NO_BUILD = -1;

static const double GATHER_QUIET_SECONDS = 0.05, GATHER_MOST_SECONDS = 1.5;

static int find_build(Shared *shared, BuildBudget budget, double now) {
    bool in_use[MOST_BUILDS] = {};
    const Ticket *tickets = shared->board.tickets;
    for (int i = 0; i < shared->board.ticket_count; i++)
        in_use[tickets[i].build] |= tickets[i].state != TICKET_FREE;
    int oldest = NO_BUILD;
    for (int i = 0; i < MOST_BUILDS; i++) {
        Build *build = &shared->builds[i];
        if (hash_equal(build->budget.tree, budget.tree) &&
            build->budget.threads == budget.threads && build->budget.memory == budget.memory) {
            if (!in_use[i]) {
                build->opened = now;
                build->memory_read = 0;
            }
            return i;
        }
        if (!in_use[i] && (oldest == NO_BUILD || build->opened < shared->builds[oldest].opened))
            oldest = i;
    }
    if (oldest != NO_BUILD) {
        shared->board.builds[oldest] = (Limits){budget.threads, budget.memory, 0};
        shared->builds[oldest] = (Build){.budget = budget, .opened = now};
    }
    return oldest;
}

static void extend_gathering(Shared *shared, int build, double now) {
    double opened = shared->builds[build].opened,
           *until = &shared->board.builds[build].gathering_until;
    if (now < MAX(*until, opened + GATHER_QUIET_SECONDS))
        *until = MAX(*until, MIN(now + GATHER_QUIET_SECONDS, opened + GATHER_MOST_SECONDS));
}

// When the ledger is made afresh, a stage can be back before its driver is.
static void link_relatives(Shared *shared, int index) {
    Ticket *tickets = shared->board.tickets;
    const Holder *holders = shared->holders;
    tickets[index].driver = NO_DRIVER;
    for (int i = 0; i < shared->board.ticket_count; i++) {
        if (tickets[i].state == TICKET_FREE)
            continue;
        if (tickets[i].is_driver && process_same(holders[i].owner, holders[index].driver))
            tickets[index].driver = i;
        if (tickets[index].is_driver && process_same(holders[i].driver, holders[index].owner))
            tickets[i].driver = index;
    }
}

// 0 if the board has no room for another allocation, whose stages then run here.
static int find_allocation(Board *board, const Allocation *allocation, bool is_new_run) {
    bool in_use[MOST_ALLOCATIONS + 1] = {};
    for (int i = 0; i < board->ticket_count; i++)
        in_use[board->tickets[i].allocation] |= board->tickets[i].state != TICKET_FREE;
    int found = 0;
    for (int i = MOST_ALLOCATIONS; i > 0; i--)
        found = in_use[i] ? found : i;
    for (int i = MOST_ALLOCATIONS; i > 0; i--)
        found = board->remotes[i].allocation.id == allocation->id ? i : found;
    // A new build gives every node a new chance.
    if (found && !in_use[found] &&
        (is_new_run || board->remotes[found].allocation.id != allocation->id))
        board->remotes[found] = remote_start(allocation);
    return found;
}

static void join_allocation(Board *board, Ticket *ticket, const Request *request, bool is_new_run) {
    if (request->allocation.id)
        ticket->allocation = find_allocation(board, &request->allocation, is_new_run);
    const Remote *remote = &board->remotes[ticket->allocation];
    ticket->is_portable &=
        ticket->is_remote ||
        (!(remote->local_kinds & 1U << request->label.kind) &&
         remote_could_hold(remote, ticket->slots, MAX(ticket->reserved, ticket->step_memory)));
}

int entry_add(Shared *shared, const Request *request, const Holder *holder, bool *is_new_run) {
    double now = clock_now();
    Board *board = &shared->board;
    int index = 0, room = holder->driver.pid ? MOST_TICKETS : MOST_FILE_TICKETS;
    while (index < board->ticket_count && board->tickets[index].state != TICKET_FREE)
        index++;
    int build = index < room ? find_build(shared, request->budget, now) : NO_BUILD;
    if (build == NO_BUILD)
        return NO_TICKET;
    Ticket *ticket = &board->tickets[index];
    *ticket = request->ticket;
    ticket->build = build;
    ticket->allocation = 0;
    shared->holders[index] = *holder;
    board->ticket_count = MAX(board->ticket_count, index + 1);
    link_relatives(shared, index);
    ticket->arrival =
        ticket->driver == NO_DRIVER ? ++shared->arrivals : board->tickets[ticket->driver].arrival;
    if (!ticket->is_measured && !holder->has_begun)
        ticket->reserved =
            MAX(ticket->reserved, guess_peak(shared, build, ticket->driver, holder->label.kind));
    if (request->wants_to_gather)
        extend_gathering(shared, build, now);
    ProcessId tool = holder->lifeline.tool;
    *is_new_run =
        !holder->driver.pid && !(tool.pid && process_same(shared->builds[build].tool, tool));
    shared->builds[build].tool = tool;
    join_allocation(board, ticket, request, *is_new_run);
    return index;
}

int entry_find(const Shared *shared, ProcessId owner, uint64_t serial) {
    for (int i = 0; i < shared->board.ticket_count; i++)
        if (shared->board.tickets[i].state != TICKET_FREE && shared->holders[i].serial == serial &&
            process_same(shared->holders[i].owner, owner))
            return i;
    return NO_TICKET;
}

#include "sched/steps.h"

#include "sched/memory.h"

// Each stage that waits holds a process and its input file.
constexpr int WAITING_PER_SLOT = 2;

static const RemoteTally *tally_of(const Pass *pass, const Ticket *ticket) {
    return &pass->remotes[ticket->allocation];
}

bool steps_could_take(const Pass *pass, const Ticket *ticket) {
    return ticket->is_portable && ticket->state == TICKET_WAITING &&
           tally_of(pass, ticket)->sound_room;
}

bool steps_hold_back(Pass *pass, const Ticket *ticket) {
    const RemoteTally *remote = tally_of(pass, ticket);
    const Tally *own = &pass->tallies[ticket->build];
    if (ticket->is_driver)
        return remote->sound_room &&
               remote->waiting >= WAITING_PER_SLOT * (remote->room + own->threads);
    return ticket->is_remote || (steps_could_take(pass, ticket) &&
                                 (own->portable_slots + ticket->slots >= own->threads ||
                                  memory_obstacle(pass, ticket) != NONE));
}

// The sound node with the most CPUs to spare; else one that is due another try; else ANY_NODE.
static int choose_node(const Pass *pass, const Ticket *step, uint64_t memory) {
    const Board *board = pass->board;
    const Remote *remote = &board->remotes[step->allocation];
    long slots[MOST_NODES] = {}, most_spare = -1;
    uint64_t held[MOST_NODES] = {};
    for (const Ticket *ticket = board->tickets; ticket < board->tickets + board->ticket_count;
         ticket++) {
        if (ticket->state != TICKET_FREE && ticket->is_remote && ticket->node != ANY_NODE &&
            ticket->allocation == step->allocation) {
            slots[ticket->node] += ticket->slots;
            held[ticket->node] += ticket->step_memory;
        }
    }
    int best = ANY_NODE, doubtful = ANY_NODE;
    for (int node = 0; node < remote->allocation.node_count; node++) {
        long spare = remote->allocation.cpus[node] - slots[node] - step->slots;
        uint64_t room = allocation_node_memory(&remote->allocation, node);
        if (spare < 0 || pass->now < remote->closed_until[node] ||
            (room && held[node] + memory > room))
            continue;
        if (remote->losses[node] && !slots[node])
            doubtful = node;
        if (!remote->losses[node] && spare > most_spare) {
            best = node;
            most_spare = spare;
        }
    }
    return best != ANY_NODE || (step->has_lost_step && tally_of(pass, step)->sound_room) ? best
                                                                                         : doubtful;
}

static bool place(Pass *pass, Ticket *ticket) {
    Board *board = pass->board;
    const Remote *remote = &board->remotes[ticket->allocation];
    const RemoteTally *tally = tally_of(pass, ticket);
    const Tally *own = &pass->tallies[ticket->build];
    uint64_t memory =
        remote_step_memory(remote, ticket->reserved, ticket->is_measured, ticket->step_memory);
    bool is_full = tally->slots + ticket->slots > tally->room ||
                   (tally->memory_room && tally->memory + memory > tally->memory_room) ||
                   own->overhead + STEP_OVERHEAD > own->memory / 2;
    if (tally->slots && is_full)
        return false;
    ticket->node = remote->names_nodes ? choose_node(pass, ticket, memory) : ANY_NODE;
    if (remote->names_nodes && ticket->node == ANY_NODE)
        return false;
    ticket->is_remote = true;
    ticket->step_memory = memory;
    ticket->state = TICKET_RUNNING;
    ticket->started = MAX(pass->now, board->next_step);
    board->next_step = ticket->started + 1.0 / MOST_STEPS_PER_SECOND;
    return true;
}

int steps_start_next(Pass *pass) {
    Ticket *tickets = pass->board->tickets, *best[MOST_ALLOCATIONS + 1] = {};
    for (Ticket *ticket = tickets; ticket < tickets + pass->board->ticket_count; ticket++) {
        if (!ticket->is_portable || !pass_is_ready(pass, ticket))
            continue;
        if (ticket->is_remote) { // its owner was stopped, or entered it again, but the step ran on
            ticket->state = TICKET_RUNNING;
            return (int)(ticket - tickets);
        }
        Ticket **rival = &best[ticket->allocation];
        if (ticket->state == TICKET_WAITING && tally_of(pass, ticket)->room &&
            (!*rival ||
             (ticket->urgency != (*rival)->urgency ? ticket->urgency > (*rival)->urgency
                                                   : ticket->arrival < (*rival)->arrival)))
            *rival = ticket;
    }
    // One that does not fit is not overtaken, or it would never see enough memory free.
    for (int i = 1; i <= MOST_ALLOCATIONS; i++)
        if (best[i] && place(pass, best[i]))
            return (int)(best[i] - tickets);
    return NONE;
}

#include "simulator.h"

#include "unit.h"

#include <float.h>

// A stage grows to its peak in GROWTH_STEPS steps. With curves, it takes smaller ones, and follows
// the sizes that cicc has on a file with Thrust.
constexpr int GROWTH_STEPS = 8;
constexpr int STEPS_WITH_CURVES = 4 * CURVE_STEPS;
static const uint32_t CICC_SIZES[CURVE_STEPS] = {156, 246, 373, 506, 579, 640, 698, 755,
                                                 779, 804, 553, 322, 322, 323, 325, 325};
static const uint32_t CICC_PEAK = 804;
static const uint64_t GUESS = 128 * MIB;

typedef struct {
    int file, number, step;
    double seconds, next_event;
    uint64_t peak;
} Stage;

typedef struct {
    int driver;
    uint64_t begun, ended; // a bit for each stage
} Progress;

typedef struct {
    Scenario scenario;
    const StagedFile *files;
    SimulatedCluster cluster;
    Simulation result;
    Board board;
    Stage stages[MOST_TICKETS];
    Progress *progress;
    int launched, finished;
    double now;
    uint64_t seed;
} World;

static double chain_from(const StagedFile *file, int first) {
    double rest = 0;
    for (int i = first + 1; i < file->count; i++)
        rest = file->stages[i].after >> first & 1 ? MAX(rest, chain_from(file, i)) : rest;
    return file->stages[first].seconds + rest;
}

static int add_ticket(World *world, int index, int number, int driver) {
    const StagedFile *file = &world->files[index];
    const SimulatedStage *given = &file->stages[number];
    bool known = world->scenario.history != KNOWS_NOTHING;
    int slot = 0;
    while (world->board.tickets[slot].state != TICKET_FREE)
        slot++;
    world->board.ticket_count = MAX(world->board.ticket_count, slot + 1);
    Stage stage = {index, number, 0, given->seconds, DBL_MAX, given->peak};
    world->stages[slot] = stage;
    world->board.tickets[slot] =
        (Ticket){.state = TICKET_WAITING,
                 .build = file->build,
                 .driver = driver,
                 .slots = 1,
                 .is_measured = known,
                 .is_restartable = true,
                 .is_portable = given->is_portable && world->cluster.allocation.id,
                 .allocation = world->cluster.allocation.id != 0,
                 .arrival = (uint64_t)index,
                 .reserved = known ? stage.peak : GUESS,
                 .urgency = known ? chain_from(file, number) : given->unknown_urgency,
                 .duration = known ? stage.seconds : 0};
    if (world->scenario.history == KNOWS_CURVES) {
        world->board.tickets[slot].curve =
            curve_from_sizes(CICC_SIZES, CURVE_STEPS, CURVE_STEPS, CICC_PEAK);
        world->stages[slot].seconds *= (double)(67 + random_below(&world->seed, 67)) / 100;
    }
    return slot;
}

static void begin_ready_stages(World *world, int index) {
    Progress *progress = &world->progress[index];
    const StagedFile *file = &world->files[index];
    for (int i = 0; i < file->count; i++) {
        if (progress->begun >> i & 1 || file->stages[i].after & ~progress->ended)
            continue;
        progress->begun |= (uint64_t)1 << i;
        add_ticket(world, index, i, progress->driver);
    }
}

static void launch_files(World *world) {
    const Scenario *scenario = &world->scenario;
    while (world->launched < scenario->file_count &&
           world->launched - world->finished < scenario->window) {
        int index = world->launched++, largest = 0;
        const StagedFile *file = &world->files[index];
        double chain = 0;
        for (int i = 0; i < file->count; i++) {
            chain = MAX(chain, chain_from(file, i));
            largest = file->stages[i].peak > file->stages[largest].peak ? i : largest;
        }
        int slot = add_ticket(world, index, largest, NO_DRIVER);
        Ticket *ticket = &world->board.tickets[slot];
        ticket->is_driver = file->has_driver;
        ticket->is_portable = false;
        ticket->urgency = scenario->history ? chain : file->stages[0].unknown_urgency;
        world->progress[index] =
            (Progress){file->has_driver ? slot : NO_DRIVER, !file->has_driver, 0};
        world->result.longest_chain = MAX(world->result.longest_chain, chain);
    }
}

static int step_count(const World *world) {
    return world->scenario.history == KNOWS_CURVES ? STEPS_WITH_CURVES : GROWTH_STEPS;
}

static uint64_t size_at_step(const World *world, const Stage *stage) {
    if (world->scenario.history != KNOWS_CURVES)
        return stage->peak * (uint64_t)stage->step / (GROWTH_STEPS - 1);
    uint64_t each = STEPS_WITH_CURVES / CURVE_STEPS, step = (uint64_t)stage->step;
    uint64_t from = step < each ? 0 : CICC_SIZES[step / each - 1], to = CICC_SIZES[step / each];
    uint64_t size = to < from ? to : from + (to - from) * (step % each + 1) / each;
    return stage->peak * size / CICC_PEAK;
}

static void on_change(int slot, void *context) {
    World *world = context;
    const Ticket *ticket = &world->board.tickets[slot];
    Stage *stage = &world->stages[slot];
    double *first_start = &world->result.first_starts[stage->file];
    *first_start = MIN(*first_start, world->now);
    bool is_prompt = ticket->is_driver || ticket->state == TICKET_EVICTED;
    stage->next_event = world->now + (is_prompt ? 0 : stage->seconds / step_count(world));
    if (ticket->is_remote) {
        world->result.steps++;
        stage->step = step_count(world) - 1;
        stage->next_event = ticket->started + stage->seconds + world->cluster.step_seconds;
    } else if (ticket->state == TICKET_SUSPENDED) {
        world->result.suspensions++;
        stage->next_event = DBL_MAX;
    } else if (world->scenario.history == KNOWS_PEAKS && !is_prompt) {
        // No size is a surprise, so one event for each stage will do.
        world->board.tickets[slot].resident = stage->peak;
        stage->step = GROWTH_STEPS - 1;
        stage->next_event = world->now + stage->seconds;
    }
}

static void finish_stage(World *world, int slot) {
    Stage stage = world->stages[slot];
    Progress *progress = &world->progress[stage.file];
    world->board.tickets[slot].state = TICKET_FREE;
    world->result.work += stage.seconds;
    world->result.memory_floor +=
        stage.seconds * (double)stage.peak / (double)world->scenario.memory;
    progress->ended |= (uint64_t)1 << stage.number;
    begin_ready_stages(world, stage.file);
    if (progress->ended != progress->begun)
        return;
    if (progress->driver != NO_DRIVER)
        world->board.tickets[progress->driver].state = TICKET_FREE;
    world->finished++;
}

static void advance(World *world, int slot) {
    Ticket *ticket = &world->board.tickets[slot];
    Stage *stage = &world->stages[slot];
    stage->next_event = DBL_MAX;
    if (ticket->is_driver) {
        begin_ready_stages(world, stage->file);
    } else if (ticket->state == TICKET_EVICTED) {
        world->result.evictions++;
        ticket->reserved =
            MAX(ticket->reserved, scheduler_reserve_after_eviction(ticket->resident));
        ticket->state = TICKET_WAITING;
        ticket->resident = ticket->largest = 0;
        ticket->suspended = 0;
        ticket->curve = (Curve){};
        stage->step = 0;
    } else if (++stage->step == step_count(world)) {
        finish_stage(world, slot);
    } else {
        ticket->resident = size_at_step(world, stage);
        ticket->largest = MAX(ticket->largest, ticket->resident);
        stage->next_event = world->now + stage->seconds / step_count(world);
    }
}

// Also finds the next event.
static int check_budget(World *world) {
    long running = 0, surviving = 0;
    uint64_t resident = 0;
    int next = -1, steps = 0, waiting = 0;
    uint64_t asked = 0;
    for (int i = 0; i < world->board.ticket_count; i++) {
        const Ticket *ticket = &world->board.tickets[i];
        waiting += ticket->state == TICKET_WAITING && ticket->driver != NO_DRIVER;
        if (ticket->state < TICKET_RUNNING)
            continue;
        if (world->stages[i].next_event < (next < 0 ? DBL_MAX : world->stages[next].next_event))
            next = i;
        if (ticket->is_remote) {
            steps++;
            asked += ticket->step_memory;
            continue;
        }
        running += !ticket->is_driver && ticket->state != TICKET_SUSPENDED;
        surviving += !ticket->is_driver && ticket->state != TICKET_EVICTED;
        resident += ticket->state != TICKET_EVICTED ? ticket->resident : 0;
    }
    assert_true(running <= world->scenario.threads);
    const Allocation *allocation = &world->cluster.allocation;
    assert_true(steps <= allocation_slots(allocation));
    assert_true(!allocation->memory_per_node ||
                asked <= allocation->memory_per_node * (uint64_t)allocation->node_count);
    world->result.most_steps = MAX(world->result.most_steps, steps);
    world->result.most_waiting = MAX(world->result.most_waiting, waiting);
    if (surviving > 1 && resident > world->scenario.memory)
        world->result.worst_overshoot =
            MAX(world->result.worst_overshoot, resident - world->scenario.memory);
    return next;
}

Simulation simulate_stages(Scenario scenario, const StagedFile *files, SimulatedCluster cluster) {
    World *world = arena_alloc(sizeof *world);
    world->scenario = scenario;
    world->files = files;
    world->cluster = cluster;
    world->board.remotes[1] = remote_start(&cluster.allocation);
    world->progress = arena_alloc((size_t)scenario.file_count * sizeof(Progress));
    world->result.first_starts = arena_alloc((size_t)scenario.file_count * sizeof(double));
    for (int i = 0; i < scenario.file_count; i++) {
        world->result.first_starts[i] = DBL_MAX;
        world->board.builds[files[i].build] = (Limits){scenario.threads, scenario.memory, 0};
    }
    for (launch_files(world); world->finished < scenario.file_count; launch_files(world)) {
        scheduler_run(&world->board, world->now, on_change, world);
        int next = check_budget(world);
        if (next < 0) {
            fail_msg("%s", "a deadlock");
            break;
        }
        assert_true(world->result.evictions <= 100 * scenario.file_count); // else it is a livelock
        world->now = world->stages[next].next_event;
        advance(world, next);
    }
    world->result.seconds = world->now;
    return world->result;
}

// The front end, then one device stage for each architecture side by side, then the host stage.
static StagedFile simulated_stages(SimulatedFile file) {
    int devices = (int)file.architectures;
    StagedFile staged = {arena_alloc(((size_t)devices + 2) * sizeof(SimulatedStage)),
                         devices ? devices + 2 : 1, file.build, devices > 0};
    SimulatedStage device = {file.seconds, file.peak, devices > 0, devices > 0, 1};
    SimulatedStage light = {file.seconds / 8, GUESS / 2, 0, false, 1};
    staged.stages[0] = devices ? light : device;
    for (int i = 1; i <= devices; i++) {
        staged.stages[i] = device;
        light.after |= (uint64_t)1 << i;
    }
    staged.stages[devices + 1] = light;
    return staged;
}

Simulation simulate_with(Scenario scenario, SimulatedCluster cluster) {
    StagedFile *files = arena_alloc((size_t)scenario.file_count * sizeof *files);
    for (int i = 0; i < scenario.file_count; i++)
        files[i] = simulated_stages(scenario.files[i]);
    return simulate_stages(scenario, files, cluster);
}

Simulation simulate(Scenario scenario) {
    return simulate_with(scenario, (SimulatedCluster){});
}

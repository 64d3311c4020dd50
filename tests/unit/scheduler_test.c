#include "sched/stage.h"
#include "simulator.h"
#include "unit.h"

static SimulatedFile *random_files(uint64_t *seed, int count, int builds, int most_architectures) {
    SimulatedFile *files = arena_alloc((size_t)count * sizeof *files);
    for (int i = 0; i < count; i++) {
        bool is_heavy = random_below(seed, 12) == 0;
        files[i] = (SimulatedFile){(int)random_below(seed, (uint64_t)most_architectures + 1),
                                   1 + (double)random_below(seed, is_heavy ? 60 : 5),
                                   (50 + random_below(seed, is_heavy ? 6000 : 300)) * MIB,
                                   (int)random_below(seed, (uint64_t)builds)};
    }
    return files;
}

static double floor_of(Simulation result, long threads) {
    return MAX(MAX(result.work / (double)threads, result.longest_chain), result.memory_floor);
}

TEST(random_builds_finish_inside_the_budget) {
    for (uint64_t round = 1; round <= 300; round++) {
        ArenaMark mark = arena_mark();
        uint64_t seed = round;
        int count = 1 + (int)random_below(&seed, 80);
        Scenario scenario = {random_files(&seed, count, 1 + (int)(round % 3), 4),
                             count,
                             1 + (int)random_below(&seed, 100),
                             1L << random_below(&seed, 9),
                             (512 + random_below(&seed, 16000)) * MIB,
                             round % 30 ? round % 2 : KNOWS_CURVES};
        Simulation result = simulate(scenario);
        assert_int_equal(result.worst_overshoot, 0);
        if (scenario.history == KNOWS_PEAKS)
            assert_int_equal(result.evictions, 0);
        arena_release(mark);
    }
}

TEST(fifty_thousand_files_fill_256_cores) {
    uint64_t seed = 7;
    Scenario scenario = {random_files(&seed, 50000, 1, 0), 50000, 768, 256, 512 * GIB, KNOWS_PEAKS};
    Simulation result = simulate(scenario);
    assert_int_equal(result.worst_overshoot, 0);
    assert_true(result.seconds <= 1.10 * floor_of(result, 256));
}

TEST(history_brings_builds_near_the_floor) {
    for (uint64_t seed = 1; seed <= 10; seed++) {
        uint64_t own_seed = seed;
        Simulation result = simulate(
            (Scenario){random_files(&own_seed, 200, 1, 4), 200, 512, 16, 128 * GIB, KNOWS_PEAKS});
        assert_true(result.seconds <= 1.10 * floor_of(result, 16));
    }
}

TEST(a_straggler_listed_last_starts_first) {
    SimulatedFile files[41];
    for (int i = 0; i < 41; i++)
        files[i] = (SimulatedFile){1, i == 40 ? 20 : 1, 200 * MIB, 0};
    assert_true(simulate((Scenario){files, 41, 512, 4, 16 * GIB, KNOWS_PEAKS}).first_starts[40] ==
                0);
}

// Parsing, nine architectures and the host compile, each in proportion to the file's size.
static StagedFile file_of_size(double size) {
    constexpr int ARCHITECTURES = 9;
    constexpr int STAGES = ARCHITECTURES + 2;
    StagedFile file = {arena_alloc(STAGES * sizeof(SimulatedStage)), STAGES, 0, true};
    for (int i = 0; i < STAGES; i++) {
        StageKind kind = i == 0 ? STAGE_CUDAFE : i <= ARCHITECTURES ? STAGE_CICC : STAGE_HOST;
        file.stages[i] = (SimulatedStage){
            .seconds = kind == STAGE_HOST ? 2 * size : size,
            .peak = 200 * MIB,
            .after = kind == STAGE_HOST ? (1U << i) - 1 : kind == STAGE_CICC,
            .unknown_urgency = stage_unknown_urgency(kind, i ? size : 0, i ? size : 0)};
    }
    return file;
}

TEST(a_large_file_does_not_end_a_first_build_alone) {
    StagedFile files[30];
    for (int large = 0; large < 30; large++) {
        for (int i = 0; i < 30; i++)
            files[i] = file_of_size(i == large ? 5 : 1);
        Simulation result = simulate_stages(
            (Scenario){nullptr, 30, 512, 16, 64 * GIB, KNOWS_NOTHING}, files, (SimulatedCluster){});
        assert_true(result.seconds <= 1.15 * floor_of(result, 16));
    }
}

TEST(a_stream_of_light_files_does_not_starve_a_heavy_one) {
    SimulatedFile files[2000];
    for (int i = 0; i < 2000; i++)
        files[i] =
            (SimulatedFile){0, i == 100 ? 5 : 1 + i % 7 * 0.3, i == 100 ? 7 * GIB : 400 * MIB, 0};
    Simulation result = simulate((Scenario){files, 2000, 32, 16, 8 * GIB, KNOWS_PEAKS});
    assert_true(result.first_starts[100] < result.first_starts[140]);
}

TEST(light_files_fill_the_cores_beside_heavy_ones) {
    SimulatedFile files[404];
    for (int i = 0; i < 404; i++)
        files[i] = i < 4 ? (SimulatedFile){1, 30, 4 * GIB, 0} : (SimulatedFile){1, 2, 200 * MIB, 0};
    for (Knowledge history = KNOWS_NOTHING; history <= KNOWS_PEAKS; history++) {
        Simulation result = simulate((Scenario){files, 404, 512, 16, 12 * GIB, history});
        double two_at_a_time = result.work / 2;
        assert_true(result.seconds < two_at_a_time / 4);
    }
}

TEST(curves_pack_tight_memory_without_throwing_work_away) {
    SimulatedFile files[40];
    uint64_t seed = 3;
    for (int i = 0; i < 40; i++)
        files[i] = (SimulatedFile){4, 2 + (double)random_below(&seed, 6),
                                   (200 + random_below(&seed, 500)) * MIB, 0};
    Simulation peaks = simulate((Scenario){files, 40, 512, 16, 3 * GIB, KNOWS_PEAKS});
    Simulation curves = simulate((Scenario){files, 40, 512, 16, 3 * GIB, KNOWS_CURVES});
    assert_true(peaks.seconds > 1.1 * peaks.memory_floor);
    assert_true(curves.seconds < curves.memory_floor);
    assert_true(curves.suspensions > 0); // the timing was wrong often enough to need them
    assert_int_equal(curves.evictions, 0);
    assert_int_equal(curves.worst_overshoot, 0);
}

TEST(a_curve_survives_its_text) {
    Curve curve = curve_from_sizes((uint32_t[]){10, 50, 100, 40}, 4, 4, 100);
    assert_string_equal(curve_to_text(&curve), "ccccmmmmzzzzkkkk");
    assert_memory_equal(curve_from_text("ccccmmmmzzzzkkkk").levels, curve.levels, CURVE_STEPS);
    const char *const broken[] = {"", "z", "aaaaaaaaaaaaaaaa", "zzzzzzzzzzzzzzz!"};
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        assert_int_equal(curve_from_text(broken[i]).levels[0], 0);
    assert_int_equal(curve_from_sizes((uint32_t[]){10, 20}, 2, 2, 100).levels[0], 0);
}

static void ignore(int, void *) {
}

TEST(each_build_keeps_its_own_limit_inside_the_largest) {
    static Board board = {.builds = {{1, GIB, 0}, {4, GIB, 0}}, .ticket_count = 12};
    for (int i = 0; i < 12; i++)
        board.tickets[i] =
            (Ticket){.state = TICKET_WAITING, .build = i / 6, .driver = NO_DRIVER, .slots = 1};
    scheduler_run(&board, 0, ignore, nullptr);
    int running[2] = {};
    for (int i = 0; i < 12; i++)
        running[i / 6] += board.tickets[i].state == TICKET_RUNNING;
    assert_int_equal(running[0], 1);
    assert_int_equal(running[1], 3);
}

static Ticket stage_of(int build, TicketState ticket_state, uint64_t size, bool is_paused) {
    return (Ticket){.state = ticket_state,
                    .build = build,
                    .driver = NO_DRIVER,
                    .slots = 1,
                    .is_measured = true,
                    .is_restartable = true,
                    .is_paused = is_paused,
                    .reserved = size,
                    .resident = ticket_state == TICKET_WAITING ? 0 : size};
}

TEST(a_stopped_build_lends_its_slot_and_waits_to_get_it_back) {
    static Board board = {.builds = {{1, GIB, 0}, {1, GIB, 0}}, .ticket_count = 3};
    board.tickets[0] = stage_of(0, TICKET_SUSPENDED, MIB, true);
    board.tickets[1] = stage_of(0, TICKET_WAITING, MIB, true);
    board.tickets[2] = stage_of(1, TICKET_WAITING, MIB, false);
    scheduler_run(&board, 1, ignore, nullptr);
    assert_int_equal(board.tickets[2].state, TICKET_RUNNING);
    board.tickets[0].is_paused = board.tickets[1].is_paused = false;
    scheduler_run(&board, 2, ignore, nullptr);
    assert_int_equal(board.tickets[0].state, TICKET_SUSPENDED);
    board.tickets[2].state = TICKET_FREE;
    scheduler_run(&board, 3, ignore, nullptr);
    assert_int_equal(board.tickets[0].state, TICKET_RUNNING);
    assert_int_equal(board.tickets[1].state, TICKET_WAITING);
}

TEST(a_stopped_build_loses_its_work_only_if_nothing_else_could_run) {
    static Board board = {.builds = {{4, GIB, 0}, {4, GIB, 0}}, .ticket_count = 3};
    board.tickets[0] = stage_of(0, TICKET_SUSPENDED, 700 * MIB, true);
    board.tickets[1] = stage_of(1, TICKET_RUNNING, 100 * MIB, false);
    board.tickets[2] = stage_of(1, TICKET_WAITING, 500 * MIB, false);
    scheduler_run(&board, 1, ignore, nullptr);
    assert_int_equal(board.tickets[0].state, TICKET_SUSPENDED);
    board.tickets[1].state = TICKET_FREE;
    scheduler_run(&board, 2, ignore, nullptr);
    assert_int_equal(board.tickets[0].state, TICKET_EVICTED);
    assert_int_equal(board.tickets[2].state, TICKET_WAITING);
    board.tickets[0].resident = 0;
    scheduler_run(&board, 3, ignore, nullptr);
    assert_int_equal(board.tickets[2].state, TICKET_RUNNING);
}

static bool opens_a_file(int open, int unopened) {
    static Board board;
    board = (Board){.builds = {{1, GIB, 0}}, .ticket_count = unopened + 2 * open};
    for (int i = 0; i < unopened; i++)
        board.tickets[i] = (Ticket){.state = TICKET_WAITING,
                                    .driver = NO_DRIVER,
                                    .slots = 1,
                                    .is_driver = true,
                                    .urgency = 9};
    for (int i = unopened; i < board.ticket_count; i += 2) {
        board.tickets[i] =
            (Ticket){.state = TICKET_RUNNING, .driver = NO_DRIVER, .is_driver = true};
        board.tickets[i + 1] =
            (Ticket){.state = TICKET_WAITING, .driver = i, .slots = 1, .urgency = 1};
    }
    scheduler_run(&board, 0, ignore, nullptr);
    return board.tickets[0].state == TICKET_RUNNING;
}

TEST(new_files_go_first_while_few_are_open_or_few_are_left) {
    assert_true(opens_a_file(1, 3));
    assert_false(opens_a_file(2, 3));
    assert_true(opens_a_file(2, 2));
}

static SimulatedCluster cluster_of(int nodes, uint16_t cpus, uint64_t memory_per_node) {
    SimulatedCluster cluster = {{.id = 1, .node_count = nodes, .memory_per_node = memory_per_node},
                                0.1};
    for (int node = 0; node < nodes; node++)
        cluster.allocation.cpus[node] = cpus;
    return cluster;
}

TEST(random_builds_stay_inside_the_budget_and_the_allocation) {
    for (uint64_t round = 1; round <= 100; round++) {
        ArenaMark mark = arena_mark();
        uint64_t seed = round;
        int count = 1 + (int)random_below(&seed, 40);
        SimulatedFile *files = random_files(&seed, count, 1 + (int)(round % 2), 4);
        SimulatedCluster cluster =
            cluster_of(1 + (int)random_below(&seed, 4), (uint16_t)(1 + random_below(&seed, 8)),
                       (round % 3) * 4 * GIB);
        cluster.allocation.is_held = round % 5 == 0;
        Scenario scenario = {files,   count,         64, 1L << random_below(&seed, 4),
                             8 * GIB, round % 4 == 0};
        assert_int_equal(simulate_with(scenario, cluster).worst_overshoot, 0);
        arena_release(mark);
    }
}

TEST(a_small_client_fills_the_allocation_without_opening_every_file) {
    SimulatedFile files[200];
    for (int i = 0; i < 200; i++)
        files[i] = (SimulatedFile){4, 4 + i % 5, 300 * MIB, 0};
    for (Knowledge history = KNOWS_NOTHING; history <= KNOWS_PEAKS; history++) {
        Simulation result = simulate_with((Scenario){files, 200, 512, 2, 8 * GIB, history},
                                          cluster_of(3, 4, 16 * GIB));
        assert_int_equal(result.most_steps, 12);
        assert_true(result.steps < 4 * 200); // the rest ran on the client
        assert_true(result.seconds < 1.1 * result.work / 14);
        assert_true(result.most_waiting < 50);
    }
}

TEST(steps_start_no_faster_than_the_bound) {
    SimulatedFile files[100];
    for (int i = 0; i < 100; i++)
        files[i] = (SimulatedFile){8, 0.01, 100 * MIB, 0};
    Simulation result =
        simulate_with((Scenario){files, 100, 512, 1, 8 * GIB, KNOWS_PEAKS}, cluster_of(4, 64, 0));
    assert_int_equal(result.steps, 800);
    assert_true(result.seconds >= 799.0 / MOST_STEPS_PER_SECOND);
}

// Offers eight stages afresh, and counts the steps that name this node.
static int steps_on(Board *board, int node, double now) {
    int count = 0;
    board->builds[0] = (Limits){1, GIB, 0};
    board->ticket_count = 8;
    for (int i = 0; i < 8; i++) {
        board->tickets[i] = stage_of(0, TICKET_WAITING, MIB, false);
        board->tickets[i].is_portable = true;
        board->tickets[i].allocation = 1;
    }
    scheduler_run(board, now, ignore, nullptr);
    for (int i = 0; i < 8; i++)
        count += board->tickets[i].is_remote && board->tickets[i].node == node;
    return count;
}

TEST(a_node_that_loses_steps_is_closed_for_ever_longer_and_then_tried_again) {
    static Board board;
    SimulatedCluster cluster = cluster_of(2, 3, 0);
    Remote *remote = &board.remotes[1];
    *remote = remote_start(&cluster.allocation);
    assert_int_equal(steps_on(&board, ANY_NODE, 0), 6);
    assert_true(remote_learn(remote, ANY_NODE, 0, STEP_LOST, 0));
    assert_int_equal(steps_on(&board, 0, 0), 3);
    assert_false(remote_learn(remote, 0, 0, STEP_LOST, 0));
    remote_learn(remote, 0, 0, STEP_LOST, 1);
    assert_int_equal(steps_on(&board, 0, 9), 0);
    assert_int_equal(steps_on(&board, 1, 9), 3);
    assert_int_equal(steps_on(&board, 0, 11), 1);
    remote_learn(remote, 0, 0, STEP_LOST, 11);
    assert_int_equal(steps_on(&board, 0, 50), 0);
    remote_learn(remote, 0, 0, STEP_DONE, 52);
    assert_int_equal(steps_on(&board, 0, 52), 3);
}

RUN_TESTS(cmocka_unit_test(random_builds_stay_inside_the_budget_and_the_allocation),
          cmocka_unit_test(a_small_client_fills_the_allocation_without_opening_every_file),
          cmocka_unit_test(steps_start_no_faster_than_the_bound),
          cmocka_unit_test(a_node_that_loses_steps_is_closed_for_ever_longer_and_then_tried_again),
          cmocka_unit_test(curves_pack_tight_memory_without_throwing_work_away),
          cmocka_unit_test(a_curve_survives_its_text),
          cmocka_unit_test(a_stopped_build_lends_its_slot_and_waits_to_get_it_back),
          cmocka_unit_test(a_stopped_build_loses_its_work_only_if_nothing_else_could_run),
          cmocka_unit_test(new_files_go_first_while_few_are_open_or_few_are_left),
          cmocka_unit_test(random_builds_finish_inside_the_budget),
          cmocka_unit_test(fifty_thousand_files_fill_256_cores),
          cmocka_unit_test(history_brings_builds_near_the_floor),
          cmocka_unit_test(a_straggler_listed_last_starts_first),
          cmocka_unit_test(a_large_file_does_not_end_a_first_build_alone),
          cmocka_unit_test(a_stream_of_light_files_does_not_starve_a_heavy_one),
          cmocka_unit_test(light_files_fill_the_cores_beside_heavy_ones),
          cmocka_unit_test(each_build_keeps_its_own_limit_inside_the_largest))

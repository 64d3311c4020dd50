// scaling TIMELINE COPIES CLIENT_THREADS CORES...
//
// Simulates a first build of COPIES times the CUDA files of a real timeline, with the real
// scheduler, on a client and a Slurm allocation of CORES. Each stage takes the CPU time that it
// took then. The network, the disks and the controller's own speed are not modelled.
#include "base/file.h"
#include "base/json.h"
#include "base/units.h"
#include "policy/window.h"
#include "sched/stage.h"
#include "simulator.h"

#include <stdlib.h>

// A step's delay, and the client's CPU time for it; cluster.py measures both.
static const double STEP_SECONDS = 0.15, CLIENT_SECONDS_PER_STEP = 0.1;
// The history sends nothing shorter, and neither does a first build, by the size of the input.
static const double LEAST_SECONDS = 0.25;
static const uint64_t MEMORY_PER_CORE = 2 * GIB;
constexpr int CORES_PER_NODE = 32;

static bool waits_for(const json_t *run, const json_t *earlier) {
    StageKind kind = stage_named(json_text_at(run, "stage")),
              before = stage_named(json_text_at(earlier, "stage"));
    bool is_same_arch = text_equal(json_text_at(run, "arch"), json_text_at(earlier, "arch"));
    if (kind == STAGE_CICC && before == STAGE_CUDAFE)
        return true;
    return before < kind && (is_same_arch || kind >= STAGE_FATBINARY);
}

// Our own work for each step is added to the file's first stage, which runs on the client.
static StagedFile read_file(const json_t *runs, bool has_nodes) {
    size_t count = MIN(json_array_size(runs), MOST_SIMULATED_STAGES);
    StagedFile file = {arena_alloc(count * sizeof(SimulatedStage)), (int)count, 0, true};
    double parse_seconds = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *run = json_array_get(runs, i);
        StageKind kind = stage_named(json_text_at(run, "stage"));
        SimulatedStage *stage = &file.stages[i];
        stage->seconds = json_number_at(run, "cpu");
        stage->peak = (uint64_t)json_number_at(run, "peak");
        stage->is_portable =
            has_nodes && kind != STAGE_PREPROCESS && stage->seconds >= LEAST_SECONDS;
        double slowest = 0;
        for (size_t j = 0; j < i; j++) {
            const json_t *earlier = json_array_get(runs, j);
            if (!waits_for(run, earlier))
                continue;
            stage->after |= (uint64_t)1 << j;
            slowest = MAX(slowest, json_number_at(earlier, "cpu"));
        }
        parse_seconds = kind == STAGE_CUDAFE ? stage->seconds : parse_seconds;
        stage->unknown_urgency = stage_unknown_urgency(kind, parse_seconds, slowest);
        file.stages[0].seconds += stage->is_portable ? CLIENT_SECONDS_PER_STEP : 0;
    }
    return file;
}

static void print_row(const json_t *records, long threads, long cores) {
    int count = (int)json_array_size(records);
    StagedFile *files = arena_alloc((size_t)count * sizeof *files);
    for (size_t i = 0; i < json_array_size(records); i++)
        files[i] = read_file(json_array_get(records, i), cores > 0);
    SimulatedCluster cluster = {{.id = 1, .memory_per_cpu = MEMORY_PER_CORE}, STEP_SECONDS};
    Allocation *allocation = &cluster.allocation;
    for (long left = cores; left > 0 && allocation->node_count < MOST_NODES; left -= CORES_PER_NODE)
        allocation->cpus[allocation->node_count++] = (uint16_t)MIN(left, CORES_PER_NODE);
    long window = window_widest(threads); // Ninja's pool, which is set at configure time
    Scenario scenario = {
        nullptr, count, (int)window, threads, (uint64_t)threads * MEMORY_PER_CORE, KNOWS_NOTHING};
    Simulation result = simulate_stages(scenario, files, cluster);
    double local = 0;
    for (const StagedFile *file = files; file < files + count; file++)
        for (int i = 0; i < file->count; i++)
            local += file->stages[i].is_portable ? 0 : file->stages[i].seconds;
    printf("%6ld %6ld %8.0f %6d | %9.0f %8.0f %10.0f %8.0f\n", threads, cores, result.seconds,
           result.steps, result.work / (double)(threads + cores), local / (double)threads,
           (double)result.steps / MOST_STEPS_PER_SECOND, result.longest_chain);
}

int main(int count, char **arguments) {
    arena_adopt_json();
    if (count < 5)
        fail(EXIT_USAGE, "usage: scaling TIMELINE COPIES CLIENT_THREADS CORES...");
    Words lines = words_split(file_text(arguments[1]), "\n");
    json_t *records = json_array();
    for (long copies = strtol(arguments[2], nullptr, 10); copies > 0; copies--) {
        for (size_t i = 0; i < lines.count; i++) {
            json_t *runs = json_object_get(json_loads(lines.items[i], 0, nullptr), "runs");
            if (json_array_size(runs) > 1)
                json_array_append(records, runs);
        }
    }
    if (!json_array_size(records))
        fail(EXIT_USAGE, "%s has no CUDA files", arguments[1]);
    printf("%zu files, simulated. After the bar, the least seconds that each limit allows.\n"
           "client  cores  seconds  steps | all cores   client  step rate    chain\n",
           json_array_size(records));
    long threads = strtol(arguments[3], nullptr, 10);
    for (int i = 4; i < count; i++)
        print_row(records, MAX(threads, 1), strtol(arguments[i], nullptr, 10));
    return EXIT_SUCCESS;
}

// cmake --build with a wide -j, so that the scheduler sees all the work that is ready.
#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "commands/command.h"
#include "history/timeline.h"
#include "host/child.h"
#include "host/events.h"
#include "policy/budget.h"
#include "policy/pools.h"
#include "report/progress.h"
#include "report/totals.h"
#include "sched/ledger.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long count_lines_with(const char *path, const char *text, const char *unless) {
    ArenaMark mark = arena_mark();
    Words lines = words_split(file_text(path), "\n");
    long count = 0;
    for (size_t i = 0; i < lines.count; i++)
        count += strstr(lines.items[i], text) && !strstr(lines.items[i], unless);
    arena_release(mark);
    return count;
}

static long count_custom_commands(const Project *project) {
    const char *edge = ": CUSTOM_COMMAND";
    long count =
        count_lines_with(path_join(project->build_dir, "build.ninja"), edge, ".util:") +
        count_lines_with(path_join(project->build_dir, "CMakeFiles/common.ninja"), edge, ".util:");
    Words targets = words_split(
        file_text(path_join(project->build_dir, "CMakeFiles/TargetDirectories.txt")), "\n");
    for (size_t i = 0; i < targets.count; i++)
        count +=
            count_lines_with(path_join(targets.items[i], "build.make"), "--blue --bold", ".util:");
    return count;
}

// Custom commands have no launcher, so only -j holds them back.
static long choose_window(const Project *project, long threads) {
    if (!strstr(file_text(project_file(project, "plan.cmake")), "RULE_LAUNCH_COMPILE"))
        return threads;
    long narrow = 2 * threads + 2;
    return count_custom_commands(project) > narrow ? narrow : launcher_window(threads);
}

static Words build_words(const Project *project, const Invocation *invocation, long window) {
    const char *cmake = project_fact(project, "cmake");
    Words words = WORDS(cmake && path_exists(cmake) ? (char *)cmake : "cmake", "--build",
                        (char *)project->build_dir, "--parallel", text_format("%ld", window));
    const char *name;
    json_t *value;
    json_object_foreach(invocation->options, name, value) {
        words_add(&words, text_format("--%s", name));
        words_add(&words, json_string_value(value));
    }
    words_add(&words, "--");
    words_add_all(&words, invocation->passed_on.items);
    return words;
}

static void pass_lines_on(Progress *progress, Bytes *output) {
    size_t taken = 0;
    for (char *end; taken < output->size &&
                    (end = memchr(output->data + taken, '\n', output->size - taken));) {
        *end = '\0';
        progress_take_line(progress, output->data + taken);
        taken = (size_t)(end + 1 - output->data);
    }
    if (taken)
        memmove(output->data, output->data + taken, output->size - taken);
    output->size -= taken;
}

static Totals last_build_totals(const Project *project) {
    Totals totals = {0};
    Words lines = timeline_last_build(project);
    for (size_t i = 0; i < lines.count; i++) {
        ArenaMark mark = arena_mark();
        const json_t *record = timeline_parse(lines.items[i]);
        if (record)
            totals_add(&totals, record);
        arena_release(mark);
    }
    return totals;
}

static void print_summary(Totals totals, double seconds, int status) {
    printf("forge-parallel: %s in %s", status ? "failed" : "finished", format_duration(seconds));
    if (totals.files)
        printf("; %zu jobs, %ld slots %.0f%% busy, floor %s; largest stage %s of %s; %zu of %zu "
               "stages reused",
               totals.files, totals.threads,
               MIN(100, 100 * totals.cpu_seconds / seconds / (double)totals.threads),
               format_duration(totals_floor(&totals)), format_size(totals.largest_peak),
               format_size(totals.memory_budget), totals.hits, totals.hits + totals.misses);
    if (totals.restarts + totals.kills)
        printf("; %zu restarted for memory", totals.restarts + totals.kills);
    putchar('\n');
}

int command_build(const Invocation *invocation) {
    Project project = project_choose(invocation_operand(invocation));
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    Progress progress = {.threads = budget_threads(&settings),
                         .on_terminal =
                             isatty(STDOUT_FILENO) && !text_equal(getenv("TERM"), "dumb"),
                         .started = clock_now(),
                         .drawn = clock_now()};
    long window = choose_window(&project, progress.threads);
    uint64_t recorded_before = timeline_size(&project);
    progress.tree = ledger_tree(project.build_dir);
    setenv("FORGE_GATHER", "1", 1);
    setenv("NINJA_STATUS", "[%f/%t] ", 1);
    if (progress.on_terminal)
        setenv("CLICOLOR_FORCE", "1", 0); // or Ninja strips the compilers' colours

    Child child = child_start((Command){.words = build_words(&project, invocation, window),
                                        .output = OUTPUT_PIPED,
                                        .may_start_daemon = true});
    for (bool ended = false; !ended;) {
        ended = child_wait(&child, 0.1);
        if (ended && child.outcome.err.size)
            bytes_append(&child.outcome.err, "\n",
                         child.outcome.err.data[child.outcome.err.size - 1] != '\n');
        pass_lines_on(&progress, &child.outcome.err);
        progress_update(&progress);
    }
    progress_erase(&progress);
    double seconds = clock_now() - progress.started;
    bool has_compiled = timeline_size(&project) != recorded_before;
    print_summary(has_compiled ? last_build_totals(&project) : (Totals){0}, seconds,
                  child.outcome.status);
    fflush(stdout);
    if (events_interruption())
        events_exit_like(child.outcome.status);
    return child.outcome.status ? EXIT_FAILURE : EXIT_SUCCESS;
}

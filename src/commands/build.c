// cmake --build with a wide -j, so that the scheduler sees all the work that is ready.
#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "commands/command.h"
#include "history/timeline.h"
#include "host/child.h"
#include "host/events.h"
#include "host/lifeline.h"
#include "host/resources.h"
#include "policy/budget.h"
#include "policy/window.h"
#include "pools/survey.h"
#include "report/summary.h"
#include "report/tool_output.h"
#include "sched/ledger.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_LINE = 1 << 20 };

typedef struct {
    const Invocation *invocation;
    Project project;
    bool is_ninja;
    Survey survey;
    Progress progress;
    long failures_left; // before queued work is called off; 0 for never
} Supervisor;

static Words cmake_build(const Supervisor *supervisor, const char *target) {
    const char *cmake = project_fact(&supervisor->project, "cmake");
    const char *config = invocation_option(supervisor->invocation, "config");
    Words words = WORDS(cmake && path_exists(cmake) ? (char *)cmake : "cmake", "--build",
                        (char *)supervisor->project.build_dir);
    if (config)
        words_add_all(&words, WORDS("--config", (char *)config).items);
    if (target)
        words_add_all(&words, WORDS("--target", (char *)target).items);
    return words;
}

static bool reports_failure(const Supervisor *supervisor, const char *line) {
    if (!supervisor->is_ninja)
        return is_failure_of_make(line);
    // A command that succeeds may print such a line too, about something else.
    const char *outputs = ninja_failure_in(line);
    return outputs && survey_ninja_makes(&supervisor->survey, outputs);
}

static void take_line(Supervisor *supervisor, ToolOutput *output, const char *line) {
    tool_output_take(output, line);
    if (supervisor->failures_left && reports_failure(supervisor, line) &&
        !--supervisor->failures_left && ledger_open()) {
        output->is_called_off = true;
        ledger_call_off();
    }
}

static void take_lines(Supervisor *supervisor, ToolOutput *output, Bytes *text, const char *noise) {
    size_t taken = 0;
    for (char *end;
         taken < text->size && (end = memchr(text->data + taken, '\n', text->size - taken));) {
        *end = '\0';
        if (!text_equal(text->data + taken, noise))
            take_line(supervisor, output, text->data + taken);
        taken = (size_t)(end + 1 - text->data);
    }
    if (text->size - taken > LONGEST_LINE) {
        tool_output_flush(output);
        progress_erase(&supervisor->progress);
        taken += fwrite(text->data + taken, 1, text->size - taken, stdout);
    }
    if (taken)
        memmove(text->data, text->data + taken, text->size - taken);
    text->size -= taken;
}

// Returns its wait status. Lines that are just `noise` are left out.
static int run_tool(Supervisor *supervisor, Words words, const char *noise) {
    ToolOutput output = {.progress = &supervisor->progress};
    Child child =
        child_start((Command){.words = words, .output = OUTPUT_PIPED, .may_start_daemon = true});
    Bytes *text = &child.outcome.err;
    for (bool ended = false; !ended;) {
        ended = child_wait(&child, 0.1);
        if (events_take_wake())
            process_continue_build_tools();
        if (ended && text->size)
            bytes_append(text, "\n", text->data[text->size - 1] != '\n');
        take_lines(supervisor, &output, text, noise);
        progress_update(&supervisor->progress);
    }
    tool_output_flush(&output);
    progress_erase(&supervisor->progress);
    return child.outcome.status;
}

// Returns the -j that suits the tree as it stands.
static long choose_window(Supervisor *supervisor, LoadStyle style) {
    const Invocation *invocation = supervisor->invocation;
    const Project *project = &supervisor->project;
    Settings settings = settings_load(project, style);
    long threads = supervisor->progress.threads = budget_threads(&settings);
    if (budget_is_held_above())
        return 1;
    bool names_targets = invocation_option(invocation, "target") != NULL;
    for (size_t i = 0; i < invocation->passed_on.count; i++)
        names_targets |= *invocation->passed_on.items[i] != '-';
    supervisor->survey = supervisor->is_ninja
                             ? survey_ninja(project, invocation_option(invocation, "config"))
                             : survey_make(project, names_targets);
    if (!ledger_open() || !supervisor->survey.has_launchers)
        return threads;
    if (supervisor->survey.unheld > window_ordinary(threads))
        return window_ordinary(threads);
    return window_within(threads, (WindowRoom){host_open_file_limit(), host_process_room(),
                                               budget_memory(&settings)});
}

static bool is_wide(const Supervisor *supervisor, long window) {
    return window > window_ordinary(supervisor->progress.threads);
}

// CMake rewrites this file each time it generates.
static Hash generation(const Project *project) {
    Hash hash = {0};
    hash_file_identity(&hash, "cache",
                       path_join(project->build_dir, "CMakeFiles/cmake.check_cache"));
    return hash;
}

static int run_build(Supervisor *supervisor) {
    const Invocation *invocation = supervisor->invocation;
    long window = choose_window(supervisor, LOAD_WITH_WARNINGS);
    // Left to the build itself, a new configure could add anything to a window that is already
    // open.
    if (is_wide(supervisor, window) && supervisor->survey.regeneration) {
        Hash before = generation(&supervisor->project);
        int status = run_tool(supervisor, cmake_build(supervisor, supervisor->survey.regeneration),
                              "ninja: no work to do.");
        if (status)
            return status;
        if (!hash_equal(before, generation(&supervisor->project))) {
            supervisor->project = project_open(supervisor->project.build_dir);
            window = choose_window(supervisor, LOAD_QUIETLY);
        }
    }
    bool wide = is_wide(supervisor, window);
    // Under make, the lines of a sub-build that is allowed to fail look just like ours.
    if (wide || supervisor->is_ninja)
        supervisor->failures_left =
            window_failures_allowed(supervisor->is_ninja, invocation->passed_on);
    window_announce((Window){wide, wide && !supervisor->is_ninja, supervisor->failures_left == 1});
    Words words = cmake_build(supervisor, invocation_option(invocation, "target"));
    words_add_all(&words, WORDS("--parallel", text_format("%ld", window), "--").items);
    words_add_all(&words, invocation->passed_on.items);
    return run_tool(supervisor, words, NULL);
}

int command_build(const Invocation *invocation) {
    Project project = project_choose(invocation_operand(invocation));
    uint64_t recorded_before = timeline_size(&project);
    const char *generator = project_fact(&project, "generator");
    Supervisor supervisor = {
        .invocation = invocation,
        .project = project,
        .is_ninja = generator && strstr(generator, "Ninja"),
        .progress = {.tree = ledger_tree(project.build_dir),
                     .on_terminal = isatty(STDOUT_FILENO) && !text_equal(getenv("TERM"), "dumb"),
                     .started = clock_now(),
                     .drawn = clock_now()}};
    lifeline_supervise();
    folder_sweep_temporaries();
    // make runs each folder's commands in that folder.
    if (getenv("FORGE_STATE_DIR"))
        setenv("FORGE_STATE_DIR", path_absolute(ledger_folder(), NULL), 1);
    setenv("NINJA_STATUS", "[%f/%t] ", 1);
    if (supervisor.progress.on_terminal)
        setenv("CLICOLOR_FORCE", "1", 0); // or Ninja strips the compilers' colours

    int status = run_build(&supervisor);
    double seconds = clock_now() - supervisor.progress.started;
    bool has_compiled = timeline_size(&project) != recorded_before;
    summary_print(has_compiled ? timeline_last_build(&project) : (Words){0}, seconds, status != 0);
    fflush(stdout);
    if (events_interruption())
        events_exit_like(status);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

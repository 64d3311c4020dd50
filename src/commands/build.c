// cmake --build with a wide -j, so that the scheduler sees all the work that is ready.
#include "base/path.h"
#include "commands/command.h"
#include "commands/supervise.h"
#include "host/events.h"
#include "nvcc/compilers.h"
#include "policy/budget.h"
#include "policy/window.h"
#include "sched/ledger.h"

#include <stdlib.h>

typedef struct {
    const Invocation *invocation;
    Project project;
    bool is_dynamic;
    Survey survey;
    Supervisor supervisor;
} TreeBuild;

static Words cmake_build(const TreeBuild *build, const char *target) {
    const char *cmake = project_fact(&build->project, "cmake");
    const char *config = invocation_option(build->invocation, "config");
    Words words = WORDS(cmake && path_exists(cmake) ? (char *)cmake : "cmake", "--build",
                        (char *)build->project.build_dir);
    if (config)
        words_add_all(&words, WORDS("--config", (char *)config).items);
    if (target)
        words_add_all(&words, WORDS("--target", (char *)target).items);
    return words;
}

// Returns the -j that suits the tree as it stands.
static long choose_window(TreeBuild *build, LoadStyle style) {
    const Invocation *invocation = build->invocation;
    const Project *project = &build->project;
    Settings settings = settings_load(project, style);
    long threads = build->supervisor.progress.threads = budget_threads(&settings);
    build->is_dynamic = settings.mode == MODE_DYNAMIC;
    if (budget_is_held_above())
        return 1;
    bool names_targets = invocation_option(invocation, "target") != NULL;
    for (size_t i = 0; i < invocation->passed_on.count; i++)
        names_targets |= *invocation->passed_on.items[i] != '-';
    build->survey = build->supervisor.is_ninja
                        ? survey_ninja(project, invocation_option(invocation, "config"))
                        : survey_make(project, names_targets);
    if (!ledger_open() || !build->survey.has_launchers)
        return threads;
    if (build->survey.unheld > window_ordinary(threads))
        return window_ordinary(threads);
    return supervisor_wide_window(&settings);
}

static bool is_wide(const TreeBuild *build, long window) {
    return window > window_ordinary(build->supervisor.progress.threads);
}

// CMake rewrites this file each time it generates.
static Hash generation(const Project *project) {
    Hash hash = {0};
    hash_file_identity(&hash, "cache",
                       path_join(project->build_dir, "CMakeFiles/cmake.check_cache"));
    return hash;
}

static int run_build(TreeBuild *build) {
    const Invocation *invocation = build->invocation;
    long window = choose_window(build, LOAD_WITH_WARNINGS);
    // Left to the build itself, a new configure could add anything to a window that is already
    // open.
    if (is_wide(build, window) && build->survey.regeneration) {
        Hash before = generation(&build->project);
        int status =
            supervisor_run(&build->supervisor, cmake_build(build, build->survey.regeneration),
                           "ninja: no work to do.");
        if (status)
            return status;
        if (!hash_equal(before, generation(&build->project))) {
            build->project = project_open(build->project.build_dir);
            window = choose_window(build, LOAD_QUIETLY);
        }
    }
    bool wide = is_wide(build, window);
    // Custom commands, FindCUDA's among them, may call nvcc.
    if (build->survey.unheld && build->is_dynamic)
        supervisor_intercept(&build->project, NVCC_NAMES);
    // Under make, the lines of a sub-build that is allowed to fail look just like ours.
    if (wide || build->supervisor.is_ninja)
        build->supervisor.failures_left =
            window_failures_allowed(build->supervisor.is_ninja, invocation->passed_on);
    window_announce(
        (Window){wide, wide && !build->supervisor.is_ninja, build->supervisor.failures_left == 1});
    Words words = cmake_build(build, invocation_option(invocation, "target"));
    words_add_all(&words, WORDS("--parallel", text_format("%ld", window), "--").items);
    words_add_all(&words, invocation->passed_on.items);
    return supervisor_run(&build->supervisor, words, NULL);
}

int command_build(const Invocation *invocation) {
    Project project = project_choose(invocation_operand(invocation));
    const char *generator = project_fact(&project, "generator");
    TreeBuild build = {invocation, project, .supervisor = supervisor_start(&project)};
    build.supervisor.is_ninja = generator && strstr(generator, "Ninja");
    build.supervisor.survey = &build.survey;
    setenv("NINJA_STATUS", "[%f/%t] ", 1);
    if (build.supervisor.progress.on_terminal)
        setenv("CLICOLOR_FORCE", "1", 0); // or Ninja strips the compilers' colours

    int status = run_build(&build);
    supervisor_summarise(&build.supervisor, &project, status);
    if (events_interruption())
        events_exit_like(status);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

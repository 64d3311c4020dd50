// cmake --build with a wide -j, so that the scheduler sees all the work that is ready.
#include "base/path.h"
#include "commands/build_request.h"
#include "commands/supervise.h"
#include "config/warnings.h"
#include "host/child.h"
#include "host/events.h"
#include "nvcc/compilers.h"
#include "policy/budget.h"
#include "policy/window.h"
#include "sched/ledger.h"

#include <stdlib.h>

typedef struct {
    BuildRequest request;
    Project project;
    bool is_dynamic;
    Survey survey;
    Supervisor supervisor;
} TreeBuild;

static Words cmake_build(const TreeBuild *build, Words targets) {
    const char *cmake = project_fact(&build->project, "cmake");
    Words words = WORDS(cmake && path_exists(cmake) ? (char *)cmake : "cmake", "--build",
                        (char *)build->project.build_dir);
    if (build->request.config)
        words_add_all(&words, WORDS("--config", (char *)build->request.config).items);
    for (size_t i = 0; i < targets.count; i++)
        words_add_all(&words, WORDS("--target", targets.items[i]).items);
    return words;
}

// Returns the -j that suits the tree as it stands. The user's own -j is the thread budget, and the
// most commands that may run outside the ledger.
static long choose_window(TreeBuild *build, LoadStyle style) {
    const BuildRequest *request = &build->request;
    const Project *project = &build->project;
    Settings settings = settings_load(project, style);
    if (request->jobs)
        settings.threads = request->jobs;
    long threads = build->supervisor.progress.threads = budget_threads(&settings);
    build->is_dynamic = settings.mode == MODE_DYNAMIC;
    if (budget_is_held_above())
        return 1;
    bool names_targets = request->targets.count > 0;
    for (size_t i = 0; i < request->tool_options.count; i++)
        names_targets |= *request->tool_options.items[i] != '-';
    build->survey = build->supervisor.is_ninja ? survey_ninja(project, request->config)
                                               : survey_make(project, names_targets);
    if (!ledger_open() || !build->survey.has_launchers || request->jobs == 1)
        return threads;
    long ordinary = request->jobs ? request->jobs : window_ordinary(threads);
    return build->survey.unheld > ordinary ? ordinary : supervisor_wide_window(&settings);
}

static bool is_wide(const TreeBuild *build, long window) {
    return window > window_ordinary(build->supervisor.progress.threads);
}

// CMake rewrites this file each time it generates.
static Hash generation(const Project *project) {
    Hash hash = {};
    hash_file_identity(&hash, "cache",
                       path_join(project->build_dir, "CMakeFiles/cmake.check_cache"));
    return hash;
}

static int run_build(TreeBuild *build) {
    const BuildRequest *request = &build->request;
    long window = choose_window(build, LOAD_WITH_WARNINGS);
    // Left to the build itself, a new configure could add anything to a window that is already
    // open, and would keep this run's -j in the pools.
    if ((is_wide(build, window) || request->jobs) && build->survey.regeneration) {
        Hash before = generation(&build->project);
        int status = supervisor_run(&build->supervisor,
                                    cmake_build(build, WORDS((char *)build->survey.regeneration)),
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
            window_failures_allowed(build->supervisor.is_ninja, request->tool_options);
    window_announce(
        (Window){wide, wide && !build->supervisor.is_ninja, build->supervisor.failures_left == 1});
    if (request->jobs)
        setenv("FORGE_THREADS", text_format("%ld", request->jobs), 1);
    Words words = cmake_build(build, request->targets);
    if (request->is_verbose)
        words_add(&words, "--verbose");
    if (request->cleans_first)
        words_add(&words, "--clean-first");
    words_add_all(&words, WORDS("--parallel", text_format("%ld", window), "--").items);
    words_add_all(&words, request->tool_options.items);
    build->supervisor.progress.is_verbose = request->is_verbose || getenv("VERBOSE") ||
                                            words_have(request->tool_options, "-v") ||
                                            words_have(request->tool_options, "--verbose");
    return supervisor_run(&build->supervisor, words, nullptr);
}

int command_build(const Invocation *invocation) {
    if (invocation_option(invocation, "list-presets"))
        exec_untouched(WORDS("cmake", "--build", "--list-presets"));
    BuildRequest request = build_request_read(invocation);
    warn_of_threads(request.jobs, "-j");
    Project project = project_choose(request.folder);
    if (!project.build_dir)
        fail(EXIT_USAGE, "no build tree here: name one that CMake has configured with "
                         "ForgeParallel, or use forge-parallel run -- COMMAND");
    const char *generator = project_fact(&project, "generator");
    TreeBuild build = {request, project, .supervisor = supervisor_start(&project)};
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

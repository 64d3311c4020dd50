// Any build, with its compilers behind us.
#include "commands/command.h"
#include "commands/supervise.h"
#include "config/bare_project.h"
#include "host/events.h"
#include "nvcc/compilers.h"
#include "policy/budget.h"

#include <stdlib.h>
#include <unistd.h>

static Project project_here() {
    Project around = project_around();
    const char *record = around.build_dir ? around.build_dir : bare_project_make(around.source_dir);
    if (!record)
        fail_errno("make", "a folder for this build's records, in ~/.cache or here");
    return project_open(record);
}

// A setup.py that finds MAX_JOBS set makes no guess of its own. One that sets it all the same must
// not change the budget, which is why that is stated outright.
static void announce_budget(long threads) {
    const char *count = text_format("%ld", threads);
    setenv("FORGE_THREADS", count, 1);
    setenv("MAX_JOBS", count, 1);
    setenv("CMAKE_BUILD_PARALLEL_LEVEL", count, 1);
}

int command_run(const Invocation *invocation) {
    Words command = words_from(invocation->passed_on.items);
    if (!command.count)
        fail(EXIT_USAGE, "run needs a command, as in: forge-parallel run -- pip install .");
    Project project = project_here();
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    Supervisor supervisor = supervisor_start(&project);
    supervisor.progress.threads = budget_threads(&settings);
    announce_budget(supervisor.progress.threads);
    supervisor_intercept(&project, COMPILER_NAMES NINJA_NAMES);

    // Only where both streams go to one terminal may they be merged, to draw between their lines.
    supervisor.progress.on_terminal &= isatty(STDERR_FILENO);
    int status = supervisor.progress.on_terminal ? supervisor_run(&supervisor, command, nullptr)
                                                 : supervisor_run_aside(&supervisor, command);
    supervisor_summarise(&supervisor, &project, status);
    events_exit_like(status);
}

#include "base/file.h"
#include "base/path.h"
#include "commands/command.h"
#include "compdb/database.h"
#include "host/child.h"
#include "policy/budget.h"
#include "sched/ledger.h"

#include <stdlib.h>
#include <unistd.h>

// The database need not come from a tree that uses the module.
int command_compdb(const Invocation *invocation) {
    const char *folder = path_absolute(invocation_operand(invocation), nullptr);
    Project project = project_exists(folder) ? project_open(folder)
                                             : (Project){folder, folder, folder, folder, {}};
    puts(database_convert(&project, invocation_option(invocation, "nvcc") ? FOR_NVCC : FOR_CLANG));
    return EXIT_SUCCESS;
}

// The build's own step. It must not fail the build, as it would over an options file that is
// generated later, or over a project that compiles nothing and so has no database.
int command_refresh(const Invocation *invocation) {
    Project project = project_open(invocation_operand(invocation));
    const char *database = project_file(&project, "compile_commands.json");
    if (!path_exists(path_join(project.build_dir, "compile_commands.json"))) {
        if (!file_write(database, bytes_view("[]\n")))
            fail_errno("write", database);
        return EXIT_SUCCESS;
    }
    Settings settings = settings_load(&project, LOAD_QUIETLY);
    int ticket = budget_hold_slots(&project, &settings, 1); // asking nvcc runs the host compiler
    Outcome outcome =
        child_run((Command){.words = WORDS(path_self(), "compdb", (char *)project.build_dir)});
    ledger_release(ticket, 0);
    file_send(STDERR_FILENO, outcome.err);
    return EXIT_SUCCESS;
}

#include "launch/launch.h"

#include "base/path.h"
#include "cache/statistics.h"
#include "config/bare_project.h"
#include "config/load.h"
#include "config/warnings.h"
#include "host/events.h"
#include "job/admit.h"
#include "job/job_log.h"
#include "job/record.h"
#include "launch/ccache.h"
#include "launch/compile.h"
#include "launch/database_step.h"
#include "launch/debug_limit.h"
#include "nvcc/compilers.h"
#include "policy/budget.h"

#include <stdlib.h>
#include <unistd.h>

// A launcher written for the shell may start with NAME=value.
static Words read_command(char **command) {
    for (; *command; command++) {
        size_t name = strcspn(*command, "=/-");
        if (!name || (*command)[name] != '=')
            break;
        putenv(*command);
    }
    if (!*command)
        fail(EXIT_USAGE, "the launcher was given no command");
    // The build tool's shell would have run these itself. CMake uses ":" for a missing ranlib.
    if (TEXT_IS_ANY(*command, ":", ".", "command", "eval", "exec", "exit", "export", "set")) {
        Words shell = WORDS("/bin/sh", "-c", "\"$@\"", "sh");
        words_add_all(&shell, command);
        return shell;
    }
    // A limit-debug step is done here rather than in a process of its own, which would hide nvcc
    // from us.
    Words words = {};
    for (; *command && !text_equal(command[1], "limit-debug"); command++)
        words_add(&words, *command);
    if (*command)
        words_add_all(&words, limit_debug_info(command + 2).items);
    // A project may name the prefix as its launcher too, and one of us is enough.
    const char *launcher = words.count > 1 && is_named_compiler(words.items[1])
                               ? path_find_program(words.items[0], getenv("PATH"))
                               : nullptr;
    if (launcher && is_helper(launcher))
        return words_from(words.items + 1);
    return words;
}

// Where the compiler is, after any other launchers; or the word count.
static size_t find_compiler(const Project *project, Words command) {
    Words compilers = {};
    words_add(&compilers, project_fact(project, "C"));
    words_add(&compilers, project_fact(project, "CXX"));
    words_add(&compilers, project_fact(project, "CUDA"));
    size_t index = 0;
    while (index < command.count && !words_have(compilers, command.items[index]) &&
           !is_named_compiler(command.items[index]))
        index++;
    return index;
}

JobContext launch_context(const LaunchRequest *request) {
    JobContext context = {.project = project_open(request->build_dir)};
    context.settings = settings_load(&context.project, LOAD_QUIETLY);
    if (project_is_bare(&context.project))
        bare_project_focus(&context.project, request->source);
    return context;
}

void launch_job(JobContext context, const LaunchRequest *request, Words command) {
    bool behind_ccache = request->outer_launcher != 0;
    database_step_if_due(&context.project);
    if (!behind_ccache)
        warn_once_in_build(&context.project);
    const char *nvcc = project_fact(&context.project, "nvcc");
    size_t compiler = find_compiler(&context.project, command);
    bool is_nvcc = compiler < command.count && (text_equal(command.items[compiler], nvcc) ||
                                                is_named_nvcc(command.items[compiler]));
    if (behind_ccache && compiler == command.count && *command.items[0] == '/') {
        // ccache has looked up the real compiler, if it was standing in for one.
        compiler = 0;
        is_nvcc = nvcc && text_equal(path_name(command.items[0]), path_name(nvcc));
    }
    if (request->source && !behind_ccache && !request->obstacle)
        ccache_run_if_in_front(&context, request, command, compiler);

    budget_mark_held();
    events_start();
    Launch launch = {*request, command, compiler, is_nvcc};
    bool only_preprocesses = request->only_preprocesses;
    Outcome outcome = compile_run(&context, launch);
    admit_exit_if_called_off(context.job, &outcome, request->object);
    outcome_print(&outcome);
    if (!events_interruption()) {
        job_record(&context, outcome.status, !only_preprocesses && context.job->run_count > 0);
        statistics_add_job(&context);
        if (!only_preprocesses) // and past ccache, which would store the lines with the object
            job_log(&context, command, outcome.status, request->outer_launcher);
    } else if (request->source && context.job->runs[0].started > 0) {
        unlink(request->object);
    }
    events_exit_like(outcome.status);
}

// As CMake's rules give them: the word after -o, and the one before that or else the last.
static void find_files(LaunchRequest *request, Words command) {
    for (size_t i = 1; i + 1 < command.count; i++) {
        if (!text_equal(command.items[i], "-o"))
            continue;
        request->object = command.items[i + 1];
        if (request->source)
            request->source = command.items[i + 2 == command.count ? i - 1 : command.count - 1];
    }
}

// CMake looks for C++ modules with the same launcher, source and object as it compiles with.
static bool scans_for_modules(Words command) {
    return words_have(command, "-format=p1689") ||
           (words_have(command, "-fdeps-format=p1689r5") && !words_have(command, "-c"));
}

[[noreturn]] static void launch(LaunchRequest request, char **command) {
    Words words = read_command(command);
    if (budget_is_marked_held())
        exec_untouched(words);
    if (text_equal(request.object, "-"))
        find_files(&request, words);
    request.only_preprocesses = scans_for_modules(words);
    launch_job(launch_context(&request), &request, words);
}

void launch_compile(char **arguments) {
    if (words_from(arguments).count < 4)
        fail(EXIT_USAGE, "usage: launch BUILD_DIR SOURCE OBJECT COMMAND...");
    launch((LaunchRequest){arguments[0], arguments[1], arguments[2], .outer_launcher = 0},
           arguments + 3);
}

void launch_link(char **arguments) {
    if (words_from(arguments).count < 3)
        fail(EXIT_USAGE, "usage: launch-link BUILD_DIR OUTPUT COMMAND...");
    launch((LaunchRequest){arguments[0], nullptr, arguments[1], .outer_launcher = 0},
           arguments + 2);
}

void launch_if_behind_ccache(char **arguments) {
    LaunchRequest request;
    Words command;
    if (ccache_resume(arguments, &request, &command))
        launch_job(launch_context(&request), &request, command);
}

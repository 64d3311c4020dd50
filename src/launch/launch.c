#include "launch/launch.h"

#include "base/path.h"
#include "base/units.h"
#include "cache/statistics.h"
#include "config/load.h"
#include "host/events.h"
#include "job/admit.h"
#include "job/job_log.h"
#include "job/record.h"
#include "launch/by_products.h"
#include "launch/ccache.h"
#include "launch/database_step.h"
#include "launch/debug_limit.h"
#include "launch/driver.h"
#include "nvcc/call.h"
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
    // A limit-debug step is done here rather than in a process of its own, which would hide nvcc
    // from us.
    Words words = {0};
    for (; *command && !text_equal(command[1], "limit-debug"); command++)
        words_add(&words, *command);
    if (*command)
        words_add_all(&words, limit_debug_info(command + 2).items);
    return words;
}

// Where the compiler is, after any other launchers; or the word count.
static size_t find_compiler(const Project *project, Words command) {
    Words compilers = {0};
    words_add(&compilers, project_fact(project, "C"));
    words_add(&compilers, project_fact(project, "CXX"));
    words_add(&compilers, project_fact(project, "CUDA"));
    size_t index = 0;
    while (index < command.count && !words_have(compilers, command.items[index]))
        index++;
    return index;
}

static Words flags_of(Words command, const NvccOptions *options) {
    Words flags = options->count ? (Words){0} : command;
    for (size_t i = 0; i < options->count; i++)
        if (!option_has_role(&options->items[i], FLAG_THREADS))
            option_add_to(&flags, &options->items[i]);
    return flags;
}

// An nvcc whose stages we cannot see holds a slot for each thread that the project asked for. If
// that is over the budget, the flag goes: a number of ours would spoil another cache's keys.
static void fit_threads(Work *work, size_t nvcc, const NvccOptions *options, long budget) {
    const NvccOption *asked = nvcc_find(options, FLAG_THREADS);
    if (!asked)
        return;
    long threads = strtol(asked->value, NULL, 10), width = nvcc_call_width(options);
    work->slots = (int)(threads > 0 ? MIN(threads, width) : width);
    if (work->slots <= budget || !nvcc_call_can_remove(options, FLAG_THREADS))
        return;
    work->slots = 1;
    work->command.words.count = nvcc + 1;
    words_add_all(&work->command.words, nvcc_call_without(options, 1U << FLAG_THREADS).items);
}

static _Noreturn void run_job(const LaunchRequest *request, Words command) {
    bool behind_ccache = request->outer_launcher != 0;
    if (!ledger_open())
        admit_run_without_ledger(request->build_dir, command);
    JobContext context = {.project = project_open(request->build_dir)};
    context.settings = settings_load(&context.project, LOAD_QUIETLY);
    database_step_if_due(&context.project);
    const char *nvcc = project_fact(&context.project, "nvcc");
    size_t compiler = find_compiler(&context.project, command);
    bool is_nvcc = text_equal(command.items[compiler], nvcc);
    if (behind_ccache && compiler == command.count && *command.items[0] == '/') {
        // ccache has looked up the real compiler, if it was standing in for one.
        compiler = 0;
        is_nvcc = nvcc && text_equal(path_name(command.items[0]), path_name(nvcc));
    }
    if (request->source && !behind_ccache)
        ccache_run_if_in_front(request, command, compiler);

    budget_mark_held();
    events_start();
    NvccOptions options =
        is_nvcc ? nvcc_call_options(command.items + compiler + 1) : (NvccOptions){0};
    job_begin(&context, request->source, request->object, flags_of(command, &options));
    bool only_preprocesses = behind_ccache && words_have(command, "-E");
    Outcome outcome;
    if (!is_nvcc || compiler > 0 || !request->source ||
        !driver_run(&context, command.items[0], &options, &outcome)) {
        Work work = {.kind = !request->source    ? STAGE_LINK
                             : only_preprocesses ? STAGE_PREPROCESS
                                                 : STAGE_COMPILE,
                     .arch = "",
                     .command = {.words = command,
                                 .output = output_style_of_this_process(),
                                 .may_start_daemon = compiler > 0},
                     .is_unrepeatable = !request->source && !words_have(command, "-o")};
        fit_threads(&work, compiler, &options, context.job->budget.threads);
        outcome = admit_and_run(&context, work).outcome;
        if (work.kind == STAGE_COMPILE)
            keep_by_products(&context, &work, !outcome.status);
    }
    admit_exit_if_called_off(context.job, &outcome, request->object);
    outcome_print(&outcome);
    if (!events_interruption()) {
        job_record(&context, outcome.status, !only_preprocesses);
        statistics_add_job(&context);
        if (!only_preprocesses) // and past ccache, which would store the lines with the object
            job_log(&context, command, outcome.status, request->outer_launcher);
    } else if (request->source && context.job->runs[0].started > 0) {
        unlink(request->object);
    }
    events_exit_like(outcome.status);
}

static _Noreturn void launch(LaunchRequest request, char **command) {
    Words words = read_command(command);
    if (budget_is_held_above())
        exec_untouched(words);
    run_job(&request, words);
}

void launch_compile(char **arguments) {
    if (words_from(arguments).count < 4)
        fail(EXIT_USAGE, "usage: launch BUILD_DIR SOURCE OBJECT COMMAND...");
    launch((LaunchRequest){arguments[0], arguments[1], arguments[2], 0}, arguments + 3);
}

void launch_link(char **arguments) {
    if (words_from(arguments).count < 3)
        fail(EXIT_USAGE, "usage: launch-link BUILD_DIR OUTPUT COMMAND...");
    launch((LaunchRequest){arguments[0], NULL, arguments[1], 0}, arguments + 2);
}

void launch_if_behind_ccache(char **arguments) {
    LaunchRequest request;
    Words command;
    if (ccache_resume(arguments, &request, &command))
        run_job(&request, command);
}

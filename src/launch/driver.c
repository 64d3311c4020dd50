#include "launch/driver.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "config/rules.h"
#include "host/events.h"
#include "job/admit.h"
#include "job/failure.h"
#include "launch/by_products.h"
#include "nvcc/call.h"
#include "nvcc/cubin.h"
#include "nvcc/toolkit.h"
#include "policy/threads.h"
#include "sched/jobserver.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

const char JOB_VARIABLE[] = "FORGE_JOB";
const char REAL_TOOLS[] = ".tools", FAILURE_OUTPUT[] = ".failure";

// What nvcc --threads exits with, whichever way a stage failed.
enum { THREADED_FAILURE = 255 };

static bool place_stand_ins(const Job *job, const Toolkit *toolkit) {
    const char *const tools[] = {"cicc", "ptxas", "cudafe++", "fatbinary", toolkit->host_compiler};
    const char *self = path_self();
    Bytes real_tools = {0};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        const char *real = toolkit_tool(toolkit, tools[i]);
        if (!real || symlink(self, path_join(job->folder, path_name(tools[i]))) != 0)
            return false;
        bytes_format(&real_tools, "%s\n", real);
    }
    return file_append(path_join(job->folder, REAL_TOOLS), real_tools);
}

static void enter_environment(const Job *job, const Toolkit *toolkit) {
    for (size_t i = 0; i < toolkit->variables.count; i++)
        putenv(toolkit->variables.items[i]);
    const char *search_path = getenv("PATH");
    setenv("PATH", text_format("%s:%s", job->folder, search_path ? search_path : ""), 1);
    setenv("CICC_PATH", job->folder, 1);
    setenv("TMPDIR", job->folder, 1);
    setenv(JOB_VARIABLE, job->folder, 1);
}

// For -arch=native, nvcc puts its own folder first on the PATH, ahead of the stand-ins. Called
// through a link, it takes the job's folder for its own. NULL if a script is in the way of that.
static const char *name_to_call(const Job *job, const char *nvcc, const NvccOptions *options,
                                const Toolkit *toolkit) {
    if (!words_have(nvcc_architectures(options), "native"))
        return nvcc;
    const char *program = toolkit_bare_nvcc(toolkit, nvcc), *link = path_join(job->folder, "nvcc");
    return program && symlink(program, link) == 0 ? link : NULL;
}

static Words driver_words(const JobContext *context, const char *nvcc, const NvccOptions *options,
                          const Toolkit *toolkit) {
    const Job *job = context->job;
    bool sets_threads = nvcc_call_can_remove(options, FLAG_THREADS);
    unsigned replaced = 1U << FLAG_HOST_COMPILER | (sets_threads ? 1U << FLAG_THREADS : 0);
    long threads = threads_for_file(rule_for(&context->settings.rules, job->source),
                                    job->architectures, job->budget.threads);
    Words words = WORDS((char *)nvcc, "-noprof", "-ccbin",
                        path_join(job->folder, path_name(toolkit->host_compiler)));
    if (sets_threads && threads)
        words_add(&words, text_format("--threads=%ld", threads));
    words_add_all(&words, nvcc_call_without(options, replaced).items);
    return words;
}

static Request driver_request(const Job *job) {
    Request request = admit_request(job, STAGE_PREPROCESS, "");
    request.ticket.is_driver = true;
    request.ticket.reserved = MAX(history_peak(&job->history), job->rule_memory);
    request.label.kind = STAGE_CICC;
    request.label.work = history_work(&job->history);
    return request;
}

// Gives back what killed stand-ins held, and says whether there were any.
static bool clear_up_runs(Job *job, int first) {
    bool any_unfinished = false;
    for (Run *run = job->runs + MIN(first, MOST_RUNS); run < job_runs_end(job); run++) {
        jobserver_give_back(&run->token);
        any_unfinished |= run->result == RUN_UNFINISHED;
    }
    return any_unfinished;
}

// A stand-in retries its own stage. This is for when nvcc, or a stand-in itself, was killed.
static Outcome run_with_retries(Job *job, Command command) {
    for (int attempts = 1;; attempts++) {
        int first_run = job->run_count;
        Outcome outcome = admit_run_driver(job, command);
        bool lost_a_stage = clear_up_runs(job, first_run);
        bool killed = was_killed(outcome.status) || outcome.status == W_EXITCODE(SIGKILL, 0) ||
                      (outcome.status && lost_a_stage);
        if (!killed || job->failure || job->is_called_off || events_interruption() ||
            attempts == MOST_ATTEMPTS)
            return outcome;
        note("nvcc was killed while compiling %s; trying again", job->source);
    }
}

// Makes a failure read as it would without --threads: one message, and the stage's own status.
static void restore_failure(const Job *job, Outcome *outcome) {
    Bytes messages;
    if (file_read(path_join(job->folder, FAILURE_OUTPUT), &messages) && outcome->err.size)
        bytes_append(&outcome->err, messages.data, messages.size);
    else if (messages.size)
        outcome->err = messages; // which may be too large to copy lightly
    int failure = job->failure;
    if (outcome->status == W_EXITCODE(THREADED_FAILURE, 0) && failure && WIFEXITED(failure))
        outcome->status = failure;
}

// The name to call nvcc by, or NULL if its stages would be out of our sight.
static const char *prepare(JobContext *context, const char *nvcc, const NvccOptions *options,
                           Toolkit *toolkit) {
    Job *unshared = context->job;
    if (!toolkit_describe(nvcc, options, project_file(&context->project, "toolkits"), toolkit) ||
        !job_share(context))
        return NULL;
    Job *job = context->job;
    job->keeps_intermediates = nvcc_find(options, FLAG_KEEP) != NULL;
    job->has_full_debug_info = nvcc_find(options, FLAG_DEVICE_DEBUG) != NULL;
    job->architectures = nvcc_call_width(options);
    job->adds_random_seed = toolkit->has_random_seed;
    const char *name = name_to_call(job, nvcc, options, toolkit);
    if (name && place_stand_ins(job, toolkit))
        return name;
    folder_remove(job->folder);
    context->job = unshared;
    return NULL;
}

bool driver_run(JobContext *context, const char *nvcc, const NvccOptions *options,
                Outcome *outcome) {
    if (options->unreadable_file || nvcc_find(options, FLAG_HANDS_OFF) ||
        !nvcc_call_can_remove(options, FLAG_HOST_COMPILER))
        return false;
    Request request = driver_request(context->job);
    Grant grant;
    Toolkit toolkit;
    context->job->driver_ticket = admit_acquire(context->job, &request, &grant);
    const char *name = grant.was_granted ? prepare(context, nvcc, options, &toolkit) : NULL;
    Job *job = context->job;
    if (name) {
        Command command = {.words = driver_words(context, name, options, &toolkit),
                           .output = output_style_of_this_process(),
                           .may_start_daemon = context->settings.stage_launcher != NULL};
        enter_environment(job, &toolkit);
        *outcome = run_with_retries(job, command);
        restore_failure(job, outcome);
        explain_full_disk(outcome);
        context->kernels = kernels_largest(file_text(path_join(job->folder, KERNEL_SIZES)));
    }
    admit_release(job->driver_ticket, name && outcome->status && !job->is_called_off, 0);
    job->driver_ticket = NO_DRIVER;
    if (name)
        folder_remove(job->folder);
    return name != NULL;
}

#include "launch/driver.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "cache/host_stage.h"
#include "config/rules.h"
#include "host/events.h"
#include "job/admit.h"
#include "job/failure.h"
#include "launch/ahead.h"
#include "launch/by_products.h"
#include "nvcc/call.h"
#include "nvcc/cubin.h"
#include "nvcc/toolkit.h"
#include "nvcc/wrapper.h"
#include "policy/threads.h"
#include "preload/events.h"
#include "sched/jobserver.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

const char REAL_TOOLS[] = ".tools", FAILURE_OUTPUT[] = ".failure";

// What nvcc --threads exits with, whichever way a stage failed.
constexpr int THREADED_FAILURE = 255;

static bool place_stand_ins(const Job *job, const Toolkit *toolkit) {
    const char *const tools[] = {"cicc", "ptxas", "cudafe++", "fatbinary", toolkit->host_compiler};
    const char *self = path_self();
    Bytes real_tools = {};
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
// through a link, it takes the job's folder for its own.
static const char *name_to_call(const Job *job, const char *nvcc, const NvccOptions *options) {
    const char *link = path_join(job->folder, "nvcc");
    return words_have(nvcc_architectures(options), "native") &&
                   symlink(path_absolute(nvcc, nullptr), link) == 0
               ? link
               : nvcc;
}

static Words driver_words(const JobContext *context, const char *nvcc, const NvccOptions *options,
                          const Toolkit *toolkit) {
    const Job *job = context->job;
    NvccOptions rest = nvcc_call_without(options, 1U << FLAG_HOST_COMPILER | 1U << FLAG_THREADS);
    long threads =
        threads_for_file(rule_for(&context->settings.rules, job->source), job->architectures,
                         job->budget.threads + allocation_slots(&job->allocation));
    Words words = WORDS((char *)name_to_call(job, nvcc, options), "-noprof", "-ccbin",
                        path_join(job->folder, path_name(toolkit->host_compiler)));
    if (threads)
        words_add(&words, text_format("--threads=%ld", threads));
    words_add_all(&words, nvcc_call_write(&rest, job->folder).items);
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
    for (int i = first; i < MIN(job->run_count, MOST_RUNS); i++) {
        jobserver_give_back(&job->runs[i].token);
        any_unfinished |= job->runs[i].result == RUN_UNFINISHED;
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

// Null, or why its stages would be out of our sight.
static const char *prepare(JobContext *context, const char *nvcc, const NvccOptions *options,
                           Toolkit *toolkit) {
    Job *unshared = context->job;
    if (!is_known_compiler(nvcc))
        return text_format("the compiler is a wrapper: %s", path_name(nvcc));
    if (!toolkit_describe(nvcc, options, project_file(&context->project, "toolkits"), toolkit))
        return "nvcc --dryrun fails, or shows a toolkit that is not understood";
    if (!toolkit_is_called_directly(toolkit, nvcc))
        return text_format("the compiler is a wrapper: %s", path_name(nvcc));
    if (!job_share(context))
        return text_format("no temporary folder can be made: %s", strerror(errno));
    Job *job = context->job;
    const char *host = toolkit_tool(toolkit, toolkit->host_compiler);
    job->keeps_intermediates = nvcc_find(options, FLAG_KEEP) != nullptr;
    job->has_full_debug_info = nvcc_find(options, FLAG_DEVICE_DEBUG) != nullptr;
    job->has_line_tables = job->has_full_debug_info || nvcc_find(options, FLAG_LINE_INFO);
    job->architectures = nvcc_call_width(options);
    job->can_split = toolkit->splits_stages && !context->settings.stage_launcher;
    job->adds_random_seed = toolkit->has_random_seed;
    job->host_is_wrapped = host && !is_known_compiler(wrapper_skip(WORDS((char *)host)).items[0]);
    if (place_stand_ins(job, toolkit))
        return nullptr;
    folder_remove(job->folder);
    context->job = unshared;
    return "one of nvcc's tools was not found";
}

// The second of two would draw a warning from nvcc, which ours would hide.
static bool has_two_values(const NvccOptions *options, FlagRole role) {
    const NvccOption *last = nvcc_find(options, role);
    for (const NvccOption *option = options->items; last && option < last; option++)
        if (option_has_role(option, role) && !text_equal(option->value, last->value))
            return true;
    return false;
}

static const char *obstacle_in_flags(const NvccOptions *options) {
    const NvccOption *unusual = nvcc_find(options, FLAG_HANDS_OFF);
    if (options->unreadable_file)
        return text_format("an options file cannot be read: %s", options->unreadable_file);
    if (unusual)
        return text_format("nvcc has to run its stages itself (%s)", unusual->word);
    return has_two_values(options, FLAG_HOST_COMPILER) ? "two host compilers are named (-ccbin)"
                                                       : nullptr;
}

static Outcome run_with_stand_ins(JobContext *context, Words words, const Toolkit *toolkit,
                                  StageNotes *notes) {
    Job *job = context->job;
    enter_environment(job, toolkit);
    ahead_begin(context, words);
    Outcome outcome =
        run_with_retries(job, (Command){.words = words,
                                        .output = output_style_of_this_process(),
                                        .may_start_daemon = context->settings.stage_launcher ||
                                                            job->host_is_wrapped});
    ahead_end(job);
    restore_failure(job, &outcome);
    explain_full_disk(&outcome);
    context->kernels = kernels_largest(file_text(path_join(job->folder, KERNEL_SIZES)));
    file_read(path_join(job->folder, HOST_INPUTS), &notes->inputs);
    file_read(path_join(job->folder, SOURCE_STAMPS), &notes->stamps);
    return outcome;
}

const char *driver_run(JobContext *context, const char *nvcc, const NvccOptions *options,
                       Outcome *outcome, StageNotes *notes) {
    const char *obstacle = obstacle_in_flags(options);
    if (obstacle)
        return obstacle;
    Request request = driver_request(context->job);
    Grant grant;
    Toolkit toolkit = {};
    context->job->driver_ticket = admit_acquire(context->job, &request, &grant);
    bool runs = grant.was_granted && !(obstacle = prepare(context, nvcc, options, &toolkit));
    Job *job = context->job;
    *outcome = runs ? run_with_stand_ins(context, driver_words(context, nvcc, options, &toolkit),
                                         &toolkit, notes)
                    : (Outcome){.status = W_EXITCODE(EXIT_FAILURE, 0)};
    admit_release(job->driver_ticket, runs && outcome->status && !job->is_called_off, 0);
    job->driver_ticket = NO_DRIVER;
    if (runs)
        folder_remove(job->folder);
    return obstacle;
}

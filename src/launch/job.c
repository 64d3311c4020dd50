#include "launch/job.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "config/budget.h"
#include "config/load.h"
#include "history/timeline.h"
#include "host/child.h"
#include "policy/rules.h"
#include "sched/jobserver.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

// Not a name that a compiler could have: the stand-ins are in the same folder.
static const char JOB_FILE[] = ".job";

static const double FIRST_STEP_SECONDS = 0.125;

static HistoryKey history_key(const JobContext *context) {
    const Job *job = context->job;
    return (HistoryKey){settings_cache_dir(&context->settings, &context->project), job->source,
                        job->object, job->flags};
}

static char *digest_flags(const Project *project, Words flags) {
    Hash hash = {0};
    hash_bytes(&hash, "flags", project_without_folders(project, words_join(flags, "\n")));
    return hash_hex(hash);
}

void job_begin(JobContext *context, const char *source, const char *object, Words flags) {
    const Project *project = &context->project;
    const Settings *settings = &context->settings;
    Job *job = context->job = arena_alloc(sizeof *job);
    job->owner = process_identify(getpid());
    job->driver_ticket = NO_DRIVER;
    job->started = clock_now();
    job->on_terminal = output_style_of_this_process() == OUTPUT_TERMINAL;
    job->budget = (BuildBudget){.threads = budget_threads(settings), .memory = settings->memory};
    job->budget.tree = ledger_tree(project->build_dir);
    TEXT_STORE(job->build_dir, project->build_dir);
    TEXT_STORE(job->object, path_within(object, project->build_dir));
    TEXT_STORE(job->source, source ? project_source_name(project, source) : job->object);
    TEXT_STORE(job->flags, digest_flags(project, flags));
    const Rule *rule = source ? rule_for(&settings->rules, job->source) : NULL;
    job->rule_memory = rule ? rule->memory : 0;
    history_load(history_key(context), &job->history);
}

static Job *map_job(const char *folder) {
    int descriptor = open(path_join(folder, JOB_FILE), O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    Job *job = mmap(NULL, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return job == MAP_FAILED ? NULL : job;
}

bool job_share(JobContext *context) {
    const char *folder = folder_make_temporary();
    if (!folder)
        return false;
    Bytes image = {.data = (char *)context->job, .size = sizeof(Job)};
    Job *job = file_append(path_join(folder, JOB_FILE), image) ? map_job(folder) : NULL;
    if (!job) {
        int cause = errno;
        folder_remove(folder);
        errno = cause;
        return false;
    }
    TEXT_STORE(job->folder, folder);
    context->job = job;
    return true;
}

JobContext job_join(const char *folder) {
    JobContext context = {.job = map_job(folder)};
    if (!context.job)
        fail_errno("open the job in", folder);
    context.project = project_open(context.job->build_dir);
    context.settings = settings_load(&context.project, LOAD_QUIETLY);
    return context;
}

Run *job_add_run(Job *job, StageKind kind, const char *arch) {
    int index = job->run_count++;
    Run *run = index < MOST_RUNS ? &job->runs[index] : arena_alloc(sizeof *run);
    *run = (Run){
        .kind = kind, .token = NO_TOKEN, .queued = clock_now(), .step_seconds = FIRST_STEP_SECONDS};
    TEXT_STORE(run->arch, arch);
    return run;
}

void run_note_size(Run *run, uint64_t bytes) {
    double elapsed = clock_now() - run->started;
    while (elapsed >= SIZE_STEPS * run->step_seconds) {
        for (size_t i = 0; i < SIZE_STEPS; i++)
            run->sizes[i] = 2 * i < SIZE_STEPS ? MAX(run->sizes[2 * i], run->sizes[2 * i + 1]) : 0;
        run->step_seconds *= 2;
    }
    uint32_t *size = &run->sizes[(size_t)(elapsed / run->step_seconds)];
    *size = MAX(*size, (uint32_t)(bytes / MIB));
    run->peak = MAX(run->peak, bytes);
}

void job_add_reuse(Job *job, Reuse reuse) {
    int index = job->reuse_count++;
    if (index < MOST_RUNS)
        job->reuses[index] = reuse;
}

static bool has_architecture(const Job *job, const char *arch) {
    for (int i = 0; i < MIN(job->run_count, MOST_RUNS); i++)
        if (text_equal(job->runs[i].arch, arch))
            return true;
    for (int i = 0; i < MIN(job->reuse_count, MOST_RUNS); i++)
        if (text_equal(job->reuses[i].arch, arch))
            return true;
    return false;
}

// A stage that was reused keeps its old figures: the next edit may need them.
static void teach_history(const JobContext *context, bool succeeded) {
    const Job *job = context->job;
    History history = {0};
    for (int i = 0; i < job->history.count; i++)
        if (!succeeded || has_architecture(job, job->history.stages[i].arch))
            history_update(&history, job->history.stages[i]);
    for (const Run *run = job->runs; run < job->runs + MIN(job->run_count, MOST_RUNS); run++) {
        if (run->result == RUN_UNFINISHED || run->result == RUN_FAILED)
            continue;
        Estimate estimate = history_estimate(&history, run->kind, run->arch);
        TEXT_STORE(estimate.arch, run->arch);
        estimate.is_current = run->result == RUN_DONE && !run->is_opaque;
        // A run that was cut short, or out of sight, shows only a lower bound.
        estimate.peak = MAX(run->peak, estimate.is_current ? 0 : estimate.peak);
        estimate.seconds =
            MAX(run->ended - run->started, estimate.is_current ? 0 : estimate.seconds);
        history_update(&history, estimate);
    }
    history_save(history_key(context), &history);
}

static json_t *run_to_json(const Run *run) {
    static const char *const RESULTS[] = {"unfinished", "done", "failed", "restarted", "killed"};
    json_t *sizes = json_array();
    for (int i = 0; i < SIZE_STEPS && i * run->step_seconds < run->ended - run->started; i++)
        json_array_append_new(sizes, json_integer(run->sizes[i]));
    return json_pack("{ss so ss ss sf sf sf sf sI sI sf so}", "stage", stage_name(run->kind),
                     "arch", json_text(run->arch), "result", RESULTS[run->result], "waited_for",
                     run->lacked_memory ? "memory" : "slot", "queued",
                     round_to_milliseconds(run->queued), "start",
                     round_to_milliseconds(run->started), "end", round_to_milliseconds(run->ended),
                     "cpu", round_to_milliseconds(run->cpu_seconds), "peak", (json_int_t)run->peak,
                     "memory_budget", (json_int_t)run->memory_budget, "step", run->step_seconds,
                     "mebibytes", sizes);
}

static json_t *reuse_to_json(const Reuse *reuse) {
    return json_pack("{ss so sb so sf}", "stage", stage_name(reuse->kind), "arch",
                     json_text(reuse->arch), "hit", reuse->is_hit, "reason",
                     json_text(reuse->reason), "saved",
                     round_to_milliseconds(reuse->saved_seconds));
}

void job_record(const JobContext *context, int status, bool teaches) {
    const Job *job = context->job;
    json_t *runs = json_array(), *reuses = json_array();
    for (int i = 0; i < MIN(job->run_count, MOST_RUNS); i++)
        if (job->runs[i].result != RUN_UNFINISHED)
            json_array_append_new(runs, run_to_json(&job->runs[i]));
    for (int i = 0; i < MIN(job->reuse_count, MOST_RUNS); i++)
        json_array_append_new(reuses, reuse_to_json(&job->reuses[i]));
    timeline_append(&context->project,
                    json_pack("{so so sb sI sf sf so so sO*}", "source", json_text(job->source),
                              "object", json_text(job->object), "succeeded", status == 0, "threads",
                              (json_int_t)job->budget.threads, "start",
                              round_to_milliseconds(job->started), "end",
                              round_to_milliseconds(clock_now()), "runs", runs, "reuse", reuses,
                              "kernels", context->kernels));
    if (teaches)
        teach_history(context, status == 0);
}

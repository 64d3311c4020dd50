#include "job/job.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "config/load.h"
#include "config/rules.h"
#include "host/child.h"
#include "policy/budget.h"
#include "sched/jobserver.h"
#include "trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// Not a name that a compiler could have: the stand-ins are in the same folder.
static const char JOB_FILE[] = ".job";

static const double FIRST_STEP_SECONDS = 0.125;

HistoryKey job_history_key(const JobContext *context) {
    const Job *job = context->job;
    return (HistoryKey){history_place(&context->settings, &context->project), job->source,
                        job->object, job->flags};
}

static char *digest_flags(const Project *project, Words flags) {
    Hash hash = {};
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
    job->is_rebuild = path_exists(object);
    job->on_terminal = output_style_of_this_process() == OUTPUT_TERMINAL;
    job->budget = (BuildBudget){.threads = budget_threads(settings), .memory = settings->memory};
    job->allocation = budget_allocation(settings);
    job->lacks_allocation = settings->remote && !job->allocation.id;
    job->budget.tree = ledger_tree(project->build_dir);
    TEXT_STORE(job->build_dir, project->build_dir);
    TEXT_STORE(job->object, path_within(object, project->objects_dir));
    TEXT_STORE(job->source, source ? project_source_name(project, source) : job->object);
    TEXT_STORE(job->flags, digest_flags(project, flags));
    const Rule *rule = source ? rule_for(&settings->rules, job->source) : nullptr;
    job->rule_memory = rule ? rule->memory : 0;
}

void job_load_history(const JobContext *context) {
    history_load(job_history_key(context), &context->job->history);
}

static Job *map_job(const char *folder) {
    int descriptor = open(path_join(folder, JOB_FILE), O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return nullptr;
    Job *job = mmap(nullptr, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return job == MAP_FAILED ? nullptr : job;
}

bool job_share(JobContext *context) {
    const char *folder = folder_make_temporary();
    if (!folder)
        return false;
    Bytes image = {.data = (char *)context->job, .size = sizeof(Job)};
    Job *job = file_append(path_join(folder, JOB_FILE), image) ? map_job(folder) : nullptr;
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

Run run_new(StageKind kind, const char *arch) {
    Run run = {
        .kind = kind, .token = NO_TOKEN, .queued = clock_now(), .step_seconds = FIRST_STEP_SECONDS};
    TEXT_STORE(run.arch, arch);
    return run;
}

Run *job_add_run(Job *job, StageKind kind, const char *arch) {
    int index = job->run_count++;
    Run *run = index < MOST_RUNS ? &job->runs[index] : arena_alloc(sizeof *run);
    *run = run_new(kind, arch);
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

void job_add_reuse(Job *job, Reuse reuse, const char *reason) {
    TEXT_STORE(reuse.reason, reason);
    int index = job->reuse_count++;
    if (index < MOST_RUNS)
        job->reuses[index] = reuse;
}

const Run *job_runs_end(const Job *job) {
    return job->runs + MIN(job->run_count, MOST_RUNS);
}

const Reuse *job_reuses_end(const Job *job) {
    return job->reuses + MIN(job->reuse_count, MOST_RUNS);
}

char *job_scratch_folder(const Job *job) {
    return mkdtemp(path_join(job->folder, "scratch-XXXXXX"));
}

void job_prepare_for_server(const Job *job) {
    setenv("TMPDIR", path_parent(job->folder), 1);
    trace_leave();
}

double job_cudafe_seconds(const Job *job) {
    for (const Run *run = job->runs; run < job_runs_end(job); run++)
        if (run->kind == STAGE_CUDAFE && run->result == RUN_DONE)
            return run->cpu_seconds;
    return history_estimate(&job->history, STAGE_CUDAFE, "").seconds;
}

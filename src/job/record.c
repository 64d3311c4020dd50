#include "job/record.h"

#include "base/units.h"
#include "history/timeline.h"
#include "job/admit.h"

static bool has_architecture(const Job *job, const char *arch) {
    for (const Run *run = job->runs; run < job_runs_end(job); run++)
        if (text_equal(run->arch, arch))
            return true;
    for (const Reuse *reuse = job->reuses; reuse < job_reuses_end(job); reuse++)
        if (text_equal(reuse->arch, arch))
            return true;
    return false;
}

// A stage that was reused keeps its old figures: the next edit may need them.
static void teach_history(const JobContext *context, bool succeeded) {
    const Job *job = context->job;
    History history = {};
    for (int i = 0; i < job->history.count; i++)
        if (!succeeded || has_architecture(job, job->history.stages[i].arch))
            history_update(&history, job->history.stages[i]);
    for (const Run *run = job->runs; run < job_runs_end(job); run++) {
        if (run->result == RUN_UNFINISHED || run->result == RUN_FAILED ||
            run->result == RUN_CANCELLED || run->result == RUN_LOST)
            continue;
        Estimate estimate = history_estimate(&history, run->kind, run->arch);
        TEXT_STORE(estimate.arch, run->arch);
        estimate.is_current = run->result == RUN_DONE && !run->is_opaque;
        // A run that was cut short, or out of sight, shows only a lower bound.
        estimate.peak = MAX(run->peak, estimate.is_current ? 0 : estimate.peak);
        estimate.seconds = MAX(run->ended - run->started - run->paused_seconds,
                               estimate.is_current ? 0 : estimate.seconds);
        admit_learn_curve(run, &estimate);
        history_update(&history, estimate);
    }
    history_save(job_history_key(context), &history);
}

static json_t *run_to_json(const Run *run) {
    static const char *const RESULTS[] = {"unfinished", "done",      "failed", "restarted",
                                          "killed",     "cancelled", "lost"};
    json_t *sizes = json_array();
    for (int i = 0; i < SIZE_STEPS && i * run->step_seconds < run->ended - run->started; i++)
        json_array_append_new(sizes, json_integer(run->sizes[i]));
    json_t *record = json_pack(
        "{ss so ss ss sf sf sf sf sI sI sf so}", "stage", stage_name(run->kind), "arch",
        json_text(run->arch), "result", RESULTS[run->result], "waited_for",
        run->lacked_memory ? "memory" : "slot", "queued", round_to_milliseconds(run->queued),
        "start", round_to_milliseconds(run->started), "end", round_to_milliseconds(run->ended),
        "cpu", round_to_milliseconds(run->cpu_seconds), "peak", (json_int_t)run->peak,
        "memory_budget", (json_int_t)run->memory_budget, "step", run->step_seconds, "mebibytes",
        sizes);
    if (run->is_remote)
        json_object_update(record, json_pack("{so sI so*}", "node", json_text(run->node),
                                             "step_memory", (json_int_t)run->step_memory, "loss",
                                             *run->loss ? json_text(run->loss) : nullptr));
    return record;
}

static json_t *reuse_to_json(const Reuse *reuse) {
    return json_pack("{ss so sb sb so sf}", "stage", stage_name(reuse->kind), "arch",
                     json_text(reuse->arch), "hit", reuse->is_hit, "fallback", reuse->is_fallback,
                     "reason", json_text(reuse->reason), "saved",
                     round_to_milliseconds(reuse->saved_seconds));
}

void job_record(const JobContext *context, int status, bool teaches) {
    const Job *job = context->job;
    json_t *runs = json_array(), *reuses = json_array();
    for (const Run *run = job->runs; run < job_runs_end(job); run++)
        if (run->result != RUN_UNFINISHED)
            json_array_append_new(runs, run_to_json(run));
    for (const Reuse *reuse = job->reuses; reuse < job_reuses_end(job); reuse++)
        json_array_append_new(reuses, reuse_to_json(reuse));
    long remote_slots = allocation_slots(&job->allocation);
    timeline_append(&context->project,
                    json_pack("{so so sb sI sf sf so so sO* so*}", "source", json_text(job->source),
                              "object", json_text(job->object), "succeeded", status == 0, "threads",
                              (json_int_t)job->budget.threads, "start",
                              round_to_milliseconds(job->started), "end",
                              round_to_milliseconds(clock_now()), "runs", runs, "reuse", reuses,
                              "kernels", context->kernels, "remote_slots",
                              remote_slots ? json_integer(remote_slots) : nullptr));
    for (const Run *run = job->runs; run < job_runs_end(job); run++)
        if (run->is_news)
            note("warning: %s (%s) ran again, since its Slurm step gave no result: %s", job->source,
                 stage_title(run->kind, run->arch), run->loss);
    if (teaches)
        teach_history(context, status == 0);
}

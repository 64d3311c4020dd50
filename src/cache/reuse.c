#include "cache/reuse.h"

#include "cache/cicc.h"
#include "cache/host_stage.h"
#include "cache/module_id.h"
#include "cache/ptx_stages.h"

static Outcome reuse_stage(const JobContext *context, Work work) {
    const Job *job = context->job;
    Lookup lookup = lookup_start(context, work);
    if (!context->settings.cache_enabled || job->is_verifying)
        return lookup_run(&lookup).outcome;
    if (job->keeps_intermediates)
        return lookup_bypass(&lookup, "intermediate files are kept (--keep)").outcome;
    if (work.kind == STAGE_HOST && job->host_is_wrapped)
        return lookup_bypass(&lookup, WRAPPED_HOST_COMPILER).outcome;
    if (lookup.call.bypass)
        return lookup_bypass(&lookup, lookup.call.bypass).outcome;
    if (work.kind == STAGE_CICC)
        return cicc_reuse_or_run(&lookup);
    return work.kind == STAGE_HOST ? host_stage_reuse_or_run(&lookup)
                                   : ptx_stage_reuse_or_run(&lookup);
}

static Outcome run_front_end(const JobContext *context, Work work) {
    Lookup lookup = {
        context, work, tool_call_parse(work.kind, work.command.words), store_of(context), {}};
    return lookup_run(&lookup).outcome;
}

Outcome reuse_or_run(const JobContext *context, Work work) {
    const Settings *settings = &context->settings;
    Job *job = context->job;
    if (work.kind == STAGE_PREPROCESS || work.kind == STAGE_KEY)
        return admit_and_run(context, work).outcome;
    if ((work.kind == STAGE_CUDAFE || work.kind == STAGE_CICC) &&
        (settings->cache_enabled || settings->stage_launcher || job->allocation.id))
        work.command.words = module_id_steady(job, work.command.words);
    Outcome outcome =
        work.kind == STAGE_CUDAFE ? run_front_end(context, work) : reuse_stage(context, work);
    if (work.kind == STAGE_CUDAFE)
        job->host_pass_had_messages = outcome.out.size || outcome.err.size;
    if (!context->is_ahead)
        module_id_note(job, work.command.words);
    return outcome;
}

#include "cache/lookup.h"

#include "base/file.h"
#include "base/units.h"
#include "cache/digest.h"
#include "cache/remote_stage.h"
#include "cache/splitting.h"
#include "config/load.h"
#include "job/claim.h"
#include "remote/hand_off.h"

#include <sys/wait.h>

Store store_of(const JobContext *context) {
    const Settings *settings = &context->settings;
    return store_at(settings_cache_dir(settings, &context->project), settings->cache_max_size);
}

Hash object_key(const JobContext *context, const char *label) {
    Hash key = {};
    hash_text(&key, label, settings_project_name(&context->settings, &context->project));
    hash_text(&key, "source", context->job->source);
    hash_text(&key, "object", context->job->object);
    return key;
}

Hash lookup_tool(Store store, StageKind kind, Words words) {
    Hash tool = {};
    hash_file(&tool, stage_name(kind), store, words.items[0]);
    if (kind == STAGE_CICC)
        hash_file(&tool, "libdevice", store, tool_call_libdevice());
    hash_surroundings(&tool, words);
    return tool;
}

Lookup lookup_start(const JobContext *context, Work work) {
    const Settings *settings = &context->settings;
    Lookup lookup = {
        context, work, tool_call_parse(work.kind, work.command.words), store_of(context), {}};
    if (!settings->cache_enabled)
        return lookup;
    lookup.tool = lookup_tool(lookup.store, work.kind, work.command.words);
    if (work.kind == STAGE_CICC && splitting_is_allowed(context, &work))
        hash_text(&lookup.call.flags, "split", "");
    return lookup;
}

Hash lookup_key(const Lookup *lookup, const char *label) {
    Hash key = lookup->tool;
    hash_nest(&key, label, lookup->call.flags);
    hash_nest(&key, "source", lookup->call.source);
    return key;
}

Hash lookup_trail_key(const Lookup *lookup) {
    Hash key = object_key(lookup->context, "trail");
    hash_text(&key, stage_name(lookup->work.kind), lookup->work.arch);
    return key;
}

const char *lookup_stage_elsewhere(const Lookup *lookup, Bytes text, Bytes module_id,
                                   ToolCall *call) {
    const char *folder = job_scratch_folder(lookup->context->job);
    if (!folder)
        return nullptr;
    *call = tool_call_moved(&lookup->call, folder);
    const char *id_file = call->writes_module_id ? nullptr : tool_call_path(call, FILE_MODULE_ID);
    return file_append(tool_call_path(call, FILE_INPUT), text) &&
                   (!id_file || file_append(id_file, module_id))
               ? folder
               : nullptr;
}

static void count(const Lookup *lookup, Reuse reuse, const char *reason) {
    reuse.kind = lookup->work.kind;
    TEXT_STORE(reuse.arch, lookup->work.arch);
    reuse.is_ahead = lookup->context->is_ahead;
    Job *job = lookup->context->job;
    // What the run ahead found is the true story of a result that it has just stored.
    for (Reuse *early = job->reuses; reuse.is_hit && !reuse.is_ahead && early < job_reuses_end(job);
         early++) {
        if (early->is_ahead && early->kind == reuse.kind && text_equal(early->arch, reuse.arch) &&
            claim_was_shared()) {
            early->is_ahead = false;
            return;
        }
    }
    job_add_reuse(job, reuse, reason);
}

void lookup_count_hit(const Lookup *lookup, const char *reason, double saved_seconds) {
    count(lookup, (Reuse){.is_hit = true, .saved_seconds = MAX(saved_seconds, 0)}, reason);
    tool_call_note_in_trace(&lookup->call);
}

void lookup_count_miss(const Lookup *lookup, const char *reason) {
    count(lookup, (Reuse){}, reason);
}

Finished lookup_run(const Lookup *lookup) {
    Work work = lookup->work;
    splitting_apply(lookup->context, &work);
    remote_stage_offer(lookup, &lookup->call, &work);
    return lookup->context->job->is_verifying
               ? admit_and_run(lookup->context, work)
               : hand_off_or_run(lookup->context, work, &lookup->call);
}

Finished lookup_miss(const Lookup *lookup, const char *reason) {
    lookup_count_miss(lookup, reason);
    return lookup_run(lookup);
}

Finished lookup_bypass(const Lookup *lookup, const char *reason) {
    count(lookup, (Reuse){.is_fallback = true}, reason);
    // With nothing to store, a run ahead of nvcc would be of no use.
    return lookup->context->is_ahead && lookup->work.kind != STAGE_FATBINARY
               ? (Finished){.outcome.status = W_EXITCODE(1, 0)}
               : lookup_run(lookup);
}

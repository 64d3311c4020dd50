#include "cache/lookup.h"

#include "base/file.h"
#include "base/units.h"
#include "cache/digest.h"
#include "config/load.h"
#include "remote/hand_off.h"

Lookup lookup_start(const JobContext *context, Work work) {
    const Settings *settings = &context->settings;
    Lookup lookup = {
        context,
        work,
        tool_call_parse(work.kind, work.command.words),
        store_at(settings_cache_dir(settings, &context->project), settings->cache_max_size),
        {0}};
    if (!settings->cache_enabled)
        return lookup;
    hash_file(&lookup.tool, stage_name(work.kind), lookup.store, work.command.words.items[0]);
    if (work.kind == STAGE_CICC)
        hash_file(&lookup.tool, "libdevice", lookup.store, tool_call_libdevice());
    hash_surroundings(&lookup.tool, work.command.words);
    return lookup;
}

Hash lookup_key(const Lookup *lookup, const char *label) {
    Hash key = lookup->tool;
    hash_nest(&key, label, lookup->call.flags);
    hash_nest(&key, "source", lookup->call.source);
    return key;
}

Hash lookup_trail_key(const Lookup *lookup) {
    const JobContext *context = lookup->context;
    Hash key = {0};
    hash_text(&key, "trail in", settings_project_name(&context->settings, &context->project));
    hash_text(&key, "source", context->job->source);
    hash_text(&key, "object", context->job->object);
    hash_text(&key, stage_name(lookup->work.kind), lookup->work.arch);
    return key;
}

const char *lookup_stage_elsewhere(const Lookup *lookup, Bytes text, Bytes module_id,
                                   ToolCall *call) {
    const char *folder = job_scratch_folder(lookup->context->job);
    if (!folder)
        return NULL;
    *call = tool_call_moved(&lookup->call, folder);
    const char *id_file = call->writes_module_id ? NULL : tool_call_path(call, FILE_MODULE_ID);
    return file_append(tool_call_path(call, FILE_INPUT), text) &&
                   (!id_file || file_append(id_file, module_id))
               ? folder
               : NULL;
}

static void count(const Lookup *lookup, Reuse reuse, const char *reason) {
    reuse.kind = lookup->work.kind;
    TEXT_STORE(reuse.arch, lookup->work.arch);
    job_add_reuse(lookup->context->job, reuse, reason);
}

void lookup_count_hit(const Lookup *lookup, const char *reason, double saved_seconds) {
    count(lookup, (Reuse){.is_hit = true, .saved_seconds = MAX(saved_seconds, 0)}, reason);
    tool_call_note_in_trace(&lookup->call);
}

void lookup_count_miss(const Lookup *lookup, const char *reason) {
    count(lookup, (Reuse){0}, reason);
}

Finished lookup_miss(const Lookup *lookup, const char *reason) {
    lookup_count_miss(lookup, reason);
    return hand_off_or_run(lookup->context, lookup->work, &lookup->call);
}

Finished lookup_bypass(const Lookup *lookup, const char *reason) {
    count(lookup, (Reuse){.is_fallback = true}, reason);
    return admit_and_run(lookup->context, lookup->work);
}

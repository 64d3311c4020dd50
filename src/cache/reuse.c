#include "cache/reuse.h"

#include "cache/cicc.h"
#include "cache/plain_stage.h"
#include "config/load.h"
#include "remote/hand_off.h"

// A file with no external symbol gets a module id with the process id in it, and so new names on
// every compile. A seed for each object makes them stable, and changes no other file.
static void add_random_seed(const Job *job, Words *words) {
    if (!job->adds_random_seed || words_have(*words, "--frandom-seed"))
        return;
    Hash seed = {0};
    hash_text(&seed, "source", job->source);
    hash_text(&seed, "object", job->object);
    Words seeded =
        WORDS(words->items[0], "--frandom-seed", text_format("%u", (unsigned)seed.low >> 1));
    words_add_all(&seeded, words->items + 1);
    *words = seeded;
}

static Outcome run_cudafe(const JobContext *context, Work work) {
    Outcome outcome = admit_and_run(context, work).outcome;
    const char *input = work.command.words.items[work.command.words.count - 1];
    if (!outcome.status && !outcome.out.size && !outcome.err.size)
        TEXT_STORE(context->job->silent_host_input, input);
    return outcome;
}

Outcome reuse_or_run(const JobContext *context, Work work) {
    const Settings *settings = &context->settings;
    if (work.kind == STAGE_PREPROCESS || (!settings->cache_enabled && !settings->stage_launcher))
        return admit_and_run(context, work).outcome;
    if (work.kind == STAGE_CUDAFE || work.kind == STAGE_CICC)
        add_random_seed(context->job, &work.command.words);
    if (work.kind == STAGE_CUDAFE)
        return run_cudafe(context, work);

    Lookup lookup = {
        context, work, tool_call_parse(work.kind, work.command.words),
        store_at(settings_cache_dir(settings, &context->project), settings->cache_max_size)};
    if (!settings->cache_enabled)
        return hand_off_or_run(context, work, &lookup.call).outcome;
    if (context->job->keeps_intermediates)
        return lookup_miss(&lookup, "intermediate files are kept").outcome;
    if (lookup.call.bypass)
        return lookup_miss(&lookup, lookup.call.bypass).outcome;
    if (work.kind == STAGE_CICC)
        return cicc_reuse_or_run(&lookup);
    return work.kind == STAGE_HOST ? host_stage_reuse_or_run(&lookup)
                                   : plain_stage_reuse_or_run(&lookup);
}

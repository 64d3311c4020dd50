#include "cache/splitting.h"

#include "base/units.h"
#include "job/idle.h"

// More threads than this gain nothing.
constexpr int MOST_SPLIT_THREADS = 16;

bool splitting_suits_job(const JobContext *context) {
    const Settings *settings = &context->settings;
    return !settings->cache_verify &&
           (settings->split_compile || (settings->cache_enabled && context->job->is_rebuild));
}

bool splitting_is_allowed(const JobContext *context, const Work *work) {
    const Job *job = context->job;
    Words words = work->command.words;
    // ptxas would print its statistics in another order.
    if (!job->can_split || job->has_full_debug_info ||
        strstr(words_join(words, " "), "-split-compile") || words_have(words, "-v") ||
        words_have(words, "--verbose"))
        return false;
    if (work->kind == STAGE_CICC)
        return context->settings.split_compile && !words_have(words, "-lto") &&
               !words_have(words, "-olto");
    return work->kind == STAGE_PTXAS && splitting_suits_job(context);
}

static bool has_large_ptx(Words words) {
    for (size_t i = 1; i < words.count; i++)
        if (is_large_ptx(words.items[i]))
            return words_have(words, "-o");
    return false;
}

void splitting_apply(const JobContext *context, Work *work) {
    Job *job = context->job;
    if (!splitting_is_allowed(context, work) ||
        (work->kind == STAGE_PTXAS && !has_large_ptx(work->command.words)))
        return;
    // One is left for the host compile.
    Idle idle = idle_beside(job, job->architectures + (work->kind == STAGE_CICC));
    long threads = MIN(1 + idle.slots / job->architectures, MOST_SPLIT_THREADS);
    // cicc gives the same code with any number of threads but one. It uses the second only briefly,
    // so a busy build cannot spare it a slot.
    work->shares_one_cpu = work->kind == STAGE_CICC && threads < 2 && !job->allocation.id;
    if (work->kind == STAGE_CICC ||
        (context->settings.split_compile && job->budget.threads > 1 && idle.is_near_the_end))
        threads = MAX(threads, 2);
    if (threads < 2)
        return;
    work->slots = work->shares_one_cpu ? 1 : (int)threads;
    work->command.words = words_from(work->command.words.items);
    words_add_all(&work->command.words, WORDS("-split-compile", text_format("%ld", threads)).items);
    if (work->kind == STAGE_PTXAS)
        job->has_split_cubin = true;
}

#include "report/totals.h"

#include "base/units.h"
#include "sched/stage.h"

double run_seconds(const json_t *run) {
    return json_number_at(run, "end") - json_number_at(run, "start");
}

bool is_whole_result(const json_t *reuse) {
    return stage_named(json_text_at(reuse, "stage")) >= STAGE_COMPILE;
}

// An architecture's own stages follow one another; all else is shared by every architecture.
static json_t *chain_through(const json_t *runs, const char *arch, double *seconds) {
    json_t *chain = json_array();
    *seconds = 0;
    const json_t *previous = nullptr;
    for (StageKind kind = 0; kind < STAGE_KINDS; kind++) {
        json_t *longest = nullptr;
        for (size_t i = 0; i < json_array_size(runs); i++) {
            json_t *run = json_array_get(runs, i);
            const char *own = json_text_at(run, "arch");
            if (text_equal(json_text_at(run, "stage"), stage_name(kind)) &&
                text_equal(json_text_at(run, "result"), "done") &&
                (!*own || text_equal(own, arch)) &&
                (!longest || run_seconds(run) > run_seconds(longest)))
                longest = run;
        }
        bool is_early =
            longest && json_number_at(longest, "start") < json_number_at(previous, "end");
        // A host compile that ran beside the device stages is in the chain of no architecture.
        if (!longest || (kind == STAGE_HOST && is_early && *arch))
            continue;
        // cicc may run beside the key pass or cudafe++, rather than after it.
        if (kind == STAGE_CICC && is_early &&
            stage_named(json_text_at(previous, "stage")) != STAGE_PREPROCESS) {
            json_array_remove(chain, json_array_size(chain) - 1);
            *seconds -= run_seconds(previous);
        }
        json_array_append(chain, longest);
        *seconds += run_seconds(longest);
        previous = longest;
    }
    return chain;
}

json_t *chain_of(const json_t *record, double *seconds) {
    const json_t *runs = json_object_get(record, "runs");
    json_t *longest = chain_through(runs, "", seconds);
    Words tried = WORDS("");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const char *arch = json_text_at(json_array_get(runs, i), "arch");
        if (words_have(tried, arch))
            continue;
        words_add(&tried, arch);
        double length;
        json_t *chain = chain_through(runs, arch, &length);
        if (length > *seconds) {
            longest = chain;
            *seconds = length;
        }
    }
    return longest;
}

static void add_run(Totals *totals, const json_t *run) {
    const char *result = json_text_at(run, "result");
    bool for_memory = text_equal(json_text_at(run, "waited_for"), "memory");
    *(for_memory ? &totals->memory_wait_seconds : &totals->slot_wait_seconds) +=
        json_number_at(run, "start") - json_number_at(run, "queued");
    totals->restarts += text_equal(result, "restarted");
    totals->cpu_seconds += json_number_at(run, "cpu");
    if (json_object_get(run, "node")) { // its memory was not the budget's
        totals->steps++;
        totals->lost_steps += !text_equal(result, "done");
        return;
    }
    totals->memory_seconds +=
        run_seconds(run) *
        MIN(1, json_number_at(run, "peak") / MAX(1, json_number_at(run, "memory_budget")));
    totals->kills += text_equal(result, "killed");
    totals->largest_peak = MAX(totals->largest_peak, (uint64_t)json_number_at(run, "peak"));
    totals->memory_budget =
        MAX(totals->memory_budget, (uint64_t)json_number_at(run, "memory_budget"));
}

static void add_reuse(Totals *totals, const json_t *reuse, bool is_alone) {
    bool is_hit = json_is_true(json_object_get(reuse, "hit")), is_whole = is_whole_result(reuse);
    totals->hits += is_hit;
    // A whole result that missed is counted by its stages, if it has any.
    totals->misses += !is_hit && (!is_whole || is_alone);
    totals->whole_hits += is_hit && is_whole;
    totals->stage_hits += is_hit && !is_whole;
    totals->stage_misses += !is_hit && !is_whole;
    totals->saved_seconds += json_number_at(reuse, "saved");
}

void totals_add(Totals *totals, const json_t *record) {
    const json_t *runs = json_object_get(record, "runs"),
                 *reuses = json_object_get(record, "reuse");
    double start = json_number_at(record, "start"), chain;
    totals->start = totals->files++ ? MIN(totals->start, start) : start;
    totals->end = MAX(totals->end, json_number_at(record, "end"));
    totals->failures += !json_is_true(json_object_get(record, "succeeded"));
    long remote_slots = (long)json_number_at(record, "remote_slots");
    totals->remote_slots = MAX(totals->remote_slots, remote_slots);
    totals->threads =
        MAX(MAX(totals->threads, 1), (long)json_number_at(record, "threads") + remote_slots);
    for (size_t i = 0; i < json_array_size(runs); i++)
        add_run(totals, json_array_get(runs, i));
    for (size_t i = 0; i < json_array_size(reuses); i++)
        add_reuse(totals, json_array_get(reuses, i), json_array_size(reuses) == 1);
    if (json_array_size(runs)) // before its first stage, a file waits to be let in at all
        totals->slot_wait_seconds +=
            MAX(json_number_at(json_array_get(runs, 0), "queued") - start, 0);
    ArenaMark mark = arena_mark();
    chain_of(record, &chain);
    arena_release(mark);
    if (chain > totals->longest_chain || totals->files == 1) {
        totals->longest_chain = chain;
        totals->critical_file = totals->files - 1;
    }
}

double totals_floor(const Totals *totals) {
    return MAX(totals->cpu_seconds / (double)totals->threads, totals->longest_chain);
}

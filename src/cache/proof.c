#include "cache/proof.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "cxx/isolation.h"
#include "host/events.h"
#include "job/idle.h"
#include "sched/load.h"

#include <sys/wait.h>

typedef enum { BOTH_COMPILE, BOTH_GIVE_THE_SAME } Claim;
typedef enum { VERDICT_UNKNOWN, VERDICT_FALSE, VERDICT_TRUE } Verdict;

constexpr int VERSIONS = 2;
constexpr int LAST_ERROR_STATUS = 2;

static const char MESSAGES[] = "messages";

typedef struct {
    const Lookup *lookup;
    const Edit *edit;
    Claim claim;
    Hash key;
} Trial;

static Trial trial_of(const Lookup *lookup, const Edit *edit, Claim claim,
                      const Hash about[VERSIONS]) {
    Trial trial = {lookup, edit, claim, lookup->tool};
    hash_nest(&trial.key, claim == BOTH_COMPILE ? "isolation" : "opening", lookup->call.flags);
    for (size_t i = 0; i < VERSIONS; i++)
        hash_nest(&trial.key, "text", about[i]);
    return trial;
}

static Verdict stored_verdict(const Trial *trial) {
    Entry entry;
    if (!store_get(trial->lookup->store, trial->key, &entry))
        return VERDICT_UNKNOWN;
    return entry.parts[0].size ? VERDICT_TRUE : VERDICT_FALSE;
}

static Hash digest_results(const ToolCall *call, const char *folder) {
    Hash digest = {};
    Bytes output = {}, stub;
    file_read(tool_call_path(call, FILE_OUTPUT), &output);
    tool_call_read_stub(call, &stub);
    hash_bytes(&digest, "output", bytes_replace(output, path_name(folder), ""));
    hash_bytes(&digest, "stub", stub);
    hash_bytes(&digest, "messages",
               bytes_replace(bytes_view(file_text(path_join(folder, MESSAGES))), folder, ""));
    return digest;
}

// The shell looks for the verdict once the slot is granted: another file may have got there first.
static bool run_trial(const Trial *trial, const Bytes texts[VERSIONS]) {
    const Lookup *lookup = trial->lookup;
    const char *folders[VERSIONS] = {}, *already = store_path(lookup->store, trial->key);
    ToolCall calls[VERSIONS];
    Bytes script = {};
    const Job *job = lookup->context->job;
    bool side_by_side = trial->claim == BOTH_GIVE_THE_SAME &&
                        idle_beside(job, VERSIONS * job->architectures).slots >= 0;
    bytes_format(&script, "test -e %s && exit %d\n", words_quote(WORDS((char *)already)),
                 LAST_ERROR_STATUS + 1);
    for (size_t i = 0; i < VERSIONS; i++) {
        if (!texts[i].size)
            continue;
        if (!(folders[i] =
                  lookup_stage_elsewhere(lookup, texts[i], trial->edit->module_id, &calls[i])))
            return false;
        bytes_format(&script, "%s %s >%s 2>&1 %s\n", words_quote(calls[i].words),
                     trial->claim == BOTH_COMPILE ? "-w" : "",
                     words_quote(WORDS(path_join(folders[i], MESSAGES))),
                     !side_by_side ? "|| exit"
                     : i           ? "; status=$?; wait $! && exit $status"
                                   : "&");
    }
    Work work = {.kind = STAGE_KEY,
                 .arch = "proof",
                 .slots = side_by_side ? VERSIONS : 1,
                 .command.words = WORDS("/bin/sh", "-c", script.data)};
    int status = admit_and_run(lookup->context, work).outcome.status;
    if (!WIFEXITED(status) || WEXITSTATUS(status) > LAST_ERROR_STATUS || events_interruption() ||
        job->failure || job->is_called_off)
        return stored_verdict(trial) == VERDICT_TRUE;
    bool holds = !status && (trial->claim == BOTH_COMPILE ||
                             hash_equal(digest_results(&calls[0], folders[0]),
                                        digest_results(&calls[1], folders[1])));
    store_put(lookup->store, trial->key, &(Entry){.parts[0] = bytes_view(holds ? "holds" : "")});
    return holds;
}

static bool keep_to_themselves(const Lookup *lookup, const Edit *edit,
                               const Difference *difference) {
    Bytes programs[VERSIONS];
    Hash about[VERSIONS] = {};
    for (size_t i = 0; i < VERSIONS; i++) {
        if (!isolation_program(&difference->versions[i], &difference->shared_names, &programs[i]))
            return false;
        hash_bytes(&about[i], "program", programs[i]);
    }
    Trial trial = trial_of(lookup, edit, BOTH_COMPILE, about);
    Verdict verdict = stored_verdict(&trial);
    return verdict ? verdict == VERDICT_TRUE : run_trial(&trial, programs);
}

// Unnamed types are numbered through the whole text, and a symbol can hold the number: GCC writes
// "._anon_1", Clang "3$_1" and cicc "Ut1_".
static bool may_renumber(const Edit *edit, const Difference *difference) {
    Bytes output = edit->old_output;
    const char *end = bytes_text(output) + output.size;
    for (const char *at = bytes_text(output);
         difference->has_braces && (at = memmem(at, (size_t)(end - at), "_Z", 2));) {
        const char *start = at;
        while (is_name_part(*at) || *at == '.')
            at++;
        const char *symbol = text_copy(start, (size_t)(at - start));
        for (const char *unnamed = symbol; (unnamed = strstr(unnamed, "Ut")); unnamed++)
            if (unnamed[2 + strspn(unnamed + 2, "0123456789")] == '_')
                return true;
        if (strstr(symbol, "._") || strstr(symbol, "$_"))
            return true;
    }
    return false;
}

// These are guesses, which decide only whether to ask.
static bool seems_to_emit_host_code(const Piece *piece) {
    bool is_function =
        bytes_contain(piece->text, "(") && piece->text.data[piece->text.size - 1] == '}';
    return piece_has_word(piece, "used") ||
           (is_function && !piece_has_word(piece, "inline") &&
            !piece_has_word(piece, "constexpr") && !piece_has_word(piece, "static"));
}

static bool seems_costly(const Piece *piece) {
    return bytes_contain(piece->text, "{") && !piece_has_word(piece, "template") &&
           (piece_has_word(piece, "global") || bytes_contain(piece->text, "<<<") ||
            (piece->in_main_file && !piece->is_changed));
}

// An opening costs about its share of cudafe++'s time, unless it has code that must be optimised.
static bool is_worth_proving(const Lookup *lookup, const Edit *edit, const Difference *difference,
                             Bytes opening) {
    const Job *job = lookup->context->job;
    const Version *version = &difference->versions[1];
    for (size_t i = 0; i < version->opening; i++) {
        const Piece *piece = &version->outline.pieces[i];
        bool is_host = lookup->work.kind == STAGE_HOST;
        // cudafe++ starts the host text with a few functions of its own.
        if ((seems_costly(piece) && !(is_host && bytes_contain(piece->text, "__nv_"))) ||
            (piece->is_changed && is_host && seems_to_emit_host_code(piece)))
            return false;
    }
    double seconds =
        VERSIONS * job_cudafe_seconds(job) * (double)opening.size / (double)edit->after.text.size;
    long sharers = difference->touches_main_file
                       ? 1
                       : MAX(ledger_load(job->budget.tree, job->owner).files_in_tree, 1);
    return seconds < edit->old_seconds * (double)sharers;
}

bool edit_is_proved_harmless(const Lookup *lookup, const Edit *edit) {
    Difference difference;
    if (!difference_find(edit->before, edit->after, edit->other_text, &difference) ||
        may_renumber(edit, &difference))
        return false;
    Bytes openings[VERSIONS];
    Hash about[VERSIONS];
    for (size_t i = 0; i < VERSIONS; i++) {
        const Version *version = &difference.versions[i];
        openings[i] = outline_text_up_to(&version->outline, version->opening);
        about[i] = outline_key_up_to(&version->outline, version->opening);
    }
    Trial trial = trial_of(lookup, edit, BOTH_GIVE_THE_SAME, about);
    Verdict verdict = stored_verdict(&trial);
    if (verdict == VERDICT_FALSE || (!verdict && !lookup->context->settings.cache_always &&
                                     !is_worth_proving(lookup, edit, &difference, openings[1])))
        return false;
    return keep_to_themselves(lookup, edit, &difference) &&
           (verdict || run_trial(&trial, openings));
}

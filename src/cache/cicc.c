#include "cache/cicc.h"

#include "base/file.h"
#include "base/units.h"
#include "cache/proof.h"
#include "cache/ptx_result.h"
#include "cache/self_check.h"
#include "cxx/device_edits.h"
#include "job/beside.h"
#include "job/claim.h"
#include "job/idle.h"

#include <unistd.h>

// A trail, one for each object and architecture, describes the last text that was compiled.
enum {
    TRAIL_TOOL,
    TRAIL_FLAGS,
    TRAIL_TEXT_KEY,
    TRAIL_MODULE_ID,
    TRAIL_TEXT,
    TRAIL_IS_KEYED,
    TRAIL_PATHS,
    TRAIL_SOURCE
};

// A key pass is taken to cost this many runs of cudafe++, until it has been measured.
static const double KEY_PASS_PER_CUDAFE = 1.3, LEAST_KEY_PASS_SECONDS = 0.3;

typedef struct {
    const Lookup *lookup;
    DeviceInput input;
    Hash text_key, exact_input;
    DeviceOutput key_pass;
    pid_t early_compile; // or -1
} Attempt;

static bool read_input(const Lookup *lookup, DeviceInput *input) {
    const ToolCall *call = &lookup->call;
    *input = (DeviceInput){};
    return file_read(tool_call_path(call, FILE_INPUT), &input->text) &&
           (call->writes_module_id ||
            file_read(tool_call_path(call, FILE_MODULE_ID), &input->module_id));
}

static Outline compute_keys(Attempt *attempt) {
    const Lookup *lookup = attempt->lookup;
    Outline outline = outline_of(attempt->input.text, false);
    attempt->text_key = lookup_key(lookup, "device text");
    hash_nest(&attempt->text_key, "text", outline.key);
    hash_bytes(&attempt->text_key, "module id", attempt->input.module_id);
    hash_bytes(&attempt->exact_input, lookup->context->job->on_terminal ? "in colour" : "plain",
               attempt->input.text);
    return outline;
}

static bool is_exact(const Attempt *attempt, const Entry *result) {
    return bytes_equal(result->parts[RESULT_EXACT_INPUT], hash_as_bytes(&attempt->exact_input));
}

static bool find_result(const Attempt *attempt, Hash text_key, Entry *result) {
    return ptx_result_find(attempt->lookup, text_key, attempt->input.text, &(Hash){}, result);
}

static bool put_result(const Attempt *attempt, Hash *key, Entry result) {
    result.parts[RESULT_EXACT_INPUT] = hash_as_bytes(&attempt->exact_input);
    return ptx_result_put(attempt->lookup, attempt->text_key, attempt->input.text, key, &result);
}

// A key pass gives the front end's messages, with today's lines, but not the optimiser's. So the
// IR key leads to a result only if the optimiser had nothing to say.
static void link_ir_key(const Lookup *lookup, const DeviceOutput *key_pass, Bytes messages,
                        Hash result_key) {
    if (key_pass->succeeded && bytes_equal(key_pass->finished.outcome.err, messages))
        store_put(lookup->store, ir_key(lookup, key_pass),
                  &(Entry){.parts[0] = hash_as_bytes(&result_key)});
}

// The source's name as given, and its real path. Both go into the compiled code.
static Bytes paths_of(const Lookup *lookup) {
    Words words = lookup->work.command.words;
    return bytes_view(words_quote(WORDS(words_value(words, "--orig_src_file_name"),
                                        words_value(words, "--orig_src_path_name"))));
}

static void leave_trail(const Attempt *attempt, Hash result_key, const Entry *result) {
    const Lookup *lookup = attempt->lookup;
    link_ir_key(lookup, &attempt->key_pass, result->parts[RESULT_MESSAGES], result_key);
    Entry trail = {{hash_as_bytes(&lookup->tool), hash_as_bytes(&lookup->call.flags),
                    hash_as_bytes(&attempt->text_key), attempt->input.module_id,
                    attempt->input.text, bytes_view(attempt->key_pass.succeeded ? "yes" : ""),
                    paths_of(lookup), hash_as_bytes(&lookup->call.source)},
                   result->seconds};
    store_put(lookup->store, lookup_trail_key(lookup), &trail);
}

static void remember(const Attempt *attempt, const Entry *result) {
    Hash key;
    if (put_result(attempt, &key, *result))
        leave_trail(attempt, key, result);
}

// Stored messages name lines, so they are replayed only for the very same input.
static bool reuse_by_text(const Attempt *attempt, Outcome *outcome) {
    Entry result;
    if (!find_result(attempt, attempt->text_key, &result) ||
        (result.parts[RESULT_MESSAGES].size && !is_exact(attempt, &result)) ||
        !ptx_result_deliver(attempt->lookup, &result))
        return false;
    *outcome = (Outcome){.err = result.parts[RESULT_MESSAGES]};
    lookup_count_hit(attempt->lookup, is_exact(attempt, &result) ? "same input" : "same tokens",
                     result.seconds);
    return true;
}

static bool reuse_by_proof(const Attempt *attempt, const Edit *edit, const Entry *old_result) {
    if (old_result->parts[RESULT_MESSAGES].size ||
        !edit_is_proved_harmless(attempt->lookup, edit) ||
        !ptx_result_deliver(attempt->lookup, old_result))
        return false;
    lookup_count_hit(attempt->lookup, "proved unaffected", old_result->seconds);
    remember(attempt, old_result);
    return true;
}

static bool is_worth_key_passes(const Lookup *lookup, double compile_seconds, int passes) {
    const Job *job = lookup->context->job;
    Estimate measured = history_estimate(&job->history, STAGE_KEY, lookup->work.arch);
    double cudafe = job_cudafe_seconds(job);
    double each = measured.is_current ? measured.seconds
                  : cudafe > 0        ? KEY_PASS_PER_CUDAFE * cudafe
                                      : LEAST_KEY_PASS_SECONDS;
    return lookup->context->settings.cache_always || compile_seconds > each * (passes + 0.3);
}

static pid_t start_keying_trail(const Lookup *lookup, const Entry *trail) {
    pid_t helper = beside_start();
    if (helper != 0)
        return helper;
    Entry result;
    Hash text_key, key;
    DeviceInput input = {trail->parts[TRAIL_TEXT], trail->parts[TRAIL_MODULE_ID]};
    if (hash_from_bytes(trail->parts[TRAIL_TEXT_KEY], &text_key) &&
        ptx_result_find(lookup, text_key, input.text, &key, &result)) {
        DeviceOutput key_pass = device_pass_run(lookup, input, PASS_KEY);
        link_ir_key(lookup, &key_pass, result.parts[RESULT_MESSAGES], key);
    }
    _exit(0);
}

// On slots that would be idle, so that a miss does not have to wait for the key passes.
static pid_t start_early_compile(const Attempt *attempt, int key_passes) {
    const Lookup *lookup = attempt->lookup;
    const Job *job = lookup->context->job;
    if (lookup->context->settings.stage_launcher ||
        idle_beside(job, job->architectures * (key_passes + 1)).slots < 0)
        return -1;
    pid_t helper = beside_start();
    if (helper != 0)
        return helper;
    Finished finished = lookup_run(lookup);
    Entry result;
    _exit(!(ptx_result_collect(lookup, &finished, &result) &&
            put_result(attempt, &(Hash){}, result)));
}

// It has written the stage's files, and stored the rest. If it failed, it is simply run again.
static bool finish_early_compile(const Attempt *attempt, Outcome *outcome) {
    Entry result;
    Hash key;
    if (!beside_wait(attempt->early_compile) ||
        !ptx_result_find(attempt->lookup, attempt->text_key, attempt->input.text, &key, &result) ||
        !is_exact(attempt, &result))
        return false;
    *outcome = (Outcome){.err = result.parts[RESULT_MESSAGES]};
    leave_trail(attempt, key, &result);
    return true;
}

// Null on a hit; else the reason for the miss.
static const char *reuse_by_ir(Attempt *attempt, const Entry *trail, Outcome *outcome) {
    const Lookup *lookup = attempt->lookup;
    bool keys_trail = !trail->parts[TRAIL_IS_KEYED].size;
    if (!is_worth_key_passes(lookup, trail->seconds, 1 + keys_trail))
        return "cheaper to compile than to look up";
    if (!self_check_passes(lookup))
        return "toolkit failed the self-check";
    attempt->early_compile = start_early_compile(attempt, 1 + keys_trail);
    pid_t helper = keys_trail ? start_keying_trail(lookup, trail) : -1;
    attempt->key_pass = device_pass_run(lookup, attempt->input, PASS_KEY);
    const DeviceOutput *key_pass = &attempt->key_pass;
    beside_wait(helper);
    Entry link, result;
    Hash key;
    if (!key_pass->succeeded)
        return "the key pass failed";
    if (!store_get(lookup->store, ir_key(lookup, key_pass), &link))
        return bytes_equal(trail->parts[TRAIL_MODULE_ID], attempt->input.module_id)
                   ? "device code changed"
                   : "module id changed";
    if (!hash_from_bytes(link.parts[0], &key) || !store_get(lookup->store, key, &result))
        return "entry removed or damaged";
    beside_cancel(attempt->early_compile);
    attempt->early_compile = -1;
    *outcome = key_pass->finished.outcome;
    result.parts[RESULT_STUB] = key_pass->stub;
    result.parts[RESULT_MODULE_ID] = key_pass->module_id;
    result.parts[RESULT_MESSAGES] = outcome->err;
    if (!ptx_result_deliver(lookup, &result))
        return "unwritable output";
    lookup_count_hit(lookup, "same device code",
                     result.seconds - key_pass->finished.seconds * (1 + keys_trail));
    remember(attempt, &result);
    return nullptr;
}

// Null on a hit; else the reason for the miss.
static const char *reuse(Attempt *attempt, Outcome *outcome) {
    const Lookup *lookup = attempt->lookup;
    Outline outline = compute_keys(attempt);
    Entry trail;
    Hash claimed = attempt->text_key;
    hash_nest(&claimed, "exact", attempt->exact_input);
    claim_stage(lookup->context, STAGE_CICC, lookup->work.arch, claimed);
    if (reuse_by_text(attempt, outcome))
        return nullptr;
    if (!store_get(lookup->store, lookup_trail_key(lookup), &trail))
        return "first compile";
    if (!bytes_equal(trail.parts[TRAIL_TOOL], hash_as_bytes(&lookup->tool)))
        return "toolkit changed";
    if (!bytes_equal(trail.parts[TRAIL_FLAGS], hash_as_bytes(&lookup->call.flags)))
        return "flags changed";
    if (!bytes_equal(trail.parts[TRAIL_SOURCE], hash_as_bytes(&lookup->call.source)))
        return bytes_equal(trail.parts[TRAIL_PATHS], paths_of(lookup)) ? "module id changed"
                                                                       : "the file's path changed";
    Entry old = {};
    Hash old_text_key;
    bool has_old_result = bytes_equal(trail.parts[TRAIL_MODULE_ID], attempt->input.module_id) &&
                          hash_from_bytes(trail.parts[TRAIL_TEXT_KEY], &old_text_key) &&
                          find_result(attempt, old_text_key, &old);
    Edit edit = {.before = outline_of(trail.parts[TRAIL_TEXT], false),
                 .after = outline,
                 .module_id = attempt->input.module_id,
                 .old_output = has_old_result ? old.parts[RESULT_PTX] : (Bytes){},
                 .old_seconds = old.seconds};
    if (has_old_result && reuse_by_proof(attempt, &edit, &old))
        return nullptr;
    if (!lookup->context->settings.cache_always &&
        edit_reaches_device_code(&edit.before, &outline, edit.old_output))
        return "device code changed";
    return reuse_by_ir(attempt, &trail, outcome);
}

Outcome cicc_reuse_or_run(const Lookup *lookup) {
    Attempt attempt = {.lookup = lookup, .early_compile = -1};
    Outcome outcome = {};
    ArenaMark mark = arena_mark();
    if (!read_input(lookup, &attempt.input))
        return lookup_miss(lookup, "unreadable input").outcome;
    const char *reason = reuse(&attempt, &outcome);
    if (!reason)
        return outcome;
    if (finish_early_compile(&attempt, &outcome)) {
        lookup_count_miss(lookup, reason);
        return outcome;
    }
    // Many stand-ins may be waiting for a slot, so none holds megabytes meanwhile.
    if (!attempt.key_pass.succeeded)
        arena_release(mark);
    Finished finished = lookup_miss(lookup, reason);
    Entry result;
    if (ptx_result_collect(lookup, &finished, &result) && read_input(lookup, &attempt.input))
        remember(&attempt, &result);
    return finished.outcome;
}

#include "cache/cicc.h"

#include "base/file.h"
#include "base/units.h"
#include "cache/ir_key.h"
#include "cache/self_check.h"
#include "cxx/text_key.h"
#include "job/beside.h"

#include <unistd.h>

// Three kinds of entry. A result is under the text key. The IR key leads to a text key.
// A trail, one for each object and architecture, describes the last compile.
enum { RESULT_PTX, RESULT_STUB, RESULT_MESSAGES, RESULT_EXACT_INPUT };
enum {
    TRAIL_TOOL,
    TRAIL_FLAGS,
    TRAIL_TEXT_KEY,
    TRAIL_MODULE_ID,
    TRAIL_UNKEYED_TEXT,
    TRAIL_IS_KEYED
};

// A key pass is taken to cost this many runs of cudafe++, until it has been measured.
static const double KEY_PASS_PER_CUDAFE = 1.3, LEAST_KEY_PASS_SECONDS = 0.3;

typedef struct {
    const Lookup *lookup;
    DeviceInput input;
    Hash text_key, exact_input, trail_key;
    DeviceOutput key_pass;
    pid_t early_compile; // or -1
} Attempt;

static Bytes hash_as_bytes(const Hash *hash) {
    return (Bytes){(char *)hash, sizeof *hash, 0};
}

static bool get_result(const Lookup *lookup, Bytes text_key, Entry *result) {
    Hash key;
    if (text_key.size != sizeof key)
        return false;
    memcpy(&key, text_key.data, sizeof key);
    return store_get(lookup->store, key, result);
}

static bool read_input(const Lookup *lookup, DeviceInput *input) {
    const ToolCall *call = &lookup->call;
    *input = (DeviceInput){0};
    return file_read(tool_call_path(call, FILE_INPUT), &input->text) &&
           (call->writes_module_id ||
            file_read(tool_call_path(call, FILE_MODULE_ID), &input->module_id));
}

static void compute_keys(Attempt *attempt) {
    const Lookup *lookup = attempt->lookup;
    const Job *job = lookup->context->job;
    ArenaMark mark = arena_mark();
    TextKeyOptions options = {.keeps_lines = lookup->call.has_line_info};
    file_read(job->silent_host_input, &options.witness);
    attempt->text_key = lookup_key(lookup, "device text");
    hash_nest(&attempt->text_key, "text", text_key(attempt->input.text, options));
    hash_bytes(&attempt->text_key, "module id", attempt->input.module_id);
    hash_bytes(&attempt->exact_input, job->on_terminal ? "in colour" : "plain",
               attempt->input.text);
    hash_text(&attempt->trail_key, "trail of", job->source);
    hash_text(&attempt->trail_key, "object", job->object);
    hash_text(&attempt->trail_key, "architecture", lookup->work.arch);
    arena_release(mark);
}

static bool deliver(const Lookup *lookup, Bytes ptx, Bytes stub, Bytes module_id) {
    const ToolCall *call = &lookup->call;
    return file_write(tool_call_path(call, FILE_OUTPUT), ptx) &&
           file_write(tool_call_path(call, FILE_STUB), stub_with_names(call, stub)) &&
           (!call->writes_module_id || file_write(tool_call_path(call, FILE_MODULE_ID), module_id));
}

static bool is_exact(const Attempt *attempt, const Entry *result) {
    return bytes_equal(result->parts[RESULT_EXACT_INPUT], hash_as_bytes(&attempt->exact_input));
}

static bool put_result(const Attempt *attempt, Entry result) {
    result.parts[RESULT_EXACT_INPUT] = hash_as_bytes(&attempt->exact_input);
    return store_put(attempt->lookup->store, attempt->text_key, &result);
}

// Stored messages name lines, so they are replayed only for the very same input.
static bool reuse_by_text(const Attempt *attempt, Outcome *outcome) {
    const Lookup *lookup = attempt->lookup;
    Entry result;
    if (lookup->call.writes_module_id || !store_get(lookup->store, attempt->text_key, &result))
        return false;
    if ((result.parts[RESULT_MESSAGES].size && !is_exact(attempt, &result)) ||
        !self_check_passes(lookup) ||
        !deliver(lookup, result.parts[RESULT_PTX], result.parts[RESULT_STUB], (Bytes){0}))
        return false;
    *outcome = (Outcome){.err = result.parts[RESULT_MESSAGES]};
    lookup_count_hit(lookup, is_exact(attempt, &result) ? "same input" : "same tokens",
                     result.seconds);
    return true;
}

static bool is_worth_key_passes(const Lookup *lookup, double compile_seconds, int passes) {
    const Job *job = lookup->context->job;
    Estimate measured = history_estimate(&job->history, STAGE_KEY, lookup->work.arch);
    double each = LEAST_KEY_PASS_SECONDS;
    for (const Run *run = job->runs; run < job_runs_end(job); run++)
        if (run->kind == STAGE_CUDAFE && run->result == RUN_DONE)
            each = KEY_PASS_PER_CUDAFE * run->cpu_seconds;
    if (measured.is_current)
        each = measured.seconds;
    return lookup->context->settings.cache_always || compile_seconds > each * (passes + 0.3);
}

// A key pass gives the front end's messages, with today's lines, but not the optimiser's. So the
// IR key leads to a result only if the optimiser had nothing to say.
static void link_ir_key(const Lookup *lookup, const DeviceOutput *key_pass, Bytes messages,
                        Bytes text_key) {
    if (key_pass->succeeded && bytes_equal(key_pass->finished.outcome.err, messages))
        store_put(lookup->store, ir_key(lookup, key_pass), &(Entry){.parts[0] = text_key});
}

static pid_t start_keying_trail(const Lookup *lookup, const Entry *trail) {
    pid_t helper = beside_start();
    if (helper != 0)
        return helper;
    Entry result;
    DeviceInput input = {trail->parts[TRAIL_UNKEYED_TEXT], trail->parts[TRAIL_MODULE_ID]};
    if (get_result(lookup, trail->parts[TRAIL_TEXT_KEY], &result)) {
        DeviceOutput key_pass = device_pass_run(lookup, input, PASS_KEY);
        link_ir_key(lookup, &key_pass, result.parts[RESULT_MESSAGES], trail->parts[TRAIL_TEXT_KEY]);
    }
    _exit(0);
}

static void remember(const Attempt *attempt, Entry result) {
    const Lookup *lookup = attempt->lookup;
    Bytes text_key = hash_as_bytes(&attempt->text_key);
    if (!put_result(attempt, result))
        return;
    link_ir_key(lookup, &attempt->key_pass, result.parts[RESULT_MESSAGES], text_key);
    Entry trail = {{hash_as_bytes(&lookup->call.tool), hash_as_bytes(&lookup->call.flags), text_key,
                    attempt->input.module_id},
                   result.seconds};
    if (attempt->key_pass.succeeded)
        trail.parts[TRAIL_IS_KEYED] = bytes_view("yes");
    else if (is_worth_key_passes(lookup, result.seconds, 2))
        trail.parts[TRAIL_UNKEYED_TEXT] = attempt->input.text;
    store_put(lookup->store, attempt->trail_key, &trail);
}

static bool read_result(const Lookup *lookup, const Finished *finished, Entry *result) {
    const ToolCall *call = &lookup->call;
    Bytes *stub = &result->parts[RESULT_STUB];
    *result =
        (Entry){.parts[RESULT_MESSAGES] = finished->outcome.err, .seconds = finished->seconds};
    if (finished->outcome.status || finished->outcome.out.size ||
        !file_read(tool_call_path(call, FILE_OUTPUT), &result->parts[RESULT_PTX]) ||
        !file_read(tool_call_path(call, FILE_STUB), stub))
        return false;
    *stub = stub_without_names(call, *stub);
    return !bytes_contain(*stub, "tmpxft_"); // it would name a file of this run
}

// On slots that would be idle, so that a miss does not have to wait for the key passes.
static pid_t start_early_compile(const Attempt *attempt, int key_passes) {
    const Lookup *lookup = attempt->lookup;
    if (lookup->context->settings.stage_launcher ||
        !beside_has_room(lookup->context->job, key_passes + 1))
        return -1;
    pid_t helper = beside_start();
    if (helper != 0)
        return helper;
    Finished finished = admit_and_run(lookup->context, lookup->work);
    Entry result;
    _exit(!(read_result(lookup, &finished, &result) && put_result(attempt, result)));
}

// It has written the stage's files, and stored the rest. If it failed, it is simply run again.
static bool finish_early_compile(const Attempt *attempt, Outcome *outcome) {
    Entry result;
    if (!beside_wait(attempt->early_compile) ||
        !store_get(attempt->lookup->store, attempt->text_key, &result) ||
        !is_exact(attempt, &result))
        return false;
    *outcome = (Outcome){.err = result.parts[RESULT_MESSAGES]};
    remember(attempt, result);
    return true;
}

// NULL if an IR key could lead to a result; else the reason for the miss.
static const char *obstacle(const Attempt *attempt, Entry *trail) {
    const Lookup *lookup = attempt->lookup;
    if (!store_get(lookup->store, attempt->trail_key, trail))
        return "first compile";
    if (!bytes_equal(trail->parts[TRAIL_TOOL], hash_as_bytes(&lookup->call.tool)))
        return "toolkit changed";
    if (!bytes_equal(trail->parts[TRAIL_FLAGS], hash_as_bytes(&lookup->call.flags)))
        return "flags changed";
    bool is_keyed = trail->parts[TRAIL_IS_KEYED].size > 0;
    if ((!is_keyed && !trail->parts[TRAIL_UNKEYED_TEXT].size) ||
        !is_worth_key_passes(lookup, trail->seconds, is_keyed ? 1 : 2))
        return "cheaper to compile than to look up";
    return self_check_passes(lookup) ? NULL : "toolkit failed the self-check";
}

// NULL on a hit; else the reason for the miss.
static const char *reuse_by_ir(Attempt *attempt, Outcome *outcome) {
    const Lookup *lookup = attempt->lookup;
    Entry trail, link, result;
    const char *reason = obstacle(attempt, &trail);
    if (reason)
        return reason;
    bool keys_trail = trail.parts[TRAIL_UNKEYED_TEXT].size > 0;
    attempt->early_compile = start_early_compile(attempt, 1 + keys_trail);
    pid_t helper = keys_trail ? start_keying_trail(lookup, &trail) : -1;
    attempt->key_pass = device_pass_run(lookup, attempt->input, PASS_KEY);
    const DeviceOutput *key_pass = &attempt->key_pass;
    beside_wait(helper);
    if (!key_pass->succeeded)
        return "the key pass failed";
    if (!store_get(lookup->store, ir_key(lookup, key_pass), &link))
        return bytes_equal(trail.parts[TRAIL_MODULE_ID], attempt->input.module_id)
                   ? "device code changed"
                   : "module id changed";
    if (!get_result(lookup, link.parts[0], &result))
        return "entry removed or damaged";
    beside_cancel(attempt->early_compile);
    attempt->early_compile = -1;
    if (!deliver(lookup, result.parts[RESULT_PTX], key_pass->stub, key_pass->module_id))
        return "unwritable output";
    *outcome = key_pass->finished.outcome;
    result.parts[RESULT_STUB] = key_pass->stub;
    result.parts[RESULT_MESSAGES] = outcome->err;
    lookup_count_hit(lookup, "same device code",
                     result.seconds - key_pass->finished.seconds * (1 + keys_trail));
    remember(attempt, result);
    return NULL;
}

Outcome cicc_reuse_or_run(const Lookup *lookup) {
    Attempt attempt = {.lookup = lookup, .early_compile = -1};
    Outcome outcome;
    ArenaMark mark = arena_mark();
    if (!read_input(lookup, &attempt.input))
        return lookup_miss(lookup, "unreadable input").outcome;
    compute_keys(&attempt);
    const char *reason = NULL;
    if (reuse_by_text(&attempt, &outcome) || !(reason = reuse_by_ir(&attempt, &outcome)))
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
    if (read_result(lookup, &finished, &result) && read_input(lookup, &attempt.input))
        remember(&attempt, result);
    return finished.outcome;
}

// The key is what the compiler reads from nvcc, but for the device code, which is put into the
// object afterwards. Whatever else the compiler and the assembler read is traced, and checked
// before a result is reused.
#include "cache/host_stage.h"

#include "base/file.h"
#include "base/path.h"
#include "cache/host_input.h"
#include "cache/inputs.h"
#include "cache/proof.h"
#include "cache/remote_stage.h"
#include "job/claim.h"
#include "nvcc/elf.h"
#include "trace/trace.h"

const char HOST_INPUTS[] = ".host-inputs";

enum { RESULT_OBJECT, RESULT_INPUTS, RESULT_MESSAGES, RESULT_EXACT_INPUT };
enum { TRAIL_CONTEXT, TRAIL_TEXT };

static Hash result_key(const HostInput *input, const Outline *outline) {
    Hash key = input->context;
    hash_nest(&key, "text", outline->key);
    return key;
}

static bool get_result(const HostInput *input, const Outline *outline, Entry *result) {
    Store store = input->lookup->store;
    return store_get(store, result_key(input, outline), result) &&
           !inputs_changed(store, result->parts[RESULT_INPUTS]);
}

static void remember(const HostInput *input, Hash key, const Entry *result) {
    const Lookup *lookup = input->lookup;
    if (store_put(lookup->store, key, result))
        store_put(lookup->store, lookup_trail_key(lookup),
                  &(Entry){{hash_as_bytes(&input->context), input->text}, 0});
}

// All but the comments, whose words could be taken for names.
static void add_code(Bytes *code, Bytes text) {
    Lexer lexer = lexer_start(text);
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_PUNCTUATION || *token.text == '/')
            continue;
        bytes_append(code, " ", 1);
        bytes_append(code, token.text, token.size);
    }
}

static bool get_proved_result(const HostInput *input, Outline outline, Entry *result) {
    const Lookup *lookup = input->lookup;
    Entry trail;
    if (!store_get(lookup->store, lookup_trail_key(lookup), &trail) ||
        !bytes_equal(trail.parts[TRAIL_CONTEXT], hash_as_bytes(&input->context)))
        return false;
    Edit edit = {.before = outline_of(trail.parts[TRAIL_TEXT], input->keeps_lines),
                 .after = outline,
                 .other_text = input->stub};
    if (!get_result(input, &edit.before, result) || result->parts[RESULT_MESSAGES].size)
        return false;
    add_code(&edit.other_text, inputs_text(result->parts[RESULT_INPUTS], ".h"));
    add_code(&edit.other_text, inputs_text(result->parts[RESULT_INPUTS], ".hpp"));
    edit.old_output = result->parts[RESULT_OBJECT];
    edit.old_seconds = result->seconds;
    if (!edit_is_proved_harmless(lookup, &edit))
        return false;
    remember(input, result_key(input, &outline), result);
    return true;
}

// Stored messages name lines, so they are replayed only for the very same input.
static bool reuse(const HostInput *input, Hash *key, Outcome *outcome) {
    const Lookup *lookup = input->lookup;
    Entry result;
    Bytes object;
    Outline outline = outline_of(input->text, input->keeps_lines);
    *key = result_key(input, &outline);
    claim_stage(lookup->context, STAGE_HOST, "", *key);
    bool is_same = get_result(input, &outline, &result);
    if (!(is_same || get_proved_result(input, outline, &result)) ||
        (result.parts[RESULT_MESSAGES].size &&
         !bytes_equal(result.parts[RESULT_EXACT_INPUT], hash_as_bytes(&input->exact))) ||
        !elf_replace_section(result.parts[RESULT_OBJECT], input->fatbin.section, input->fatbin.data,
                             &object) ||
        !file_append(path_join(lookup->context->job->folder, HOST_INPUTS),
                     result.parts[RESULT_INPUTS]) ||
        !file_write(tool_call_path(&lookup->call, FILE_OUTPUT), object))
        return false;
    lookup_count_hit(lookup, is_same ? "same tokens" : "proved unaffected", result.seconds);
    *outcome = (Outcome){.err = result.parts[RESULT_MESSAGES]};
    return true;
}

// The object must hold the fatbin's data and nothing else in that section.
static bool holds_only_the_fatbin(Bytes object, const Fatbin *fatbin) {
    Bytes same;
    return elf_replace_section(object, fatbin->section, fatbin->data, &same) &&
           bytes_equal(same, object);
}

static Outcome compile_and_store(const Lookup *lookup, Hash key) {
    const char *object = tool_call_path(&lookup->call, FILE_OUTPUT);
    Observation observation = observation_start(lookup->store, nullptr);
    words_add(&observation.ignored_folders, lookup->context->job->folder);
    Trace trace = trace_start();
    Work work = lookup->work;
    const RemoteStage *remote = remote_stage_offer(lookup, &lookup->call, &work);
    Finished finished = admit_and_run(lookup->context, work);
    Bytes events = trace_finish(&trace);
    trace_pass_on(events);
    const Outcome *outcome = &finished.outcome;
    if (trace_got_in_the_way(&trace, events, outcome))
        return lookup_bypass(lookup, "the compiler does not show what it reads").outcome;
    lookup_count_miss(lookup, "new input or flags");
    Inputs inputs = {.list = remote->other_inputs};
    HostInput input;
    Entry result = {.parts[RESULT_MESSAGES] = outcome->err, .seconds = finished.seconds};
    if (outcome->status || outcome->out.size ||
        (!inputs.list.size && inputs_from_events(&observation, events, &inputs)) ||
        inputs.written.count > 1 || !file_read(object, &result.parts[RESULT_OBJECT]) ||
        !host_input_read(lookup, &input) ||
        !holds_only_the_fatbin(result.parts[RESULT_OBJECT], &input.fatbin))
        return *outcome;
    result.parts[RESULT_INPUTS] = inputs.list;
    result.parts[RESULT_EXACT_INPUT] = hash_as_bytes(&input.exact);
    remember(&input, key, &result);
    return *outcome;
}

Outcome host_stage_reuse_or_run(const Lookup *lookup) {
    HostInput input;
    Hash key;
    Outcome outcome;
    ArenaMark mark = arena_mark();
    if (!host_input_read(lookup, &input))
        return lookup_bypass(lookup, "unknown inputs or outputs").outcome;
    if (reuse(&input, &key, &outcome))
        return outcome;
    arena_release(mark); // many stand-ins may be waiting for a slot, so none holds megabytes
    return compile_and_store(lookup, key);
}

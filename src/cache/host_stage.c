// The input is preprocessed text that cudafe++ wrote again, with directives that bring in the stub,
// the fatbin and a few of the toolkit's headers. The first three are the key. Whatever else the
// compiler and the assembler read is traced, and checked before a result is reused.
#include "cache/host_stage.h"

#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "cache/inputs.h"
#include "cache/proof.h"
#include "trace/trace.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>

const char HOST_INPUTS[] = ".host-inputs";

enum { RESULT_OBJECT, RESULT_INPUTS };
enum { TRAIL_CONTEXT, TRAIL_TEXT };

typedef struct {
    const Lookup *lookup;
    Bytes text, stub;
    bool keeps_lines;
    Hash context; // all of the key but the text
} HostInput;

// Moves past the matching #endif, unless there is an #else.
static bool skip_block(Lexer *lexer) {
    Lexer ahead = *lexer;
    for (long depth = 1; depth;) {
        Token token = lexer_next(&ahead);
        bool is_directive = token.kind == TOKEN_DIRECTIVE;
        if (token.kind == TOKEN_END || (is_directive && token_starts(token, "#el")))
            return false;
        depth += is_directive ? token_starts(token, "#if") - token_starts(token, "#endif") : 0;
    }
    *lexer = ahead;
    return true;
}

// cudafe++ keeps the bodies of device functions, between "#if 0" and "#endif".
static Bytes visible_part(Bytes text) {
    Bytes visible = {0};
    visible.data = arena_grow(NULL, &visible.capacity, text.size + 1, 1);
    Lexer lexer = lexer_start(text);
    const char *copied = lexer.at;
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        long line = lexer.physical_line;
        if (token.kind != TOKEN_DIRECTIVE || !token_is(token, "#if 0") || !skip_block(&lexer))
            continue;
        bytes_append(&visible, copied, (size_t)(token.text - copied));
        for (; line < lexer.physical_line; line++)
            bytes_append(&visible, "\n", 1);
        copied = lexer.at;
    }
    bytes_append(&visible, copied, (size_t)(lexer.end - copied));
    return visible;
}

// nvcc's names hold its process id.
static Bytes without_run_names(Bytes text, const char *folder, const char *input) {
    const char *name = path_name(input);
    return bytes_replace(bytes_replace(text, folder, ""), text_copy(name, strcspn(name, "-")), "");
}

static bool read_input(const Lookup *lookup, HostInput *input) {
    const char *path = tool_call_path(&lookup->call, FILE_INPUT),
               *folder = lookup->context->job->folder;
    char compiler[PATH_MAX];
    Bytes text, stub, fatbin;
    glob_t fatbins = {0};
    bool is_read =
        text_ends(path, ".cudafe1.cpp") && text_equal(path_parent(path), folder) &&
        file_read(path, &text) &&
        file_read(text_format("%.*s.stub.c", (int)(strlen(path) - strlen(".cpp")), path), &stub) &&
        glob(path_join(quote_for_glob(folder), "*.fatbin.c"), 0, NULL, &fatbins) == 0 &&
        fatbins.gl_pathc == 1 && file_read(fatbins.gl_pathv[0], &fatbin) &&
        realpath(lookup->call.words.items[0], compiler);
    globfree(&fatbins);
    if (!is_read)
        return false;
    // Clang puts the position of a lambda in __PRETTY_FUNCTION__.
    *input =
        (HostInput){lookup, without_run_names(visible_part(text), folder, path),
                    without_run_names(stub, folder, path),
                    strstr(path_name(compiler), "clang") != NULL, lookup_key(lookup, "host text")};
    hash_nest(&input->context, "stub", outline_of(input->stub, input->keeps_lines).key);
    hash_bytes(&input->context, "fatbin", fatbin);
    hash_text(&input->context, "assembler", path_find_program("as", getenv("PATH")));
    return true;
}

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
    if (!get_result(input, &edit.before, result))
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

static bool reuse(const Lookup *lookup, Hash *key) {
    HostInput input;
    Entry result;
    *key = (Hash){0};
    if (!read_input(lookup, &input))
        return false;
    Outline outline = outline_of(input.text, input.keeps_lines);
    *key = result_key(&input, &outline);
    bool is_same = get_result(&input, &outline, &result);
    if (!(is_same || get_proved_result(&input, outline, &result)) ||
        !file_append(path_join(lookup->context->job->folder, HOST_INPUTS),
                     result.parts[RESULT_INPUTS]) ||
        !file_write(tool_call_path(&lookup->call, FILE_OUTPUT), result.parts[RESULT_OBJECT]))
        return false;
    lookup_count_hit(lookup, is_same ? "same tokens" : "proved unaffected", result.seconds);
    return true;
}

// Messages name lines, which the key does not fix, so only a silent compile is stored.
static Outcome compile_and_store(const Lookup *lookup, Hash key) {
    const char *object = tool_call_path(&lookup->call, FILE_OUTPUT);
    Observation observation = observation_start(lookup->store, NULL);
    words_add(&observation.ignored_folders, lookup->context->job->folder);
    Trace trace = trace_start();
    Finished finished = admit_and_run(lookup->context, lookup->work);
    Bytes events = trace_finish(&trace);
    trace_pass_on(events);
    const Outcome *outcome = &finished.outcome;
    if (trace_got_in_the_way(&trace, events, outcome))
        return lookup_bypass(lookup, "the compiler does not show what it reads").outcome;
    lookup_count_miss(lookup, "new input or flags");
    Inputs inputs;
    HostInput input;
    Entry result = {.seconds = finished.seconds};
    if (outcome->status || outcome->out.size || outcome->err.size ||
        inputs_from_events(&observation, events, &inputs) || inputs.written.count != 1 ||
        !file_read(object, &result.parts[RESULT_OBJECT]) || !read_input(lookup, &input))
        return *outcome;
    result.parts[RESULT_INPUTS] = inputs.list;
    remember(&input, key, &result);
    return *outcome;
}

Outcome host_stage_reuse_or_run(const Lookup *lookup) {
    Hash key;
    ArenaMark mark = arena_mark();
    bool is_hit = reuse(lookup, &key);
    arena_release(mark); // many stand-ins may be waiting for a slot, so none holds megabytes
    if (is_hit)
        return (Outcome){0};
    return hash_equal(key, (Hash){0}) ? lookup_bypass(lookup, "unknown inputs or outputs").outcome
                                      : compile_and_store(lookup, key);
}

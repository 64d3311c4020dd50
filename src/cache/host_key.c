// The input is preprocessed text that cudafe++ wrote again, with a few directives that bring in
// the stub, the fatbin and the toolkit's headers. Preprocessing just those directives shows
// everything else that the compile depends on, in a tenth of the time that the whole text takes.
#include "cache/host_key.h"

#include "base/file.h"
#include "base/path.h"
#include "cache/lexer.h"
#include "cache/text_key.h"

#include <stdlib.h>

// Below this there is little but cuda_runtime.h, and the key would cost a fifth of the compile.
enum { SMALLEST_INPUT = 1400 << 10 };

static Bytes directives_of(Bytes text) {
    Bytes directives = {0};
    Lexer lexer = lexer_start(text);
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        if (token.kind == TOKEN_DIRECTIVE)
            bytes_format(&directives, "%.*s\n", (int)token.size, token.text);
    return directives;
}

// -dD lists every macro. -v shows the compiler proper, and what -march=native stands for.
static Outcome preprocess(const Lookup *lookup, const char *path) {
    const ToolCall *call = &lookup->call;
    Work work = {.kind = STAGE_KEY, .arch = "host", .command.words = words_from(call->words.items)};
    for (const ToolFile *file = call->files; file < call->files + call->file_count; file++)
        work.command.words.items[file->word] = file->role == FILE_INPUT ? (char *)path : "-";
    words_add_all(&work.command.words, WORDS("-E", "-P", "-dD", "-v", "-w").items);
    return admit_and_run(lookup->context, work).outcome;
}

const char *host_key(const Lookup *lookup, Hash *key) {
    const Job *job = lookup->context->job;
    const char *input = tool_call_path(&lookup->call, FILE_INPUT);
    const char *directives = path_join(job->folder, "directives.cpp");
    Bytes text;
    if (!text_ends(input, ".cudafe1.cpp") || !text_equal(path_parent(input), job->folder))
        return "unknown inputs or outputs";
    if (file_size(input) < SMALLEST_INPUT && !lookup->context->settings.cache_always)
        return "cheaper to compile than to look up";
    if (!file_read(input, &text) || !file_write(directives, directives_of(text)))
        return "unreadable input";
    if (bytes_contain(text, "incbin") || bytes_contain(text, ".include"))
        return "assembly that reads a file";
    Outcome included = preprocess(lookup, directives);
    if (included.status)
        return "the key pass failed";

    const char *run_name = text_copy(path_name(input), strlen(path_name(input)) - strlen(".cpp"));
    Bytes whole = bytes_replace(text, run_name, "");
    bytes_append(&whole, "\n", 1);
    bytes_append(&whole, included.out.data, included.out.size);
    // clang puts the position of a lambda in __PRETTY_FUNCTION__.
    TextKeyOptions options = {.keeps_lines = bytes_contain(included.out, "#define __clang__"),
                              .witness = *job->silent_host_input ? whole : (Bytes){0}};
    const char *assembler = path_find_program("as", getenv("PATH"));
    *key = lookup_key(lookup, "host text");
    hash_nest(key, "text", text_key(whole, options));
    hash_bytes(key, "compiler", bytes_replace(included.err, job->folder, ""));
    hash_file_identity(key, "assembler", assembler ? assembler : "");
    return NULL;
}

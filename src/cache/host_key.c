// The input is preprocessed text that cudafe++ wrote again, with a few directives that bring in
// the stub, the fatbin and the toolkit's headers. Preprocessing just those directives shows
// everything else that the compile depends on, in a tenth of the time that the whole text takes.
#include "cache/host_key.h"

#include "base/file.h"
#include "base/path.h"
#include "cxx/lexer.h"
#include "cxx/text_key.h"

#include <stdlib.h>

// Below this there is little but cuda_runtime.h, and the key would cost a fifth of the compile.
enum { SMALLEST_INPUT = 1400 << 10 };

typedef struct {
    Bytes visible, directives;
} HostText;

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
static HostText split_text(Bytes text) {
    HostText split = {0};
    split.visible.data = arena_grow(NULL, &split.visible.capacity, text.size + 1, 1);
    Lexer lexer = lexer_start(text);
    const char *copied = lexer.at;
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_DIRECTIVE)
            continue;
        long line = lexer.physical_line;
        if (!token_is(token, "#if 0") || !skip_block(&lexer)) {
            bytes_format(&split.directives, "%.*s\n", (int)token.size, token.text);
            continue;
        }
        bytes_append(&split.visible, copied, (size_t)(token.text - copied));
        for (; line < lexer.physical_line; line++)
            bytes_append(&split.visible, "\n", 1);
        copied = lexer.at;
    }
    bytes_append(&split.visible, copied, (size_t)(lexer.end - copied));
    return split;
}

// Whether a warning is on that even a plain declaration can draw.
static bool is_fussy(Words flags, Bytes directives) {
    static const char *const WARNINGS[] = {"padded",    "redundant-decls", "larger-than",
                                           "long-long", "-compat",         "unused-const-variable"};
    Words sources = words_split(bytes_text(directives), "\n");
    words_add_all(&sources, flags.items);
    for (size_t i = 0; i < sources.count; i++) {
        const char *flag = strstr(sources.items[i], "-W");
        if (!flag || text_starts(flag, "-Wno-") || strstr(sources.items[i], " ignored "))
            continue;
        for (size_t j = 0; j < COUNT_OF(WARNINGS); j++)
            if (strstr(flag, WARNINGS[j]))
                return true;
    }
    return false;
}

// GCC emits unused constants unless it optimises, and warns of inline ones before C++17.
static bool ignores_unused_constants(Words flags) {
    if (words_have(flags, "-std=c++11") || words_have(flags, "-std=c++14"))
        return false;
    for (size_t i = flags.count; i-- > 0;)
        if (text_starts(flags.items[i], "-O"))
            return !text_equal(flags.items[i], "-O0");
    return false;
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
    HostText split;
    if (!text_ends(input, ".cudafe1.cpp") || !text_equal(path_parent(input), job->folder))
        return "unknown inputs or outputs";
    if (file_size(input) < SMALLEST_INPUT && !lookup->context->settings.cache_always)
        return "cheaper to compile than to look up";
    if (!file_read(input, &text) || !file_write(directives, (split = split_text(text)).directives))
        return "unreadable input";
    if (bytes_contain(text, "incbin") || bytes_contain(text, ".include"))
        return "assembly that reads a file";
    Outcome included = preprocess(lookup, directives);
    if (included.status)
        return "the key pass failed";

    const char *run_name = text_copy(path_name(input), strlen(path_name(input)) - strlen(".cpp"));
    Bytes whole = bytes_replace(split.visible, run_name, "");
    bytes_append(&whole, "\n", 1);
    bytes_append(&whole, included.out.data, included.out.size);
    // clang puts the position of a lambda in __PRETTY_FUNCTION__, and warns of plain declarations.
    bool is_clang = bytes_contain(included.out, "#define __clang__");
    bool has_witness =
        *job->silent_host_input && !is_clang && !is_fussy(lookup->call.words, split.directives);
    TextKeyOptions options = {.keeps_lines = is_clang,
                              .keeps_constants = !ignores_unused_constants(lookup->call.words),
                              .witness = has_witness ? whole : (Bytes){0}};
    const char *assembler = path_find_program("as", getenv("PATH"));
    *key = lookup_key(lookup, "host text");
    hash_nest(key, "text", text_key(whole, options));
    hash_bytes(key, "compiler", bytes_replace(included.err, job->folder, ""));
    hash_file_identity(key, "assembler", assembler ? assembler : "");
    return NULL;
}

#include "cache/host_input.h"

#include "base/file.h"
#include "base/path.h"
#include "cxx/outline.h"
#include "nvcc/dry_run.h"

#include <limits.h>
#include <stdlib.h>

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
    Bytes visible = {};
    visible.data = arena_grow(nullptr, &visible.capacity, text.size + 1, 1);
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

static Bytes without_run_names(Bytes text, const char *input) {
    return bytes_replace(bytes_replace(text, path_parent(input), ""), nvcc_run_name(input), "");
}

// cicc numbers this parameter by how many temporaries the device code had.
static Bytes with_steady_parameter(Bytes stub) {
    static const char CALLBACK[] = "__nv_cudaEntityRegisterCallback(void **__T";
    const char *number = strstr(bytes_text(stub), CALLBACK);
    if (!number)
        return stub;
    number += strlen(CALLBACK);
    const char *name = text_format("__T%.*s", (int)strspn(number, "0123456789"), number);
    stub = bytes_replace(stub, text_format("%s)", name), "__T)");
    return bytes_replace(stub, text_format("%s,", name), "__T,");
}

Words host_input_files(const Lookup *lookup) {
    const char *folder = lookup->context->job->folder;
    char *path = (char *)tool_call_path(&lookup->call, FILE_INPUT);
    if (!text_ends(path, ".cudafe1.cpp") || !text_equal(path_parent(path), folder))
        return (Words){};
    char *stub_path = text_format("%.*s.stub.c", (int)(strlen(path) - strlen(".cpp")), path);
    const char *stub = file_text(stub_path), *end = strstr(stub, ".fatbin.c\""),
               *start = end ? memrchr(stub, '"', (size_t)(end - stub)) : nullptr;
    return start ? WORDS(path, stub_path,
                         text_format("%s/%.*s.fatbin.c", folder, (int)(end - start - 1), start + 1))
                 : (Words){};
}

bool host_input_read(const Lookup *lookup, HostInput *input) {
    const Job *job = lookup->context->job;
    Words files = host_input_files(lookup);
    char compiler[PATH_MAX];
    Bytes text, stub, fatbin;
    *input = (HostInput){.lookup = lookup, .context = lookup_key(lookup, "host text")};
    if (!files.count || !file_read(files.items[0], &text) || !file_read(files.items[1], &stub) ||
        !file_read(files.items[2], &fatbin) || !fatbin_read(fatbin, &input->fatbin) ||
        !realpath(lookup->call.words.items[0], compiler))
        return false;
    const char *path = files.items[0];
    input->text = without_run_names(visible_part(text), path);
    input->stub = with_steady_parameter(without_run_names(stub, path));
    // Clang puts the position of a lambda in __PRETTY_FUNCTION__.
    input->keeps_lines = strstr(path_name(compiler), "clang") != nullptr;
    hash_nest(&input->context, "stub", outline_of(input->stub, input->keeps_lines).key);
    hash_bytes(&input->context, "fatbin", input->fatbin.frame);
    hash_text(&input->context, "assembler", path_find_program("as", getenv("PATH")));
    hash_bytes(&input->exact, job->on_terminal ? "in colour" : "plain", input->text);
    hash_nest(&input->exact, "stub", outline_of(input->stub, true).key);
    return true;
}

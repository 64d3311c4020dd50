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

static bool read_fatbin(const char *folder, Bytes stub, Fatbin *fatbin) {
    const char *end = strstr(bytes_text(stub), ".fatbin.c\""),
               *start = end ? memrchr(stub.data, '"', (size_t)(end - stub.data)) : NULL;
    Bytes text;
    return start &&
           file_read(text_format("%s/%.*s.fatbin.c", folder, (int)(end - start - 1), start + 1),
                     &text) &&
           fatbin_read(text, fatbin);
}

bool host_input_read(const Lookup *lookup, HostInput *input) {
    const Job *job = lookup->context->job;
    const char *path = tool_call_path(&lookup->call, FILE_INPUT);
    char compiler[PATH_MAX];
    Bytes text, stub;
    *input = (HostInput){.lookup = lookup, .context = lookup_key(lookup, "host text")};
    if (!text_ends(path, ".cudafe1.cpp") || !text_equal(path_parent(path), job->folder) ||
        !file_read(path, &text) ||
        !file_read(text_format("%.*s.stub.c", (int)(strlen(path) - strlen(".cpp")), path), &stub) ||
        !read_fatbin(job->folder, stub, &input->fatbin) ||
        !realpath(lookup->call.words.items[0], compiler))
        return false;
    input->text = without_run_names(visible_part(text), path);
    input->stub = with_steady_parameter(without_run_names(stub, path));
    // Clang puts the position of a lambda in __PRETTY_FUNCTION__.
    input->keeps_lines = strstr(path_name(compiler), "clang") != NULL;
    hash_nest(&input->context, "stub", outline_of(input->stub, input->keeps_lines).key);
    hash_bytes(&input->context, "fatbin", input->fatbin.frame);
    hash_text(&input->context, "assembler", path_find_program("as", getenv("PATH")));
    hash_bytes(&input->exact, job->on_terminal ? "in colour" : "plain", input->text);
    hash_nest(&input->exact, "stub", outline_of(input->stub, true).key);
    return true;
}

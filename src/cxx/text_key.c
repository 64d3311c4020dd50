#include "cxx/text_key.h"

#include "cxx/positions.h"
#include "cxx/unused.h"

typedef struct {
    Lexer lexer;
    bool keeps_lines, keeps_constants;
    Bytes output;
    Names names;
    KernelFrame kernel_frame;
    Splitter splitter;
    Removables removables;

    // Of the declaration being read:
    size_t output_start;
    Token emitted_file;
} Scan;

static void emit_position(Scan *scan, Token token) {
    const Lexer *lexer = &scan->lexer;
    long position[] = {lexer->line, token.text - lexer->line_start};
    bytes_append(&scan->output, position, sizeof position);
    if (!tokens_equal(scan->emitted_file, lexer->file))
        bytes_append(&scan->output, lexer->file.text, lexer->file.size);
    scan->emitted_file = lexer->file;
}

// Each declaration's output stands alone, so that leaving one out does not disturb the next.
static void emit(Scan *scan, Token token, const char *previous_end) {
    bool is_first = scan->splitter.count == 0;
    bool is_spaced = token.text > previous_end;
    if (scan->keeps_lines ? is_first || is_spaced : kernel_frame_holds(&scan->kernel_frame, token))
        emit_position(scan, token);
    // A system header is compiled with other warnings.
    if (is_first || is_spaced)
        bytes_append(&scan->output, scan->lexer.in_system_header ? "\1" : "\2", 1);
    bytes_append(&scan->output, token.text, token.size);
    if (token.kind == TOKEN_DIRECTIVE)
        bytes_append(&scan->output, "\n", 1);
}

static void count_names_in_directive(Scan *scan, Token directive) {
    Lexer inner = lexer_start(bytes_view(text_copy(directive.text + 1, directive.size - 1)));
    for (Token token; (token = lexer_next(&inner)).kind != TOKEN_END;)
        if (token.kind == TOKEN_NAME)
            names_find(&scan->names, token)->count++;
}

static void end_declaration(Scan *scan, Declaration declaration) {
    PlainDeclaration plain;
    if (declaration.count && plain_read(declaration, &scan->names, &plain) &&
        !scan->lexer.in_system_header && !(plain.is_constant && scan->keeps_constants))
        removables_add(&scan->removables, declaration, &plain, scan->output_start,
                       scan->output.size);
    scan->emitted_file = (Token){.text = ""};
    scan->output_start = scan->output.size;
}

static void scan_text(Scan *scan) {
    const char *previous_end = scan->lexer.at;
    Declaration ended = {0};
    end_declaration(scan, ended);
    for (Token token; (token = lexer_next(&scan->lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_MARKER)
            continue;
        emit(scan, token, previous_end);
        previous_end = token.text + token.size;
        if (token.kind == TOKEN_NAME)
            names_find(&scan->names, token)->count++;
        else if (token.kind == TOKEN_DIRECTIVE)
            count_names_in_directive(scan, token);
        if (splitter_take(&scan->splitter, token, &ended))
            end_declaration(scan, ended);
    }
}

// Moves what is kept to the front.
static void drop_unused(Bytes *output, const Removables *removables) {
    size_t kept = 0, from = 0;
    for (const Removable *item = removables->items; item < removables->items + removables->count;
         item++) {
        if (item->is_used)
            continue;
        memmove(output->data + kept, output->data + from, item->start - from);
        kept += item->start - from;
        from = item->end;
    }
    memmove(output->data + kept, output->data + from, output->size - from);
    output->size -= from - kept;
}

Hash text_key(Bytes text, TextKeyOptions options) {
    ArenaMark mark = arena_mark();
    Scan *scan = arena_alloc(sizeof *scan);
    scan->lexer = lexer_start(text);
    scan->keeps_lines = options.keeps_lines || observes_lines(text);
    scan->output.data = arena_grow(NULL, &scan->output.capacity, text.size + text.size / 4 + 1, 1);
    scan->keeps_constants = options.keeps_constants;
    scan_text(scan);
    if (splitter_is_sure(&scan->splitter)) {
        removables_find_used(&scan->removables, &scan->names, options.witness);
        drop_unused(&scan->output, &scan->removables);
    }
    Hash key = {0};
    hash_bytes(&key, scan->keeps_lines ? "tokens and lines" : "tokens", scan->output);
    arena_release(mark);
    return key;
}

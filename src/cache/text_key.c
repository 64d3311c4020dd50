#include "cache/text_key.h"

#include "cache/prototype.h"

enum { LONGEST_DECLARATION = 256, DEEPEST_SCOPE = 64 };

typedef struct {
    Token name;
    Bytes source;
    size_t start, end; // in the scan's output
} Prototype;

typedef struct {
    Lexer lexer;
    bool keeps_lines;
    Bytes output;
    Names names;
    bool is_confused; // the braces do not add up, so nothing is known about scope

    // Of the declaration being read:
    Token tokens[LONGEST_DECLARATION];
    size_t token_count, output_start;
    Token emitted_file;
    long depth; // of braces inside it

    bool scope_is_namespace[DEEPEST_SCOPE]; // or a linkage block
    size_t scope_count, namespace_count;

    Prototype *prototypes;
    size_t prototype_count, prototype_capacity;
} Scan;

static void emit_position(Scan *scan, Token token) {
    const Lexer *lexer = &scan->lexer;
    long position[] = {lexer->line, token.text - lexer->line_start};
    bytes_append(&scan->output, position, sizeof position);
    Token *last = &scan->emitted_file;
    bool is_same_file =
        last->size == lexer->file.size &&
        (last->text == lexer->file.text || memcmp(last->text, lexer->file.text, last->size) == 0);
    if (!is_same_file)
        bytes_append(&scan->output, lexer->file.text, lexer->file.size);
    *last = lexer->file;
}

// Each declaration's output stands alone, so that leaving one out does not disturb the next.
static void emit(Scan *scan, Token token, const char *previous_end) {
    bool is_first = scan->token_count == 0;
    bool is_spaced = token.text > previous_end;
    // The stub that launches a kernel is marked with the kernel's line.
    if (scan->keeps_lines ? is_first || is_spaced : token_is(token, "global"))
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

static void start_declaration(Scan *scan) {
    scan->token_count = 0;
    scan->emitted_file = (Token){.text = ""};
    scan->output_start = scan->output.size;
}

static void end_declaration(Scan *scan) {
    Declaration declaration = {scan->tokens, scan->token_count, scan->namespace_count == 0};
    if (scan->token_count <= LONGEST_DECLARATION) {
        const Token *name =
            scan->lexer.in_system_header ? NULL : prototype_name(declaration, &scan->names);
        if (name) {
            scan->prototypes = arena_grow(scan->prototypes, &scan->prototype_capacity,
                                          scan->prototype_count + 1, sizeof(Prototype));
            Bytes source = {(char *)scan->tokens[0].text,
                            (size_t)(scan->lexer.at - scan->tokens[0].text), 0};
            scan->prototypes[scan->prototype_count++] =
                (Prototype){*name, source, scan->output_start, scan->output.size};
        }
        prototype_learn_type(declaration, &scan->names);
    }
    start_declaration(scan);
}

static void open_brace(Scan *scan) {
    const Token *tokens = scan->tokens;
    bool is_namespace = token_is(tokens[0], "namespace") ||
                        (token_is(tokens[0], "inline") && token_is(tokens[1], "namespace"));
    bool is_linkage =
        scan->token_count == 3 && token_is(tokens[0], "extern") && *tokens[1].text == '"';
    if ((!is_namespace && !is_linkage) || scan->scope_count == DEEPEST_SCOPE) {
        scan->depth = 1;
        return;
    }
    scan->scope_is_namespace[scan->scope_count++] = is_namespace;
    scan->namespace_count += is_namespace;
    start_declaration(scan);
}

static void close_scope(Scan *scan) {
    if (scan->scope_count)
        scan->namespace_count -= scan->scope_is_namespace[--scan->scope_count];
    else
        scan->is_confused = true;
    start_declaration(scan);
}

// After a function's body comes the next declaration; after a class or an initialiser, more of
// this one. Taking that rest for a declaration is harmless, as it never starts with a type;
// but it may after a requires-expression, and a typedef's name is still to come.
static bool ends_with_its_braces(const Scan *scan) {
    for (size_t i = 0; i < scan->token_count && i < LONGEST_DECLARATION; i++)
        if (token_is(scan->tokens[i], "typedef") || token_is(scan->tokens[i], "requires"))
            return false;
    return scan->token_count <= LONGEST_DECLARATION;
}

// A pragma may apply to the declaration after it, which then has to stay where it is.
static bool stands_alone(Token directive) {
    return !token_starts(directive, "#pragma") ||
           token_starts(directive, "#pragma GCC diagnostic") ||
           token_starts(directive, "#pragma GCC visibility") ||
           token_starts(directive, "#pragma nv_diag");
}

static void follow_structure(Scan *scan, Token token) {
    int mark = token.kind == TOKEN_PUNCTUATION ? (unsigned char)*token.text : 0;
    if ((mark == '<' && token.text[1] == '%') || (mark == '%' && token.text[1] == '>'))
        scan->is_confused = true; // digraphs for braces
    bool was_inside = scan->depth > 0;
    if (was_inside && (scan->depth += (mark == '{') - (mark == '}')) > 0)
        return;
    if (scan->token_count < LONGEST_DECLARATION)
        scan->tokens[scan->token_count] = token;
    scan->token_count++;
    if (was_inside ? ends_with_its_braces(scan) : mark == ';')
        end_declaration(scan);
    else if (!was_inside && mark == '{')
        open_brace(scan);
    else if (!was_inside && mark == '}')
        close_scope(scan);
    else if (token.kind == TOKEN_DIRECTIVE && scan->token_count == 1 && stands_alone(token))
        start_declaration(scan);
}

static void scan_text(Scan *scan) {
    const char *previous_end = scan->lexer.at;
    start_declaration(scan);
    for (Token token; (token = lexer_next(&scan->lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_MARKER)
            continue;
        emit(scan, token, previous_end);
        previous_end = token.text + token.size;
        if (token.kind == TOKEN_NAME)
            names_find(&scan->names, token)->count++;
        else if (token.kind == TOKEN_DIRECTIVE)
            count_names_in_directive(scan, token);
        follow_structure(scan, token);
    }
    scan->is_confused |= scan->depth || scan->scope_count;
}

// Moves what is kept to the front of the output. The witness has its prototypes in the same order.
static void drop_unused_prototypes(Scan *scan, Bytes witness) {
    size_t kept = 0, from = 0;
    const char *seen = bytes_text(witness), *witness_end = seen + witness.size;
    for (const Prototype *prototype = scan->prototypes;
         prototype < scan->prototypes + scan->prototype_count; prototype++) {
        const char *found = NULL;
        if (names_find(&scan->names, prototype->name)->count == 1)
            found = memmem(seen, (size_t)(witness_end - seen), prototype->source.data,
                           prototype->source.size);
        if (!found)
            continue;
        seen = found;
        memmove(scan->output.data + kept, scan->output.data + from, prototype->start - from);
        kept += prototype->start - from;
        from = prototype->end;
    }
    memmove(scan->output.data + kept, scan->output.data + from, scan->output.size - from);
    scan->output.size -= from - kept;
}

// These give a program the position of its own calls.
static bool observes_lines(Bytes text) {
    const char *end = bytes_text(text) + text.size;
    for (const char *at = bytes_text(text); (at = memmem(at, (size_t)(end - at), "__builtin_", 10));
         at++)
        if (text_starts(at + 10, "LINE") || text_starts(at + 10, "COLUMN") ||
            text_starts(at + 10, "FILE") || text_starts(at + 10, "source_location"))
            return true;
    return false;
}

Hash text_key(Bytes text, TextKeyOptions options) {
    ArenaMark mark = arena_mark();
    Scan *scan = arena_alloc(sizeof *scan);
    scan->lexer = lexer_start(text);
    scan->keeps_lines = options.keeps_lines || observes_lines(text);
    scan->output.data = arena_grow(NULL, &scan->output.capacity, text.size + text.size / 4 + 1, 1);
    scan_text(scan);
    if (!scan->is_confused)
        drop_unused_prototypes(scan, options.witness);
    Hash key = {0};
    hash_bytes(&key, scan->keeps_lines ? "tokens and lines" : "tokens", scan->output);
    arena_release(mark);
    return key;
}

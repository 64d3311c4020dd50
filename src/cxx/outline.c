#include "cxx/outline.h"

#include "cxx/positions.h"

typedef struct {
    Lexer lexer;
    bool keeps_lines;
    Token main_file;
    bool in_main_file;
    KernelFrame kernel_frame;

    // Of the piece being read:
    Piece piece;
    Bytes tokens;
    Token head[2], emitted_file;
    size_t count;
    long depth; // of braces
    bool has_parentheses, outlasts_braces;
} Scan;

static void emit_position(Scan *scan, Token token) {
    const Lexer *lexer = &scan->lexer;
    long position[] = {lexer->line, token.text - lexer->line_start};
    bytes_append(&scan->tokens, position, sizeof position);
    if (!tokens_equal(scan->emitted_file, lexer->file))
        bytes_append(&scan->tokens, lexer->file.text, lexer->file.size);
    scan->emitted_file = lexer->file;
}

static void emit(Scan *scan, Token token, bool is_spaced) {
    bool closes_scope = !scan->count && *token.text == '}';
    if (scan->keeps_lines ? is_spaced && !closes_scope
                          : kernel_frame_holds(&scan->kernel_frame, token))
        emit_position(scan, token);
    // The main file, other files and system headers each draw warnings of their own.
    char origin = (char)(1 + scan->lexer.in_system_header + 2 * scan->in_main_file);
    if (is_spaced)
        bytes_append(&scan->tokens, &origin, 1);
    bytes_append(&scan->tokens, token.text, token.size);
    if (token.kind == TOKEN_DIRECTIVE)
        bytes_append(&scan->tokens, "\n", 1);
}

// A pragma may apply to the declaration after it, and then belongs to it.
static bool stands_alone(Token directive) {
    return !token_starts(directive, "#pragma") ||
           token_starts(directive, "#pragma GCC diagnostic") ||
           token_starts(directive, "#pragma GCC visibility") ||
           token_starts(directive, "#pragma nv_diag");
}

static bool opens_scope(const Scan *scan) {
    return token_is(scan->head[token_is(scan->head[0], "inline")], "namespace") ||
           (scan->count == 3 && token_is(scan->head[0], "extern") && *scan->head[1].text == '"');
}

// True if the piece ends with this token. Braces after parentheses are taken for a function's body.
static bool ends_piece(Scan *scan, Token token) {
    int mark = token.kind == TOKEN_PUNCTUATION ? *token.text : 0;
    if (scan->count < COUNT_OF(scan->head))
        scan->head[scan->count] = token;
    scan->count++;
    if (scan->depth) {
        scan->depth += (mark == '{') - (mark == '}');
        return !scan->depth && scan->has_parentheses && !scan->outlasts_braces;
    }
    scan->has_parentheses |= mark == '(';
    scan->outlasts_braces |= token_is(token, "typedef") || token_is(token, "requires");
    if (mark == '{' && opens_scope(scan))
        scan->piece.kind = PIECE_OPENING;
    else if (mark == '}')
        scan->piece.kind = PIECE_CLOSING;
    else if (token.kind == TOKEN_DIRECTIVE && scan->count == 1 && stands_alone(token))
        scan->piece.kind = PIECE_DIRECTIVE;
    else
        scan->depth = mark == '{';
    return mark == ';' || scan->piece.kind != PIECE_DECLARATION;
}

static long scope_after(const Outline *outline, size_t count) {
    const Piece *last = count ? &outline->pieces[count - 1] : nullptr;
    if (!last || last->kind == PIECE_OPENING)
        return last ? (long)count - 1 : GLOBAL_SCOPE;
    return last->kind == PIECE_CLOSING && last->scope != GLOBAL_SCOPE
               ? outline->pieces[last->scope].scope
               : last->scope;
}

static void add_piece(Outline *outline, Scan *scan) {
    scan->piece.scope = scope_after(outline, outline->count);
    hash_bytes(&scan->piece.hash, scan->keeps_lines ? "tokens and lines" : "tokens", scan->tokens);
    outline->pieces =
        arena_grow(outline->pieces, &outline->capacity, outline->count + 1, sizeof(Piece));
    outline->pieces[outline->count++] = scan->piece;
    scan->tokens.size = scan->count = 0;
    scan->has_parentheses = scan->outlasts_braces = false;
    scan->emitted_file = scan->head[1] = (Token){.text = ""};
}

Outline outline_of(Bytes text, bool keeps_lines) {
    Outline outline = {.text = text};
    Scan scan = {.lexer = lexer_start(text),
                 .keeps_lines = keeps_lines || observes_lines(text),
                 .in_main_file = true};
    const char *previous_end = scan.lexer.at;
    for (Token token; (token = lexer_next(&scan.lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_MARKER) {
            scan.main_file = scan.main_file.size ? scan.main_file : scan.lexer.file;
            scan.in_main_file = tokens_equal(scan.main_file, scan.lexer.file);
            continue;
        }
        if (!scan.count)
            scan.piece = (Piece){.text.data = (char *)token.text,
                                 .in_main_file = scan.in_main_file,
                                 .in_system_header = scan.lexer.in_system_header};
        emit(&scan, token, !scan.count || token.text > previous_end);
        previous_end = token.text + token.size;
        scan.piece.text.size = (size_t)(previous_end - scan.piece.text.data);
        if (ends_piece(&scan, token))
            add_piece(&outline, &scan);
    }
    if (scan.count)
        add_piece(&outline, &scan);
    outline.key = outline_key_up_to(&outline, outline.count);
    return outline;
}

Hash outline_key_up_to(const Outline *outline, size_t count) {
    Hash key = {};
    for (size_t i = 0; i < count; i++)
        hash_nest(&key, "piece", outline->pieces[i].hash);
    return key;
}

Bytes outline_text_up_to(const Outline *outline, size_t count) {
    Bytes text = {}, last = count ? outline->pieces[count - 1].text : (Bytes){};
    bytes_append(&text, outline->text.data,
                 count ? (size_t)(last.data + last.size - outline->text.data) : 0);
    bytes_append(&text, "\n", 1);
    for (long scope = scope_after(outline, count); scope != GLOBAL_SCOPE;
         scope = outline->pieces[scope].scope)
        bytes_append(&text, "}\n", 2);
    return text;
}

void outlines_common_ends(const Outline *left, const Outline *right, size_t *first, size_t *last) {
    size_t shortest = left->count < right->count ? left->count : right->count;
    *first = *last = 0;
    while (*first < shortest && hash_equal(left->pieces[*first].hash, right->pieces[*first].hash))
        ++*first;
    while (*first + *last < shortest && hash_equal(left->pieces[left->count - 1 - *last].hash,
                                                   right->pieces[right->count - 1 - *last].hash))
        ++*last;
}

static Token next_code(Lexer *lexer) {
    Token token;
    while ((token = lexer_next(lexer)).kind == TOKEN_MARKER)
        continue;
    return token;
}

Walk walk_start(const Piece *piece) {
    Walk walk = {.lexer = lexer_start(piece->text), .token.text = ""};
    walk.next = next_code(&walk.lexer);
    return walk;
}

bool walk_on(Walk *walk) {
    int mark = walk->token.kind == TOKEN_PUNCTUATION ? *walk->token.text : 0;
    walk->braces += (mark == '{') - (mark == '}');
    walk->parentheses += (mark == '(') - (mark == ')');
    walk->previous = walk->token;
    walk->token = walk->next;
    walk->next = next_code(&walk->lexer);
    return walk->token.kind != TOKEN_END;
}

bool piece_has_word(const Piece *piece, const char *word) {
    if (!bytes_contain(piece->text, word))
        return false;
    for (Walk walk = walk_start(piece); walk_on(&walk);)
        if (token_is(walk.token, word))
            return true;
    return false;
}

#include "cxx/isolation.h"

// The marks of a name. The first three are for the words below.
constexpr int KEYWORD = 1;
constexpr int FAR_REACHING = 2;
constexpr int IMPLICIT = 4;
constexpr int NEEDED = 8;
constexpr int CALLED = 16;

// A keyword that is missing here is taken for a name, and the program then fails to compile.
static const char KEYWORDS[] =
    "alignas alignof auto bool break case char char16_t char32_t class const const_cast constexpr "
    "continue decltype default do double else enum explicit extern false float for goto if inline "
    "int long mutable noexcept nullptr private protected public reinterpret_cast return short "
    "signed sizeof static static_assert static_cast struct switch this true typedef union unsigned "
    "using virtual void volatile wchar_t while and not or xor __attribute __attribute__ "
    "__extension__ __inline __inline__ __restrict __restrict__ __int128 __null __alignof__";
// These reach other code without naming it, or bring in code that is not named.
static const char FAR_REACHING_WORDS[] =
    "template operator namespace friend asm __asm __asm__ new delete throw try typeid dynamic_cast "
    "concept requires co_await co_return co_yield global";
// The language looks these up for code that does not name them.
static const char IMPLICIT_NAMES[] = "begin end get main std";

typedef struct {
    const Outline *outline;
    const Names *shared_names;
    Names names;
    bool has_expressions;
    bool *is_wanted; // by piece
} Selection;

static void mark_words(Names *names, const char *words, unsigned marks) {
    Lexer lexer = lexer_start(bytes_view(words));
    for (Token word; (word = lexer_next(&lexer)).kind != TOKEN_END;)
        names_mark(names, word, marks);
}

static void need_names_of(Selection *selection, const Piece *piece) {
    for (Walk walk = walk_start(piece); walk_on(&walk);)
        if (walk.token.kind == TOKEN_NAME &&
            !(names_marks(&selection->names, walk.token) & KEYWORD))
            names_mark(&selection->names, walk.token, NEEDED);
}

static bool take_changed(Selection *selection, const Piece *piece) {
    Token last_name = {.text = ""};
    for (Walk walk = walk_start(piece); walk_on(&walk);) {
        Token token = walk.token;
        bool declares_outside = (token_is(token, "extern") && walk.braces) ||
                                (token_is(token, "using") && token_is(walk.next, "enum"));
        if (token.kind == TOKEN_DIRECTIVE || declares_outside ||
            (names_marks(&selection->names, token) & FAR_REACHING))
            return false;
        selection->has_expressions |=
            token_is(token, "=") || token_is(token, "decltype") ||
            (token_is(token, "{") &&
             memchr(piece->text.data, '(', (size_t)(token.text - piece->text.data)));
        if (token_is(token, "(") && last_name.size)
            names_mark(&selection->names, last_name, CALLED);
        if (!token_is(token, ")"))
            last_name = token.kind == TOKEN_NAME ? token : (Token){.text = ""};
    }
    need_names_of(selection, piece);
    for (long scope = piece->scope; scope != GLOBAL_SCOPE;
         scope = selection->outline->pieces[scope].scope)
        need_names_of(selection, &selection->outline->pieces[scope]);
    return true;
}

// The marks of the names that the piece seems to declare. Missing one only fails the program.
static unsigned marks_of_declared(const Selection *selection, const Piece *piece) {
    unsigned marks = 0;
    bool is_enum = false;
    for (Walk walk = walk_start(piece); walk_on(&walk);) {
        is_enum |= !walk.braces && !walk.parentheses && token_is(walk.token, "enum");
        if (walk.token.kind != TOKEN_NAME || walk.braces > is_enum)
            continue;
        bool ends_declarator =
            walk.next.kind == TOKEN_PUNCTUATION
                ? strchr(";,=[({}:", *walk.next.text) && !text_starts(walk.next.text, "::")
                : token_starts(walk.next, "__attribute");
        bool is_pointer = token_is(walk.previous, "*") && token_is(walk.next, ")") &&
                          walk.previous.text[-1] == '(';
        unsigned own = names_marks(&selection->names, walk.token);
        if (!(own & KEYWORD) && (walk.parentheses ? is_pointer : ends_declarator))
            marks |= token_is(walk.next, "(") ? own : own & ~(unsigned)CALLED;
    }
    return marks;
}

static bool is_in_reach(const Selection *selection, const Piece *piece) {
    for (long scope = piece->scope; scope != GLOBAL_SCOPE;
         scope = selection->outline->pieces[scope].scope) {
        Walk walk = walk_start(&selection->outline->pieces[scope]);
        walk_on(&walk);
        if (token_is(walk.token, "namespace") && walk.next.kind == TOKEN_NAME &&
            !(names_marks(&selection->names, walk.next) & NEEDED))
            return false;
    }
    return true;
}

static bool is_operator_template(const Piece *piece) {
    if (!piece_has_word(piece, "template"))
        return false;
    for (Walk walk = walk_start(piece); walk_on(&walk) && !walk.braces;)
        if (token_is(walk.token, "operator") && !token_is(walk.previous, ":"))
            return true;
    return false;
}

// False if the piece is left out of the program, though the real compile might choose it over
// what is in there.
static bool take_if_needed(Selection *selection, size_t index) {
    const Piece *piece = &selection->outline->pieces[index];
    if (selection->has_expressions && !piece->in_system_header && is_operator_template(piece))
        return false;
    unsigned marks = marks_of_declared(selection, piece);
    if (!(marks & NEEDED))
        return true;
    if (piece_has_word(piece, "template") || piece_has_word(piece, "auto") ||
        !is_in_reach(selection, piece))
        return !(marks & CALLED);
    selection->is_wanted[index] = true;
    need_names_of(selection, piece);
    return true;
}

static void write_piece(Bytes *program, const Piece *piece) {
    for (Walk walk = walk_start(piece); walk_on(&walk);) {
        if (walk.token.kind == TOKEN_DIRECTIVE)
            continue;
        if (walk.token.text > walk.previous.text + walk.previous.size || !walk.previous.size)
            bytes_append(program, " ", 1);
        bytes_append(program, walk.token.text, walk.token.size);
    }
    bytes_append(program, "\n", 1);
}

static bool must_not_be_declared(const Selection *selection, Token name) {
    unsigned marks = names_marks(&selection->names, name);
    // nvcc's launch code, and the code that compilers add, use names that start like these.
    return !(marks & KEYWORD) &&
           ((marks & IMPLICIT) || names_marks(selection->shared_names, name) || *name.text == '_' ||
            token_starts(name, "cuda"));
}

static void write_trap(const Selection *selection, Bytes *program, const Piece *piece) {
    bytes_format(program, "extern \"C++\" { namespace forge_isolated_%zu {\n", program->size);
    write_piece(program, piece);
    for (Walk walk = walk_start(piece); walk_on(&walk);)
        if (walk.token.kind == TOKEN_NAME && must_not_be_declared(selection, walk.token))
            bytes_format(program, "namespace %.*s {}\n", (int)walk.token.size, walk.token.text);
    bytes_format(program, "} }\n");
}

static void write_program(const Selection *selection, Bytes *program) {
    const Outline *outline = selection->outline;
    for (size_t i = outline->count; i-- > 0;)
        if (selection->is_wanted[i] && outline->pieces[i].scope != GLOBAL_SCOPE)
            selection->is_wanted[outline->pieces[i].scope] = true;
    for (size_t i = 0; i < outline->count; i++) {
        const Piece *piece = &outline->pieces[i];
        if (piece->is_changed)
            write_trap(selection, program, piece);
        if (selection->is_wanted[i] ||
            (piece->kind == PIECE_CLOSING && piece->scope != GLOBAL_SCOPE &&
             selection->is_wanted[piece->scope]))
            write_piece(program, piece);
    }
}

bool isolation_program(const Version *version, const Names *shared_names, Bytes *program) {
    const Outline *outline = &version->outline;
    Selection selection = {.outline = outline,
                           .shared_names = shared_names,
                           .is_wanted = arena_alloc(outline->count * sizeof(bool))};
    mark_words(&selection.names, KEYWORDS, KEYWORD);
    mark_words(&selection.names, FAR_REACHING_WORDS, FAR_REACHING);
    mark_words(&selection.names, IMPLICIT_NAMES, IMPLICIT);
    *program = (Bytes){};
    // Backwards, as a declaration needs earlier ones.
    bool has_begun = false;
    for (size_t i = version->opening; i-- > 0;) {
        const Piece *piece = &outline->pieces[i];
        has_begun |= selection.is_wanted[i] = piece->is_changed;
        if (piece->is_changed
                ? !take_changed(&selection, piece)
                : has_begun && piece->kind == PIECE_DECLARATION && !take_if_needed(&selection, i))
            return false;
    }
    write_program(&selection, program);
    return true;
}

// Preprocessed text, cut into the declarations at namespace scope and hashed. The hashes leave out
// what no compiler can see: how much blank space there is, and lines that nothing records.
//
// The cuts are guesses, and no result rests on them: see cache/proof.h.
#pragma once

#include "base/hash.h"
#include "cxx/lexer.h"

typedef enum {
    PIECE_DECLARATION, // where unsure, two are joined
    PIECE_OPENING,     // of a namespace or an extern "C" block
    PIECE_CLOSING,
    PIECE_DIRECTIVE
} PieceKind;

constexpr int GLOBAL_SCOPE = -1;

typedef struct {
    PieceKind kind;
    Bytes text; // a view, which no NUL follows
    Hash hash;
    long scope; // the index of the opening that it is in or closes, or GLOBAL_SCOPE
    bool in_main_file, in_system_header;
    bool is_changed; // see difference.h
} Piece;

typedef struct {
    Bytes text;
    Piece *pieces;
    size_t count, capacity;
    Hash key;
} Outline;

// With `keeps_lines`, or if the text asks the compiler for its own position, every position counts.
Outline outline_of(Bytes text, bool keeps_lines);
// The key of the first `count` pieces.
Hash outline_key_up_to(const Outline *outline, size_t count);
// Those pieces as a text of their own, with their scopes closed.
Bytes outline_text_up_to(const Outline *outline, size_t count);

// How many pieces the two share at the start, and then at the end.
void outlines_common_ends(const Outline *left, const Outline *right, size_t *first, size_t *last);

// Steps through a piece. Line markers are skipped, and TOKEN_END repeats at the end.
typedef struct {
    Lexer lexer;
    Token previous, token, next;
    long braces, parentheses; // that are open before `token`
} Walk;

Walk walk_start(const Piece *piece);
// False once `token` is the end.
bool walk_on(Walk *walk);
bool piece_has_word(const Piece *piece, const char *word);

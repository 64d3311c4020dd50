// Splits preprocessed C++ just finely enough to tell code from strings and line markers.
#pragma once

#include "base/text.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_LITERAL,     // also a number or a comment
    TOKEN_PUNCTUATION, // one character
    TOKEN_DIRECTIVE,   // a whole line
    TOKEN_MARKER       // a line marker; the lexer's position is already updated
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text;
    size_t size;
} Token;

typedef struct {
    const char *at, *end, *line_start;
    bool line_is_blank; // so far
    long line, physical_line;
    Token file; // the quoted name in the last marker
    bool in_system_header;
} Lexer;

// The text must be followed by a NUL, as all Bytes are, or be whole tokens out of such a text.
Lexer lexer_start(Bytes text);
Token lexer_next(Lexer *lexer);

static inline bool is_name_part(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (c >= '0' && c <= '9') ||
           c == '$' || (c & 0x80);
}

static inline bool token_is(Token token, const char *text) {
    return token.size == strlen(text) && memcmp(token.text, text, token.size) == 0;
}

static inline bool tokens_equal(Token left, Token right) {
    return left.size == right.size && (!left.size || memcmp(left.text, right.text, left.size) == 0);
}

bool token_starts(Token token, const char *prefix);

// The distinct files that the text's line markers name.
Words marked_files(Bytes text, bool with_system_headers);

// Splits a stream of tokens into the declarations at namespace scope. Where unsure, it joins two.
#pragma once

#include "cxx/lexer.h"

enum { LONGEST_DECLARATION = 4096, DEEPEST_SCOPE = 64 };

typedef struct {
    const Token *tokens;
    size_t count;
    bool is_global;
} Declaration;

typedef enum { SCOPE_LINKAGE, SCOPE_NAMESPACE, SCOPE_UNNAMED, SCOPE_KINDS } ScopeKind;

// Starts zeroed.
typedef struct {
    bool is_confused; // see splitter_is_sure
    ScopeKind scopes[DEEPEST_SCOPE];
    size_t scope_count, open_scopes[SCOPE_KINDS];

    // Of the declaration being read:
    Token tokens[LONGEST_DECLARATION];
    size_t count;
    long depth; // of braces inside it
    bool has_parentheses, outlasts_braces;
} Splitter;

// True if a new declaration starts after this token. `ended` is then the one before, which lasts
// until the next call. It is empty for a scope's own tokens, a directive, one that is too long,
// and one in an unnamed namespace.
bool splitter_take(Splitter *splitter, Token token, Declaration *ended);

// After the last token. False if the braces do not add up, so that nothing is known about scope.
bool splitter_is_sure(const Splitter *splitter);

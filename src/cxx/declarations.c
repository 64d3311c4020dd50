#include "cxx/declarations.h"

// False if the brace belongs to a declaration.
static bool open_scope(Splitter *splitter) {
    const Token *tokens = splitter->tokens;
    const Token *keyword = tokens + token_is(tokens[0], "inline");
    bool is_namespace = token_is(*keyword, "namespace");
    bool is_linkage =
        splitter->count == 3 && token_is(tokens[0], "extern") && *tokens[1].text == '"';
    if ((!is_namespace && !is_linkage) || splitter->scope_count == DEEPEST_SCOPE)
        return false;
    bool has_name =
        is_namespace && keyword[1].kind == TOKEN_NAME && !token_starts(keyword[1], "__attribute");
    ScopeKind kind = is_linkage ? SCOPE_LINKAGE : has_name ? SCOPE_NAMESPACE : SCOPE_UNNAMED;
    splitter->open_scopes[splitter->scopes[splitter->scope_count++] = kind]++;
    return true;
}

static void close_scope(Splitter *splitter) {
    if (splitter->scope_count)
        splitter->open_scopes[splitter->scopes[--splitter->scope_count]]--;
    else
        splitter->is_confused = true;
}

// A pragma may apply to the declaration after it, which then has to stay where it is.
static bool stands_alone(Token directive) {
    return !token_starts(directive, "#pragma") ||
           token_starts(directive, "#pragma GCC diagnostic") ||
           token_starts(directive, "#pragma GCC visibility") ||
           token_starts(directive, "#pragma nv_diag");
}

static bool end(Splitter *splitter, bool is_declaration, Declaration *ended) {
    bool is_shown = is_declaration && splitter->count <= LONGEST_DECLARATION &&
                    !splitter->open_scopes[SCOPE_UNNAMED];
    *ended = (Declaration){splitter->tokens, is_shown ? splitter->count : 0,
                           !splitter->open_scopes[SCOPE_NAMESPACE]};
    splitter->count = 0;
    splitter->has_parentheses = splitter->outlasts_braces = false;
    return true;
}

// Braces that follow parentheses are taken for a function's body. If they were a class or an
// initialiser, taking the rest for a declaration is harmless, as it never starts with a type;
// but it may after a requires-expression, and a typedef's name is still to come.
bool splitter_take(Splitter *splitter, Token token, Declaration *ended) {
    int mark = token.kind == TOKEN_PUNCTUATION ? (unsigned char)*token.text : 0;
    if ((mark == '<' && token.text[1] == '%') || (mark == '%' && token.text[1] == '>'))
        splitter->is_confused = true; // digraphs for braces
    if (splitter->count < LONGEST_DECLARATION)
        splitter->tokens[splitter->count] = token;
    splitter->count++;
    if (splitter->depth) {
        splitter->depth += (mark == '{') - (mark == '}');
        return !splitter->depth && splitter->has_parentheses && !splitter->outlasts_braces &&
               end(splitter, true, ended);
    }
    splitter->has_parentheses |= mark == '(';
    splitter->outlasts_braces |= token_is(token, "typedef") || token_is(token, "requires");
    if (mark == '{' && !open_scope(splitter)) {
        splitter->depth = 1;
        return false;
    }
    if (mark == '}')
        close_scope(splitter);
    bool is_lone_directive =
        token.kind == TOKEN_DIRECTIVE && splitter->count == 1 && stands_alone(token);
    return (mark == ';' || mark == '{' || mark == '}' || is_lone_directive) &&
           end(splitter, mark == ';', ended);
}

bool splitter_is_sure(const Splitter *splitter) {
    return !splitter->is_confused && !splitter->depth && !splitter->scope_count;
}

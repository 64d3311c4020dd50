#include "cache/prototype.h"

typedef struct {
    Declaration declaration;
    Names *names;
    size_t at;
    // `T x(U * y);` defines a variable if U is one. Something has to rule that out.
    bool must_be_function;
} Reader;

static Token peek(const Reader *reader) {
    const Declaration *declaration = &reader->declaration;
    return reader->at < declaration->count ? declaration->tokens[reader->at]
                                           : (Token){TOKEN_END, "", 0};
}

static bool is_one_of(Token token, const char *const *choices) {
    while (*choices && !token_is(token, *choices))
        choices++;
    return *choices != NULL;
}

static bool take_one_of(Reader *reader, const char *const *choices) {
    bool found = is_one_of(peek(reader), choices);
    reader->at += found;
    return found;
}

static bool take_sequence(Reader *reader, const char *const *texts) {
    size_t start = reader->at;
    for (; *texts && token_is(peek(reader), *texts); texts++)
        reader->at++;
    if (*texts)
        reader->at = start;
    return !*texts;
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TAKE(reader, ...) take_one_of(reader, LIST(__VA_ARGS__))
#define TAKE_SEQUENCE(reader, ...) take_sequence(reader, LIST(__VA_ARGS__))

static uint32_t take_name_with(Reader *reader, uint32_t trait) {
    Token token = peek(reader);
    uint32_t traits = token.kind == TOKEN_NAME ? names_find(reader->names, token)->traits : 0;
    reader->at += (traits & trait) != 0;
    return traits & trait ? traits : 0;
}

static bool take_builtin(Reader *reader) {
    size_t start = reader->at;
    while (TAKE(reader, "void", "bool", "char", "short", "int", "long", "signed", "unsigned",
                "float", "double"))
        continue;
    return reader->at > start;
}

// `is_certain`: no expression could start this way.
static bool take_type(Reader *reader, bool *is_certain) {
    *is_certain = TAKE(reader, "const");
    if (take_builtin(reader)) {
        *is_certain = true;
    } else if (TAKE(reader, "struct", "enum", "union")) {
        *is_certain = true;
        if (!take_name_with(reader, NAME_IS_GLOBAL_TAG))
            return false;
    } else {
        bool in_std = TAKE_SEQUENCE(reader, "std", ":", ":");
        TAKE_SEQUENCE(reader, ":", ":");
        uint32_t traits = take_name_with(reader, NAME_IS_TYPE);
        if (!traits)
            return false;
        // A variable can hide a tag, and anything in an inner scope, but not a global typedef.
        *is_certain |=
            !in_std && reader->declaration.is_global && (traits & NAME_IS_GLOBAL_TYPEDEF);
    }
    while (TAKE(reader, "*", "&", "const", "__restrict__", "__restrict"))
        continue;
    return true;
}

static bool take_parameter(Reader *reader) {
    bool is_certain;
    if (!take_type(reader, &is_certain))
        return false;
    reader->must_be_function |= is_certain;
    reader->at += peek(reader).kind == TOKEN_NAME;
    if (!TAKE(reader, "["))
        return true;
    reader->at += peek(reader).kind == TOKEN_LITERAL;
    return TAKE(reader, "]");
}

static void take_specifiers(Reader *reader) {
    while (TAKE(reader, "extern", "\"C\"") ||
           TAKE_SEQUENCE(reader, "__attribute__", "(", "(", "visibility", "(", "\"default\"", ")",
                         ")", ")") ||
           TAKE_SEQUENCE(reader, "__attribute", "(", "(", "visibility", "(", "\"default\"", ")",
                         ")", ")"))
        continue;
}

// The language looks these up without the program naming them.
static bool is_implicit(Token name) {
    return *name.text == '_' || is_one_of(name, LIST("begin", "end", "get", "main"));
}

const Token *prototype_name(Declaration declaration, Names *names) {
    Reader reader = {.declaration = declaration, .names = names};
    take_specifiers(&reader);
    size_t type_start = reader.at;
    bool unused;
    if (!take_type(&reader, &unused) || peek(&reader).kind != TOKEN_NAME ||
        is_implicit(peek(&reader)))
        return NULL;
    const Token *name = &declaration.tokens[reader.at];
    reader.must_be_function = reader.at == type_start + 1 && token_is(name[-1], "void");
    reader.at++;
    if (TAKE_SEQUENCE(&reader, "(", ")", ";"))
        return name;
    if (!TAKE(&reader, "("))
        return NULL;
    do {
        if (!take_parameter(&reader))
            return NULL;
    } while (TAKE(&reader, ","));
    return reader.must_be_function && TAKE_SEQUENCE(&reader, ")", ";") ? name : NULL;
}

// `typedef ... NAME;` or `typedef ... (*NAME)(...);`
static const Token *typedef_name(Declaration declaration) {
    const Token *tokens = declaration.tokens, *last = &tokens[declaration.count - 1];
    for (const Token *token = tokens; token + 3 < last; token++)
        if (token_is(*token, "("))
            return token_is(token[1], "*") && token_is(token[3], ")") &&
                           !memchr(tokens->text, '<', (size_t)(token->text - tokens->text))
                       ? &token[2]
                       : NULL;
    return token_is(*last, ";") ? last - 1 : NULL;
}

void prototype_learn_type(Declaration declaration, Names *names) {
    Reader reader = {.declaration = declaration, .names = names};
    TAKE(&reader, "__extension__");
    const Token *alias = TAKE(&reader, "typedef") ? typedef_name(declaration) : NULL;
    if (alias && alias->kind == TOKEN_NAME)
        names_find(names, *alias)->traits |=
            NAME_IS_TYPE | (declaration.is_global ? NAME_IS_GLOBAL_TYPEDEF : 0);
    if (!TAKE(&reader, "struct", "enum", "union", "class"))
        return;
    TAKE(&reader, "class");
    Token tag = peek(&reader);
    if (tag.kind == TOKEN_NAME && !token_starts(tag, "__attribute") && !token_is(tag, "alignas"))
        names_find(names, tag)->traits |=
            NAME_IS_TYPE | (declaration.is_global ? NAME_IS_GLOBAL_TAG : 0);
}

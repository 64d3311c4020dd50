#include "cxx/plain.h"

#include "cxx/type_syntax.h"

// The names that a declaration seems to give to types, whether or not it is plain.
typedef struct {
    const Token *tag, *alias;
    bool has_body;
} Introduced;

static bool take_tag_declaration(Parser *parser) {
    Reader *reader = &parser->reader;
    if (!TAKE(reader, "struct", "union", "enum"))
        return false;
    const Token *tag = reader->at;
    Type type = {0};
    // The members of a union with no name would be variables.
    return (token_is(tag[-1], "enum") || peek(reader).kind == TOKEN_NAME) &&
           take_tagged_type(parser, &type, true) && (parser->defines_tag || declare(parser, tag));
}

static bool take_constant(Parser *parser) {
    Reader *reader = &parser->reader;
    bool is_constexpr = false;
    while (TAKE(reader, "static", "inline", "constexpr"))
        is_constexpr |= token_is(reader->at[-1], "constexpr");
    Type type;
    parser->plain->is_constant = true;
    return take_type(parser, &type, false) && (is_constexpr || type.is_const) &&
           type.kind < VALUE_POINTER && declare(parser, take_name(reader)) && TAKE(reader, "=") &&
           take_value(reader, type.kind);
}

static bool take_default_visibility(Reader *reader) {
    Reader start = *reader;
    if (TAKE(reader, "__attribute__", "__attribute") &&
        TAKE_SEQUENCE(reader, "(", "(", "visibility", "(", "\"default\"", ")", ")", ")"))
        return true;
    *reader = start;
    return false;
}

// `T x(U * y);` defines a variable if U is one. Something has to rule that out.
static bool take_prototype(Parser *parser) {
    Reader *reader = &parser->reader;
    while (TAKE(reader, "extern", "\"C\"") || take_default_visibility(reader))
        continue;
    Type type;
    bool is_function;
    if (!take_type(parser, &type, false))
        return false;
    take_pointers(reader, &type);
    bool returns_void = token_is(reader->at[-1], "void");
    return !type.is_const && declare(parser, take_name(reader)) &&
           take_parameters(parser, &is_function) && (is_function || returns_void);
}

static bool take_alias(Parser *parser, Type *aliased) {
    Reader *reader = &parser->reader;
    bool is_typedef = TAKE(reader, "typedef");
    Type type;
    const Token *name;
    if (!is_typedef &&
        !(TAKE(reader, "using") && declare(parser, take_name(reader)) && TAKE(reader, "=")))
        return false;
    if (!take_type(parser, &type, is_typedef) || !take_declarator(parser, &type, false, &name) ||
        (is_typedef ? !declare(parser, name) : name != NULL) || !TAKE(reader, ";"))
        return false;
    *aliased = type;
    return true;
}

static bool take_other_form(Parser *parser) {
    static bool (*const FORMS[])(Parser *) = {take_prototype, take_tag_declaration, take_constant};
    const Parser start = *parser;
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        *parser = start;
        parser->plain->declared_count = 0;
        if (FORMS[i](parser) && TAKE(&parser->reader, ";"))
            return true;
    }
    return false;
}

// `typedef ... NAME;` or `typedef ... (*NAME)(...);`
static const Token *typedef_name(Reader reader) {
    const Token *last = reader.end - 1, *first = last;
    while (first > reader.at && !token_is(first[-1], "}"))
        first--;
    for (const Token *token = first; token + 3 < last; token++)
        if (token_is(*token, "("))
            return token_is(token[1], "*") && token_is(token[3], ")") &&
                           !memchr(first->text, '<', (size_t)(token->text - first->text))
                       ? &token[2]
                       : NULL;
    return token_is(*last, ";") ? last - 1 : NULL;
}

static Introduced find_introduced(Reader reader) {
    Introduced found = {0};
    if (TAKE(&reader, "using")) {
        const Token *name = take_name(&reader);
        found.alias = TAKE(&reader, "=") ? name : NULL;
    } else if (TAKE(&reader, "typedef")) {
        const Token *name = typedef_name(reader);
        found.alias = name && name->kind == TOKEN_NAME ? name : NULL;
    }
    if (TAKE(&reader, "struct", "enum", "union", "class")) {
        TAKE(&reader, "class");
        if (!token_starts(peek(&reader), "__attribute") && !token_is(peek(&reader), "alignas"))
            found.tag = take_name(&reader);
        found.has_body = TAKE(&reader, "{", ":", "final");
    }
    return found;
}

bool plain_read(Declaration declaration, Names *names, PlainDeclaration *plain) {
    const Token *type_names[MOST_TYPE_NAMES];
    Parser parser = {.reader = {declaration.tokens, declaration.tokens + declaration.count},
                     .is_global = declaration.is_global,
                     .names = names,
                     .plain = plain,
                     .type_names = type_names};
    plain->declared_count = 0;
    plain->is_constant = false;
    TAKE(&parser.reader, "__extension__");
    Introduced introduced = find_introduced(parser.reader);
    if (introduced.tag)
        names_find(names, *introduced.tag)->is_type = true; // its own members may point to it
    Type aliased = {.kind = TYPE_OPAQUE};
    bool is_plain = introduced.alias ? take_alias(&parser, &aliased) : take_other_form(&parser);
    if (introduced.tag) {
        Name *tag = names_find(names, *introduced.tag);
        tag->is_global_tag |= declaration.is_global;
        tag->type_kinds |= (uint8_t)(introduced.has_body << (is_plain ? TYPE_OBJECT : TYPE_OPAQUE));
    }
    if (introduced.alias) {
        Name *alias = names_find(names, *introduced.alias);
        alias->is_type = true;
        alias->is_global_typedef |= declaration.is_global;
        alias->is_const_alias |= aliased.is_const;
        alias->type_kinds |= (uint8_t)(1U << (aliased.is_const ? TYPE_OPAQUE : aliased.kind));
    }
    return is_plain;
}

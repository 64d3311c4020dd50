#include "cxx/type_syntax.h"

enum { DEEPEST_NESTING = 8 };

bool declare(Parser *parser, const Token *name) {
    PlainDeclaration *plain = parser->plain;
    if (!name || plain->declared_count == MOST_DECLARED)
        return false;
    plain->declared[plain->declared_count++] = name;
    return true;
}

static bool take_builtin(Reader *reader, unsigned *kind) {
    const Token *start = reader->at;
    if (TAKE(reader, "void", "bool", "float", "double")) {
        *kind = token_is(*start, "bool")     ? VALUE_BOOL
                : token_is(*start, "float")  ? VALUE_FLOAT
                : token_is(*start, "double") ? VALUE_DOUBLE
                                             : TYPE_OPAQUE;
        return true;
    }
    while (TAKE(reader, "char", "short", "int", "long", "signed", "unsigned"))
        *kind = VALUE_INTEGER;
    return reader->at > start;
}

static bool use_type_name(Parser *parser, const Token *name, Type *type) {
    const Name *known = names_find(parser->names, *name);
    unsigned kinds = known->type_kinds;
    type->is_const |= known->is_const_alias;
    type->kind = __builtin_popcount(kinds) == 1 ? (unsigned)__builtin_ctz(kinds) : TYPE_OPAQUE;
    if (parser->type_name_count == MOST_TYPE_NAMES)
        return false;
    parser->type_names[parser->type_name_count++] = name;
    return true;
}

static bool take_named_type(Parser *parser, Type *type) {
    bool in_std = TAKE_SEQUENCE(&parser->reader, "std", ":", ":");
    TAKE_SEQUENCE(&parser->reader, ":", ":");
    const Token *name = take_name(&parser->reader);
    if (!name || !names_find(parser->names, *name)->is_type)
        return false;
    // A variable can hide a tag, and anything in an inner scope, but not a global typedef.
    type->is_certain |=
        !in_std && parser->is_global && names_find(parser->names, *name)->is_global_typedef;
    return use_type_name(parser, name, type);
}

void take_pointers(Reader *reader, Type *type) {
    while (TAKE(reader, "*", "&", "const", "__restrict__", "__restrict")) {
        char mark = *reader->at[-1].text;
        type->is_const = mark != '*' && mark != '&'; // or restricted
        type->kind = mark == '*' ? VALUE_POINTER : mark == '&' ? TYPE_OPAQUE : type->kind;
    }
}

static bool take_array_bounds(Reader *reader, Type *type, bool is_parameter) {
    while (TAKE(reader, "[")) {
        if (is_parameter && TAKE(reader, "]"))
            continue;
        if (!is_parameter && type->kind == TYPE_OPAQUE)
            return false;
        type->kind = TYPE_OBJECT;
        const Token *bound = reader->at;
        if (!take_value(reader, VALUE_INTEGER) || !TAKE(reader, "]"))
            return false;
        for (; bound < reader->at; bound++)
            if (*bound->text == '0') // an empty array is an extension
                return false;
    }
    return true;
}

bool take_declarator(Parser *parser, Type *type, bool is_parameter, const Token **name) {
    Reader *reader = &parser->reader;
    take_pointers(reader, type);
    bool is_callback = TAKE_SEQUENCE(reader, "(", "*"), unused;
    *name = take_name(reader);
    if (!is_callback)
        return take_array_bounds(reader, type, is_parameter);
    bool returns_const = type->is_const;
    *type = (Type){.kind = VALUE_POINTER};
    return !returns_const && TAKE(reader, ")") && take_parameters(parser, &unused);
}

bool take_parameters(Parser *parser, bool *any_certain) {
    Reader *reader = &parser->reader;
    *any_certain = TAKE_SEQUENCE(reader, "(", ")");
    if (*any_certain)
        return true;
    if (!TAKE(reader, "(") || ++parser->nesting > DEEPEST_NESTING)
        return false;
    do {
        Type type;
        const Token *name;
        if (!take_type(parser, &type, false))
            return false;
        *any_certain |= type.is_certain;
        if (!take_declarator(parser, &type, true, &name))
            return false;
    } while (TAKE(reader, ","));
    parser->nesting--;
    return TAKE(reader, ")");
}

// GCC rejects a member that is named after a type in use, where cudafe++ does not.
static bool hides_type(const Parser *parser, Token member) {
    for (size_t i = 0; i < parser->type_name_count; i++)
        if (tokens_equal(*parser->type_names[i], member))
            return true;
    return false;
}

static bool take_member(Parser *parser, Type type) {
    const Token *name;
    if (!take_declarator(parser, &type, false, &name) || !name || hides_type(parser, *name) ||
        type.kind == TYPE_OPAQUE || type.is_const)
        return false;
    return !TAKE(&parser->reader, "=") ||
           (type.kind < TYPE_OBJECT && take_value(&parser->reader, type.kind));
}

static bool take_members(Parser *parser) {
    if (++parser->nesting > DEEPEST_NESTING)
        return false;
    while (!TAKE(&parser->reader, "}")) {
        Type type;
        if (!take_type(parser, &type, true))
            return false;
        do {
            if (!take_member(parser, type))
                return false;
        } while (TAKE(&parser->reader, ","));
        if (!TAKE(&parser->reader, ";"))
            return false;
    }
    parser->nesting--;
    return true;
}

static bool take_enumerators(Parser *parser, bool is_scoped) {
    Reader *reader = &parser->reader;
    while (!TAKE(reader, "}")) {
        const Token *name = take_name(reader);
        if (!name || (!is_scoped && !declare(parser, name)) ||
            (TAKE(reader, "=") && !take_value(reader, VALUE_INTEGER)))
            return false;
        if (!TAKE(reader, ","))
            return TAKE(reader, "}");
    }
    return true;
}

// Merely mentioning a tag declares it, unless it exists.
bool take_tagged_type(Parser *parser, Type *type, bool may_define) {
    Reader *reader = &parser->reader;
    bool is_enum = token_is(reader->at[-1], "enum"), is_scoped = is_enum && TAKE(reader, "class");
    const Token *tag = take_name(reader);
    Type base;
    if (is_enum && TAKE(reader, ":") &&
        !(take_type(parser, &base, false) && base.kind == VALUE_INTEGER &&
          token_is(peek(reader), "{")))
        return false;
    if (!may_define || !TAKE(reader, "{"))
        return tag && use_type_name(parser, tag, type) &&
               (names_find(parser->names, *tag)->is_global_tag ||
                (!is_enum && declare(parser, tag)));
    type->kind = TYPE_OBJECT;
    parser->defines_tag |= !parser->nesting;
    return (!tag || declare(parser, tag)) &&
           (is_enum ? take_enumerators(parser, is_scoped) : take_members(parser));
}

bool take_type(Parser *parser, Type *type, bool may_define) {
    Reader *reader = &parser->reader;
    bool is_const = TAKE(reader, "const");
    *type = (Type){TYPE_OPAQUE, is_const, true};
    if (take_builtin(reader, &type->kind))
        return true;
    if (TAKE(reader, "struct", "union", "enum"))
        return take_tagged_type(parser, type, may_define);
    type->is_certain = is_const;
    return take_named_type(parser, type);
}

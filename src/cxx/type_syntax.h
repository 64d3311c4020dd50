// The grammar of plain types and declarators (see plain.h). Each take_ function returns false at
// anything else, and may then have moved.
#pragma once

#include "cxx/plain.h"
#include "cxx/reader.h"

enum { MOST_TYPE_NAMES = 256 };

// These follow the kinds of value. An opaque type may be a template, so it is never held by value.
enum { TYPE_OBJECT = VALUE_POINTER + 1, TYPE_OPAQUE };

typedef struct {
    unsigned kind;
    bool is_const;
    bool is_certain; // no expression could start this way
} Type;

typedef struct {
    Reader reader;
    bool is_global;
    Names *names;
    PlainDeclaration *plain;
    int nesting;
    bool defines_tag; // at the top level
    const Token **type_names;
    size_t type_name_count;
} Parser;

bool declare(Parser *parser, const Token *name);
bool take_type(Parser *parser, Type *type, bool may_define);
// After "struct", "union" or "enum".
bool take_tagged_type(Parser *parser, Type *type, bool may_define);
void take_pointers(Reader *reader, Type *type);
// Pointers and arrays, or a pointer to a function. `name` is NULL if it has none.
bool take_declarator(Parser *parser, Type *type, bool is_parameter, const Token **name);
// `any_certain`: they could not be the arguments of a call.
bool take_parameters(Parser *parser, bool *any_certain);

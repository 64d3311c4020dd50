// Recognises the declarations that cannot affect code which does not name them: prototypes of free
// functions, structs and unions of data, enums, type aliases, and constants. A plain one has no
// template, default argument or attribute (but default visibility), names only types that exist
// already, and has only literals for values. So it emits nothing and instantiates nothing.
// Anything doubtful is not plain, and nor is anything that a host compiler might warn of.
#pragma once

#include "cxx/declarations.h"
#include "cxx/names.h"

enum { MOST_DECLARED = 512 };

typedef struct {
    bool is_constant;
    size_t declared_count;
    const Token *declared[MOST_DECLARED]; // every name that it may add to its namespace
} PlainDeclaration;

// Call it for every declaration in order: it also notes the types that they introduce.
bool plain_read(Declaration declaration, Names *names, PlainDeclaration *plain);

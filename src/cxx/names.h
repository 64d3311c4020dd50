// A set of identifiers, each with marks that are the caller's own. A zeroed one is empty.
#pragma once

#include "cxx/lexer.h"

#include <stdint.h>

typedef struct {
    uint64_t hash;
    unsigned marks;
} Name;

typedef struct {
    Name *slots;
    size_t capacity, used;
} Names;

void names_mark(Names *names, Token name, unsigned marks);
// 0 for a name that is not in the set.
unsigned names_marks(const Names *names, Token name);

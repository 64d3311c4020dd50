// Finds the plain declarations that nothing uses. One is used if a name that it declares occurs in
// any declaration that is not plain, or in a plain one that is used.
#pragma once

#include "cxx/plain.h"

typedef struct {
    Bytes source;
    Token *names; // those that it declares, then all that it holds
    size_t declared_count, name_count;
    size_t start, end; // the caller's own
    bool is_used;
} Removable;

typedef struct {
    Removable *items;
    size_t count, capacity;
} Removables;

void removables_add(Removables *list, Declaration declaration, const PlainDeclaration *plain,
                    size_t start, size_t end);

// `names` has the counts of the whole text, and is left with those of what is used. A declaration
// also counts as used unless the witness has it too, in the same order.
void removables_find_used(Removables *list, Names *names, Bytes witness);

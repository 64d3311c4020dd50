// How often each name occurs in a text, and which are known to be types.
#pragma once

#include "cache/lexer.h"

#include <stdint.h>

enum { NAME_IS_TYPE = 1, NAME_IS_GLOBAL_TYPEDEF = 2, NAME_IS_GLOBAL_TAG = 4 };

typedef struct {
    uint64_t hash;
    uint32_t count, traits;
} Name;

typedef struct {
    Name *slots;
    size_t capacity, used;
} Names;

// The name's entry, made if new. It moves when the table grows.
Name *names_find(Names *names, Token name);

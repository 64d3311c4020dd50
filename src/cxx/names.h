// How often each name occurs in a text, and what is known of it as a type. Scopes are not told
// apart: a name has the traits of all its declarations.
#pragma once

#include "cxx/lexer.h"

#include <stdint.h>

typedef struct {
    uint64_t hash;
    uint32_t count;
    uint8_t type_kinds; // a bit for each; see type_syntax.h
    bool is_type, is_global_typedef, is_global_tag, is_const_alias;
} Name;

typedef struct {
    Name *slots;
    size_t capacity, used;
} Names;

// The name's entry, made if new. It moves when the table grows.
Name *names_find(Names *names, Token name);

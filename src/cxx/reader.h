// Steps through one declaration's tokens. Whatever a take_ function matches, it moves past.
#pragma once

#include "cxx/declarations.h"

typedef struct {
    const Token *at, *end;
} Reader;

typedef enum { VALUE_INTEGER, VALUE_FLOAT, VALUE_DOUBLE, VALUE_BOOL, VALUE_POINTER } ValueKind;

#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TAKE(reader, ...) take_one_of(reader, TEXTS(__VA_ARGS__))
#define TAKE_SEQUENCE(reader, ...) take_sequence(reader, TEXTS(__VA_ARGS__))

Token peek(const Reader *reader);
bool take_one_of(Reader *reader, const char *const *choices);
bool take_sequence(Reader *reader, const char *const *texts);
// Any identifier or keyword; or NULL.
const Token *take_name(Reader *reader);

// A value that is made of literals alone, and needs no conversion that a compiler might warn of.
bool take_value(Reader *reader, ValueKind kind);

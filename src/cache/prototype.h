// Recognises the one kind of declaration that cannot affect code which does not name it: a plain
// prototype of a free function. It has no body, template, default argument, exception
// specification or attribute (but default visibility), and names only types that exist already,
// so it instantiates nothing and declares nothing else. Anything doubtful is not one.
#pragma once

#include "cache/names.h"

// The tokens of one declaration at namespace scope. A braced part appears as just "{" "}".
typedef struct {
    const Token *tokens;
    size_t count;
    bool is_global;
} Declaration;

// The function's name, or NULL.
const Token *prototype_name(Declaration declaration, Names *names);

// Notes the type that the declaration introduces, if it plainly does.
void prototype_learn_type(Declaration declaration, Names *names);

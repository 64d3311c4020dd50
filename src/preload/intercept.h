// What the intercepting library and the helper agree on.
#pragma once

#include <string.h>

#define INTERCEPT_HELPER_VARIABLE "FORGE_INTERCEPTOR"
// The names of the programs to hand to the helper, each followed by a space.
#define INTERCEPT_NAMES_VARIABLE "FORGE_INTERCEPTED"

// Whether a program's file name is one of these, apart from a target in front and a version behind,
// as in x86_64-linux-gnu-g++-12, or the ending of one that a script has displaced, as in nvcc.real.
static inline bool is_named_one_of(const char *name, const char *names) {
    const char *end = name + strlen(name), *dash = strrchr(name, '-'), *dot = strrchr(name, '.');
    if (dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789.")])
        end = dash;
    else if (dot && (strcmp(dot, ".real") == 0 || strcmp(dot, ".orig") == 0))
        end = dot;
    const char *start = end;
    while (start > name && start[-1] != '-')
        start--;
    size_t size = (size_t)(end - start);
    for (const char *space; (space = strchr(names, ' ')); names = space + 1)
        if ((size_t)(space - names) == size && strncmp(names, start, size) == 0)
            return true;
    return false;
}

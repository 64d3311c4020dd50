// Writes a small program that compiles only if the changed declarations keep to themselves.
//
// Each one is put in a namespace of its own, followed by an empty namespace for every name that
// the rest of the text uses too. If it declares such a name, the two clash. And it is given only
// the declarations that it names, none with a template. If it needs more, it does not compile.
#pragma once

#include "cxx/difference.h"

// False if a changed declaration could act on other code without declaring a name.
bool isolation_program(const Version *version, const Names *shared_names, Bytes *program);

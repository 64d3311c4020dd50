// Tells a compiler from what may stand in front of one. A wrapper can add flags, answer from a
// cache, or start a server, so nothing may be assumed of it.
#pragma once

#include "base/text.h"

// If the command's program is a shell script that does nothing but call another with fixed words
// and its own arguments, as Debian's nvcc does, the result is that call. A link to this helper
// is passed over too. Else the result is the command.
Words wrapper_skip(Words command);
// The same for a command that will be run, and may be nvcc: such a script can also set NVCC_
// variables to fixed values, and they are then set in this process.
Words wrapper_replace(Words command);

bool is_script(const char *program);
// Whether the program is itself GCC, Clang or nvcc.
bool is_known_compiler(const char *program);

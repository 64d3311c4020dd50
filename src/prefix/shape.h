// Finds the source and the output in a command that no build system has described.
#pragma once

#include "launch/ccache.h"

// False for a command that is simply to be run: one that only asks the compiler something, or that
// could wait for another program while it holds a slot. `command` starts with the compiler.
bool shape_read(Words command, LaunchRequest *request);

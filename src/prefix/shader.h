// glslangValidator: its debug flags, and its files.
#pragma once

#include "config/project.h"
#include "config/settings.h"
#include "launch/ccache.h"

// False for a command that names no shader. `command` starts with the compiler.
bool shader_read(Words command, LaunchRequest *request);
// The command, with the flag that gives this level of debug info in the format of the settings.
// `request` is a rule's, or UNSET.
Words shader_with_debug_info(Words command, const Settings *settings, long request);

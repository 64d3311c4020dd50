// Says an nvcc command in clang's words.
#pragma once

#include "base/json.h"
#include "nvcc/flags.h"

// The flags that stand for the toolkit and the host compiler, which nvcc adds by itself.
Words clang_toolkit_flags(const char *nvcc, const NvccOptions *options, const char *toolkit_folder);

Words clang_command(const NvccOptions *options, Words toolkit_flags, const char *file);

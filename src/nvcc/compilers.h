// Knows compilers by name, and finds the real one behind a link to this helper.
#pragma once

// Each name is followed by a space, as preload/intercept.h has them.
#define NVCC_NAMES "nvcc "
#define HOST_COMPILER_NAMES "gcc g++ cc c++ clang clang++ "
#define SHADER_COMPILER_NAMES "glslangValidator glslang "
#define COMPILER_NAMES NVCC_NAMES HOST_COMPILER_NAMES SHADER_COMPILER_NAMES

// Beside a link named nvcc, this one says which nvcc it stands for.
#define REAL_NVCC_LINK ".real-nvcc"

bool is_named_nvcc(const char *program);
bool is_named_compiler(const char *program);
bool is_named_shader_compiler(const char *program);

// Whether the path leads to this helper, or to another copy of it.
bool is_helper(const char *path);
// The path of the program, as a shell would find it if there were no links to the helper; or null.
const char *find_real_compiler(const char *program);

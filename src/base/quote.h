// Users' text, written into generated files so that it stays text.
#pragma once

// One argument of a CMake command.
char *quote_for_cmake(const char *text);
// A string literal for C, C++ and CUDA.
char *quote_for_c(const char *text);
// The contents of an HTML or SVG element.
char *quote_for_markup(const char *text);
// A path, as the start of a pattern for glob.
char *quote_for_glob(const char *path);

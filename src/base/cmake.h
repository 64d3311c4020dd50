// Text for generated CMake scripts.
#pragma once

// One argument that CMake reads back as exactly this text.
char *cmake_quote(const char *text);

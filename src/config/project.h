// A configured build tree, as the CMake module described it in forge/project.txt.
#pragma once

#include "base/text.h"

typedef struct {
    const char *build_dir; // Null outside a build tree
    const char *source_dir;
    // What the names of sources and of objects are relative to. In a build tree, the two above.
    const char *checkout, *objects_dir;
    Words facts;
} Project;

bool project_exists(const char *build_dir);
// Exits with a usage error if the folder was not configured with the module.
Project project_open(const char *build_dir);
// The build tree around the working folder. Without one, the working folder is the source folder.
Project project_around();
// `build_dir` if given, else the tree around the working folder, else ./build if it is one.
Project project_choose(const char *build_dir);

// Lines of "name=value".
Words facts_read(const char *path);
// The value, or null if it is missing or empty.
const char *fact_in(Words facts, const char *name);
const char *project_fact(const Project *project, const char *name);
// The words that start a command of this compiler: for nvcc, with the project's -ccbin.
Words project_compiler(const Project *project, const char *compiler, bool is_nvcc);
// The path that rules and the history know a file by: relative to the top source folder, or
// "<build>/..." in a build tree that is outside it.
char *project_source_name(const Project *project, const char *path);
// A path under the build tree's forge folder.
char *project_file(const Project *project, const char *name);
// The text less the paths of the source and build folders, so that it is the same in any checkout.
Bytes project_without_folders(const Project *project, const char *text);

// The nearest forge.json, or null. Those of other users in parent folders are added to `ignored`.
const char *project_settings_file(const Project *project, Words *ignored);

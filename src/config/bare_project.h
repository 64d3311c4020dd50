// A build without the CMake module has no tree to keep its timeline in. Each folder that such a
// build runs in is given a record folder in the user's cache, which stands for the tree.
#pragma once

#include "config/project.h"

// Names the tree or record folder that the compilers below a supervisor belong to.
#define PROJECT_VARIABLE "FORGE_PROJECT"

// The record folder for this absolute folder, made if need be. Null, with errno, if that fails.
const char *bare_project_make(const char *folder);
// The record folder of this absolute folder or of the nearest one above it, or null.
const char *bare_project_find(const char *folder);
bool project_is_bare(const Project *project);
// Names files from the working folder, and from the top of the checkout that holds `source`, which
// may be null. So they are the same in each of pip's temporary folders.
void bare_project_focus(Project *project, const char *source);

// For files that a compiler must find by a relative path. CMake runs every compile beside a folder
// of its own. Elsewhere this is .forge-parallel, the only thing that we make in a build's folders.
const char *folder_beside_build();

// cache.base_dir: gives the compiler paths that are the same in every checkout. They are relative
// to the working folder, and lead through the link forge/source if the build tree is elsewhere.
#pragma once

#include "config/project.h"
#include "config/settings.h"

typedef struct {
    const char *base; // NULL if nothing is to be changed
    const char *working_folder, *build_dir, *source_dir;
    const char *link; // to the source folder, or NULL
} Relocation;

Relocation relocation_start(const Project *project, const Settings *settings);
const char *relocate_path(const Relocation *relocation, const char *path);
// `command` starts with the compiler.
Words relocate_command(const Relocation *relocation, Words command, bool is_nvcc);

// These put this checkout's own paths back.
void relocation_restore_depfile(const Relocation *relocation, const char *path);
Bytes relocation_restore_messages(const Relocation *relocation, Bytes messages);

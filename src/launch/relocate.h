// cache.base_dir: gives the compiler paths that are the same in every checkout. They are relative
// to the working folder, and lead through a link to a folder that is elsewhere.
#pragma once

#include "config/project.h"
#include "config/settings.h"
#include "launch/ccache.h"

// The checkout, if the build is outside it; and the packages of pip's temporary environment.
enum { LINK_TO_SOURCE, LINK_TO_PACKAGES, FOLDER_LINKS };

typedef struct {
    const char *link; // relative; null if none is needed
    const char *folder;
} FolderLink;

typedef struct {
    const char *base; // Null if nothing is to be changed
    const char *working_folder, *build_dir, *source_dir;
    FolderLink links[FOLDER_LINKS];
    Words made_relative;
    bool names_target; // of the depfile, with -MT
} Relocation;

Relocation relocation_start(const Project *project, const Settings *settings, Words command);
const char *relocate_path(Relocation *relocation, const char *path);
// `command` starts with the compiler.
Words relocate_command(Relocation *relocation, Words command, bool is_nvcc);

// These put this checkout's own paths back.
void relocation_restore_depfile(Relocation *relocation, const char *path, LaunchRequest request);
Bytes relocation_restore_messages(const Relocation *relocation, Bytes messages);

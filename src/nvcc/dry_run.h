// What nvcc --dryrun prints.
#pragma once

#include "host/child.h"

typedef struct {
    Words variables; // "NAME=value"
    Words commands;  // lines for the shell
} DryRun;

// Runs it without the flags in the environment, in `folder` unless that is null. The text is in
// `err`.
Outcome dry_run_ask(Words nvcc, Words input, const char *folder);
DryRun dry_run_read(const char *text);
// The words of the first command, from `*next` on, that has this word; or none. Moves `*next` past
// it.
Words dry_run_find(const DryRun *plan, size_t *next, const char *word);
// The part of a temporary file's name that is the same for all of one run of nvcc.
char *nvcc_run_name(const char *temporary_file);

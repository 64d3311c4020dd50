// cicc's IR holds the position of all code, so text that merely moved would get a new IR key. The
// key pass is therefore given the text with steadier positions.
#pragma once

#include "base/text.h"

// Adds blank lines before the markers that enter or leave a project's file, so that an edit to one
// file moves no other within the whole text. Their own line numbers are unchanged.
Bytes pad_to_stable_lines(Bytes text, const char *toolkit_folder);

typedef struct {
    Bytes text;
    long *kernel_lines; // the true numbers
    size_t count, capacity;
} Unnumbered;

// Gives every line of a project's file the same number, and drops the blank ones. The stub names
// the first and last lines of a kernel, so those are counted apart.
Unnumbered unnumber_lines(Bytes text, const char *toolkit_folder);
// Puts the true lines into a stub that came from that text. False if it names a line that was lost.
bool renumber_stub(const Unnumbered *source, Bytes *stub);

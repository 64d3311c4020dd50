// The declarations by which two versions of a text differ.
#pragma once

#include "cxx/names.h"
#include "cxx/outline.h"

typedef struct {
    Outline outline; // with `is_changed` on the pieces that the other version lacks
    size_t opening;  // how many pieces come before the ending that the two share
} Version;

typedef struct {
    Version versions[2];
    Names shared_names; // those of the changed pieces that the rest of the text has too
    bool touches_main_file, has_braces;
} Difference;

// False unless a few whole declarations were added or removed, and all else is the same. The names
// in `other_text` count as part of the rest.
bool difference_find(Outline before, Outline after, Bytes other_text, Difference *difference);

// Has the real tool, with the real flags, prove that an edit leaves a stage's result as it was.
//
// The edit must only add or remove declarations. Two things are then shown:
//
// 1. They keep to themselves: they declare no name that the rest of the text uses, and need no
//    template. See cxx/isolation.h.
// 2. The text up to the last of them gives the same output and the same messages, with and
//    without them. So they emit nothing and draw no warning.
//
// Each verdict is stored under the tokens that it is about. Files that start with the same headers
// share it, which is what makes this cheaper than compiling.
#pragma once

#include "cache/lookup.h"
#include "cxx/outline.h"

typedef struct {
    Outline before, after;
    Bytes other_text; // what else the stage reads
    Bytes module_id;  // for cicc
    Bytes old_output; // which the stage made from `before`, without a message
    double old_seconds;
} Edit;

bool edit_is_proved_harmless(const Lookup *lookup, const Edit *edit);

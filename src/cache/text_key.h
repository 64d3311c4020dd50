// A key for preprocessed text that needs no compiler: its tokens, less what cannot reach the
// code. That is blank space, line numbers where nothing can observe them, and plain prototypes
// (see prototype.h) whose name occurs nowhere else.
#pragma once

#include "base/hash.h"

typedef struct {
    // The output records positions, so they are all part of the key.
    bool keeps_lines;
    // A text that a compiler has just accepted without a message. A prototype is left out only if
    // it is in there too, so that a faulty one still gets its diagnostic.
    Bytes witness;
} TextKeyOptions;

Hash text_key(Bytes text, TextKeyOptions options);

// A key for preprocessed text that needs no compiler: its tokens, less what cannot reach the
// code. That is blank space, line numbers where nothing can observe them, and plain declarations
// (see plain.h) that nothing uses.
#pragma once

#include "base/hash.h"

typedef struct {
    // The output records positions, so they are all part of the key.
    bool keeps_lines;
    bool keeps_constants;
    // A text that a compiler has just accepted without a message. A declaration is left out only if
    // it is in there too, so that a faulty one still gets its diagnostic.
    Bytes witness;
} TextKeyOptions;

Hash text_key(Bytes text, TextKeyOptions options);

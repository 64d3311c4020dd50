// What someone who mistyped a name may have meant.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name;
    bool is_close; // enough to be a slip of the fingers
} Spelling;

// Ignores case. There is at least one name.
Spelling spelling_nearest(const char *word, Words names);

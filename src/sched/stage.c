#include "sched/stage.h"

#include "base/text.h"

static const char *const NAMES[STAGE_KINDS] = {
    "preprocess", "cudafe++", "key", "cicc", "ptxas", "fatbinary", "host", "compile", "link"};

const char *stage_name(StageKind kind) {
    return NAMES[kind];
}

StageKind stage_named(const char *name) {
    StageKind kind = 0;
    while (kind < STAGE_KINDS && !text_equal(NAMES[kind], name))
        kind++;
    return kind;
}

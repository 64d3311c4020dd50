#include "sched/stage.h"

#include "base/text.h"

static const char *const NAMES[STAGE_KINDS] = {"preprocess", "cudafe++", "key",     "cicc", "ptxas",
                                               "fatbinary",  "host",     "compile", "link"};

// The stages after cicc are put off, so that the end of a build has short work to fill in with.
double stage_unknown_urgency(StageKind kind) {
    return UNKNOWN_URGENCY - (kind > STAGE_CICC && kind <= STAGE_HOST ? kind : 0);
}

bool stage_is_light(StageKind kind) {
    return kind == STAGE_PREPROCESS || kind == STAGE_FATBINARY;
}

const char *stage_name(StageKind kind) {
    return NAMES[kind];
}

char *stage_title(StageKind kind, const char *arch) {
    return text_format("%s%s%s", kind < STAGE_KINDS ? NAMES[kind] : "unknown", *arch ? " " : "",
                       arch);
}

StageKind stage_named(const char *name) {
    StageKind kind = 0;
    while (kind < STAGE_KINDS && !text_equal(NAMES[kind], name))
        kind++;
    return kind;
}

#include "sched/stage.h"

#include "base/text.h"

static const char *const NAMES[STAGE_KINDS] = {"preprocess", "cudafe++", "key",     "cicc", "ptxas",
                                               "fatbinary",  "host",     "compile", "link"};

// Parsing goes first, since it shows which files are large. Any cicc may be the longest, so the
// stages after it are put off to fill in the end of the build, but for those of a far larger file.
double stage_unknown_urgency(StageKind kind, double parse_seconds, double slowest_seconds) {
    if (kind < STAGE_CICC || kind > STAGE_HOST)
        return UNKNOWN_URGENCY;
    double size = kind == STAGE_CICC ? 3 * parse_seconds : parse_seconds + slowest_seconds / 10;
    return UNKNOWN_URGENCY - 1 / (1 + size);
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

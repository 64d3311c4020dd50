// The kinds of work that take a ticket.
#pragma once

// In the order of one file's chain. COMPILE is a whole compiler call that is not split up.
typedef enum {
    STAGE_PREPROCESS,
    STAGE_CUDAFE,
    STAGE_KEY,
    STAGE_CICC,
    STAGE_PTXAS,
    STAGE_FATBINARY,
    STAGE_HOST,
    STAGE_COMPILE,
    STAGE_LINK,
    STAGE_KINDS
} StageKind;

constexpr int ARCH_BYTES = 16;

// Work with no history goes first, in case it turns out to be the longest.
#define UNKNOWN_URGENCY 1e6

// From the CPU time of the file's cudafe++, and of its slowest stage so far.
double stage_unknown_urgency(StageKind kind, double parse_seconds, double slowest_seconds);
// Whether it needs little memory, whatever the file.
bool stage_is_light(StageKind kind);
const char *stage_name(StageKind kind);
// Such as "cicc 90".
char *stage_title(StageKind kind, const char *arch);
// STAGE_KINDS if there is none of that name.
StageKind stage_named(const char *name);

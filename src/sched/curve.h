// A stage's size over its life, as parts of its peak. All zeros stands for unknown.
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr int CURVE_STEPS = 16;
constexpr int CURVE_TOP = 26;

// The most that was seen in each step, from 1 to CURVE_TOP.
typedef struct {
    uint8_t levels[CURVE_STEPS];
} Curve;

bool curve_is_known(const Curve *curve);
// From the most seen in each of `count` equal steps, of which the run filled `filled`.
Curve curve_from_sizes(const uint32_t *sizes, size_t count, double filled, uint32_t peak);
// A letter for each step, from "a" to "z". Other text gives the unknown curve.
char *curve_to_text(const Curve *curve);
Curve curve_from_text(const char *text);

// Positions run from 0, the start, to 1, the end. Shares are of the peak.
double curve_most_between(const Curve *curve, double from, double to);
// Where it first reaches this share.
double curve_position_of(const Curve *curve, double share);

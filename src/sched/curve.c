#include "sched/curve.h"

#include "base/text.h"
#include "base/units.h"

// ceil() would make every launch load the maths library.
static size_t round_up(double value) {
    size_t whole = (size_t)value;
    return whole + ((double)whole < value);
}

bool curve_is_known(const Curve *curve) {
    return curve->levels[0] != 0;
}

Curve curve_from_sizes(const uint32_t *sizes, size_t count, double filled, uint32_t peak) {
    Curve curve = {};
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, sizes[i]);
    // If the samples missed the peak, they do not show when it comes.
    if (!largest || filled <= 0 || largest < peak - peak / 4)
        return curve;
    for (size_t step = 0; step < CURVE_STEPS; step++) {
        size_t from = (size_t)(filled * (double)step / CURVE_STEPS);
        size_t to = round_up(filled * (double)(step + 1) / CURVE_STEPS);
        uint32_t most = 0;
        for (size_t i = from; i < MIN(to, count); i++)
            most = MAX(most, sizes[i] ? sizes[i] : largest); // a step with no sample is unknown
        curve.levels[step] = (uint8_t)MAX(round_up((double)most * CURVE_TOP / largest), 1);
    }
    return curve;
}

char *curve_to_text(const Curve *curve) {
    char *text = arena_alloc(CURVE_STEPS + 1);
    for (size_t step = 0; step < CURVE_STEPS && curve_is_known(curve); step++)
        text[step] = (char)('a' - 1 + curve->levels[step]);
    return text;
}

Curve curve_from_text(const char *text) {
    Curve curve = {};
    if (strlen(text) != CURVE_STEPS || !strchr(text, 'z'))
        return curve;
    for (size_t step = 0; step < CURVE_STEPS; step++) {
        if (text[step] < 'a' || text[step] > 'z')
            return (Curve){};
        curve.levels[step] = (uint8_t)(text[step] - 'a' + 1);
    }
    return curve;
}

static size_t step_at(double position) {
    return (size_t)MIN(MAX(position * CURVE_STEPS, 0), CURVE_STEPS - 1);
}

double curve_most_between(const Curve *curve, double from, double to) {
    uint8_t most = 0;
    for (size_t step = step_at(from); step <= step_at(to); step++)
        most = MAX(most, curve->levels[step]);
    return (double)most / CURVE_TOP;
}

double curve_position_of(const Curve *curve, double share) {
    size_t step = 0;
    while (step < CURVE_STEPS - 1 && curve->levels[step] < MIN(share, 1) * CURVE_TOP)
        step++;
    return (double)step / CURVE_STEPS;
}

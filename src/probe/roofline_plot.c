#include "probe/roofline_plot.h"

#include "base/quote.h"
#include "base/units.h"

#include <float.h>
#include <stdlib.h>

constexpr int LEFT = 90;
constexpr int RIGHT = 690;
constexpr int TOP = 50;
constexpr int BOTTOM = 380;
constexpr int MOST_TICKS = 10;

// Both axes are logarithmic, between whole powers of ten.
typedef struct {
    int low, high;
    double from, to; // in the picture
} Axis;

// These three spare the helper libm, which every launch would have to load.
static double power_of_ten(int power) {
    return strtod(text_format("1e%d", power), nullptr);
}

static int decade_of(double value) {
    return (int)strtol(strchr(text_format("%.17e", MIN(MAX(value, DBL_MIN), DBL_MAX)), 'e') + 1,
                       nullptr, 10);
}

// Squaring doubles the logarithm, and so shows its next binary digit.
static double logarithm(double value) {
    double result = decade_of(value), rest = value / power_of_ten(decade_of(value));
    for (int digit = 1; digit <= FLT_MANT_DIG; digit++) {
        if ((rest *= rest) >= 10) {
            rest /= 10;
            result += 1.0 / (1 << digit);
        }
    }
    return result;
}

static Axis axis_around(double least, double most, double from, double to) {
    return (Axis){decade_of(least), decade_of(most) + 1, from, to};
}

static double place(Axis axis, double value) {
    return axis.from +
           (logarithm(value) - axis.low) / (axis.high - axis.low) * (axis.to - axis.from);
}

static void draw_grid(Bytes *svg, Axis x, Axis y) {
    for (int power = x.low; power <= x.high; power += 1 + (x.high - x.low) / MOST_TICKS) {
        double at = place(x, power_of_ten(power));
        bytes_format(svg,
                     "<path class='grid' d='M%.1f %dV%d'/><text x='%.1f' y='%d' "
                     "text-anchor='middle'>%g</text>\n",
                     at, TOP, BOTTOM, at, BOTTOM + 18, power_of_ten(power));
    }
    for (int power = y.low; power <= y.high; power += 1 + (y.high - y.low) / MOST_TICKS) {
        double at = place(y, power_of_ten(power));
        bytes_format(svg,
                     "<path class='grid' d='M%d %.1fH%d'/><text x='%d' y='%.1f' "
                     "text-anchor='end'>%s</text>\n",
                     LEFT, at, RIGHT, LEFT - 6, at + 4, format_metric(power_of_ten(power), "op/s"));
    }
}

Bytes roofline_plot(const char *title, ForgeRoofline roof, double operations, double bytes) {
    double peak = 1 / forge_roofline_term(1, roof.peak, roof.compute_threshold);
    double bandwidth = 1 / forge_roofline_term(1, roof.bandwidth, roof.memory_threshold);
    bool has_work = operations > 0 && bytes > 0;
    double ridge = peak / bandwidth, intensity = has_work ? operations / bytes : ridge;
    double seconds = forge_roofline_seconds(roof, operations, bytes),
           rate = has_work ? operations / seconds : peak;
    Axis x = axis_around(MIN(intensity, ridge / 30), MAX(intensity, ridge * 3), LEFT, RIGHT);
    double lowest = bandwidth * power_of_ten(x.low);
    Axis y = axis_around(MIN(lowest, rate), peak * 1.5, BOTTOM, TOP);

    Bytes svg = {};
    bytes_format(&svg,
                 "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 430' "
                 "font-family='sans-serif' font-size='12'>\n"
                 "<style>.grid{stroke:#ddd}</style><rect width='720' height='430' fill='#fff'/>\n"
                 "<text x='%d' y='28' font-size='16'>%s</text>\n"
                 "<text x='%d' y='420' text-anchor='middle'>operations for each byte</text>\n",
                 LEFT, quote_for_markup(title), (LEFT + RIGHT) / 2);
    draw_grid(&svg, x, y);
    bytes_format(&svg,
                 "<path d='M%d %.1fL%.1f %.1fH%d' fill='none' stroke='#2563eb' stroke-width='3'/>\n"
                 "<text x='%d' y='%.1f' text-anchor='end'>%s, %s</text>\n",
                 LEFT, place(y, lowest), place(x, ridge), place(y, peak), RIGHT, RIGHT - 4,
                 place(y, peak) - 8, format_metric(bandwidth, "B/s"), format_metric(peak, "op/s"));
    if (has_work)
        bytes_format(&svg,
                     "<circle cx='%.1f' cy='%.1f' r='5' fill='#c2410c'/><text x='%.1f' y='%.1f' "
                     "text-anchor='%s'>at least %s</text>\n",
                     place(x, intensity), place(y, rate), place(x, intensity), place(y, rate) + 20,
                     place(x, intensity) > RIGHT - 110 ? "end" : "start",
                     format_metric(seconds, "s"));
    bytes_format(&svg, "</svg>\n");
    return svg;
}

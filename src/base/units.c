#include "base/units.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

static const char UNITS[] = "KMGT";
static const char BLANKS[] = " \t\r\n";

// Returns what follows the number and its blanks, or null. strtod alone takes "nan" and "0x1".
static const char *read_number(const char *text, double *number) {
    char *end;
    text += strspn(text, BLANKS);
    *number = strtod(text, &end);
    if (end == text || strspn(text, "+-.0123456789eE") < (size_t)(end - text) ||
        !(*number > -1e300 && *number < 1e300))
        return nullptr;
    return end + strspn(end, BLANKS);
}

bool parse_number(const char *text, double *number) {
    const char *rest = read_number(text, number);
    return rest && !*rest;
}

bool parse_size(const char *text, uint64_t *bytes) {
    double number;
    const char *rest = read_number(text, &number);
    if (!rest)
        return false;
    const char *unit = *rest ? strchr(UNITS, toupper((unsigned char)*rest)) : nullptr;
    if (unit) {
        number *= (double)((uint64_t)1 << (10 * (unit - UNITS + 1)));
        rest += strncasecmp(rest + 1, "ib", 2) == 0 ? 2 : 1;
        rest += tolower((unsigned char)*rest) == 'i';
    }
    rest += tolower((unsigned char)*rest) == 'b';
    if (rest[strspn(rest, BLANKS)] || number < 1 || number > 0x1p53)
        return false;
    *bytes = (uint64_t)number;
    return true;
}

char *format_size_exact(uint64_t bytes) {
    int unit = 0;
    for (; bytes && bytes % 1024 == 0 && UNITS[unit]; unit++)
        bytes /= 1024;
    return text_format("%" PRIu64 "%.1s", bytes, unit ? &UNITS[unit - 1] : "");
}

char *format_size(uint64_t bytes) {
    if (bytes >= GIB)
        return text_format("%.1f GiB", (double)bytes / GIB);
    if (bytes >= MIB)
        return text_format("%.0f MiB", (double)bytes / MIB);
    return text_format("%.1f KiB", (double)bytes / 1024);
}

char *format_metric(double value, const char *unit) {
    static const char *const PREFIXES[] = {"n", "u", "m", "", "k", "M", "G", "T", "P"};
    size_t prefix = 3;
    for (; value > 0 && value < 1 && prefix > 0; prefix--)
        value *= 1000;
    for (; value >= 1000 && prefix + 1 < COUNT_OF(PREFIXES); prefix++)
        value /= 1000;
    return text_format("%.4g %s%s", value, PREFIXES[prefix], unit);
}

char *format_duration(double seconds) {
    long whole = (long)(seconds + 0.5);
    if (seconds < 100)
        return text_format("%.1f s", seconds);
    if (whole < 3600)
        return text_format("%ld min %02ld s", whole / 60, whole % 60);
    return text_format("%ld h %02ld min", whole / 3600, whole / 60 % 60);
}

double round_to_milliseconds(double seconds) {
    return (double)(int64_t)(seconds * 1000 + 0.5) / 1000;
}

double clock_now() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

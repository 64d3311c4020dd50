// Numbers, sizes and times, as people write and read them.
#pragma once

#include <stdint.h>
#include <sys/param.h>

#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

// A finite decimal number, with optional blanks around it.
bool parse_number(const char *text, double *number);
// "512M", "1.5 GiB", "12gb" or plain bytes. Every unit is a power of 1024. At least one byte.
bool parse_size(const char *text, uint64_t *bytes);

// The shortest form that parse_size reads back exactly, such as "1536M".
char *format_size_exact(uint64_t bytes);
// Rounded for reading, such as "1.5 GiB".
char *format_size(uint64_t bytes);
// With a decimal prefix, such as "3.21 TB/s" or "2.5 us".
char *format_metric(double value, const char *unit);
char *format_duration(double seconds);

double round_to_milliseconds(double seconds);

// Seconds on a clock that all processes share and that never steps.
double clock_now();

// Messages and fatal errors. An error is reported once, where it is found.
#pragma once

constexpr int EXIT_USAGE = 2;

#define PRINTF_LIKE(index) [[gnu::format(printf, index, (index) + 1)]]

// Writes one line to stderr in one piece, so that parallel jobs do not interleave.
PRINTF_LIKE(1) void note(const char *format, ...);

[[noreturn]] PRINTF_LIKE(2) void fail(int status, const char *format, ...);

// Reports errno, as in "cannot read PATH: No such file or directory", and exits 1.
[[noreturn]] void fail_errno(const char *operation, const char *path);

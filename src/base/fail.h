// Messages and fatal errors. An error is reported once, where it is found.
#pragma once

enum { EXIT_USAGE = 2 };

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

// Writes one line to stderr in one piece, so that parallel jobs do not interleave.
PRINTF_LIKE(1) void note(const char *format, ...);

PRINTF_LIKE(2) _Noreturn void fail(int status, const char *format, ...);

// Reports errno, as in "cannot read PATH: No such file or directory", and exits 1.
_Noreturn void fail_errno(const char *operation, const char *path);

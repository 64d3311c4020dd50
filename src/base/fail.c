#include "base/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void write_line(const char *format, va_list arguments) {
    char message[4000];
    vsnprintf(message, sizeof message, format, arguments);
    dprintf(STDERR_FILENO, "forge-parallel: %s\n", message);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

void fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
    exit(status);
}

void fail_errno(const char *operation, const char *path) {
    fail(EXIT_FAILURE, "cannot %s %s: %s", operation, path, strerror(errno));
}

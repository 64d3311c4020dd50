// Preloaded into a compiler, this logs every file, folder and variable that it asks about.
//
// It is linked against nothing, so that it loads beside any C library. The commonest calls go
// straight to the kernel: dlsym allocates, and cicc's allocator opens files while it starts.
#include "preload/events.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

// Defines the C library's function `name`, without meeting its declaration in a header.
#define EXPORT(type, name, ...)                                                                    \
    __attribute__((visibility("default"))) type watch_##name(__VA_ARGS__) __asm__(#name);          \
    type watch_##name(__VA_ARGS__)
#define ALSO_AS(name, original)                                                                    \
    extern typeof(watch_##original) watch_##name __asm__(#name)                                    \
        __attribute__((alias(#original), visibility("default")))
#define NEXT(name) ((typeof(&watch_##name))dlsym(RTLD_NEXT, #name))

// Out of the way of descriptors that a program numbers itself.
constexpr int FIRST_LOG_DESCRIPTOR = 20;
constexpr int STAMP_BYTES = 24;

static int log_file = -1;

static void log_event(EventKind kind, const char *stamp, const char *text) {
    int cause = errno;
    char letter = (char)kind;
    struct iovec parts[] = {
        {&letter, 1}, {(char *)stamp, strlen(stamp)}, {(char *)text, strlen(text) + 1}};
    if (log_file >= 0)
        syscall(SYS_writev, log_file, parts, 3);
    errno = cause;
}

static void log_path(EventKind kind, int folder, const char *path) {
    if (path && *path && *path != '/' && folder != AT_FDCWD)
        log_event(EVENT_DOUBT, "", "the compiler uses a path that cannot be followed");
    else if (path && *path)
        log_event(kind, "", path);
}

static void log_search(int folder, const char *path, bool was_found) {
    if (was_found || errno == ENOENT || errno == ENOTDIR)
        log_path(was_found ? EVENT_FOUND : EVENT_ABSENT, folder, path);
    else if (errno == EACCES)
        log_event(EVENT_DOUBT, "", "the compiler was refused a file");
}

static void log_opening(int folder, const char *path, int descriptor, bool writes) {
    struct stat status;
    char stamp[STAMP_BYTES];
    if (descriptor >= 0 && writes) {
        log_path(EVENT_WRITTEN, folder, path);
    } else if (descriptor < 0 || (*path != '/' && folder != AT_FDCWD) ||
               syscall(SYS_fstat, descriptor, &status) != 0 || S_ISDIR(status.st_mode)) {
        log_search(folder, path, descriptor >= 0);
    } else {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
        snprintf(stamp, sizeof stamp, "%lld ",
                 is_an_earlier_tick(status.st_ctim, now) ? in_nanoseconds(status.st_ctim) : 0);
        log_event(EVENT_READ, stamp, path);
    }
}

static int open_and_log(int folder, const char *path, int flags, va_list rest) {
    bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    int descriptor =
        (int)syscall(SYS_openat, folder, path, flags, has_mode ? va_arg(rest, int) : 0);
    if (log_file >= 0)
        log_opening(folder, path, descriptor, (flags & O_ACCMODE) != O_RDONLY);
    return descriptor;
}

EXPORT(int, openat, int folder, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int descriptor = open_and_log(folder, path, flags, rest);
    va_end(rest);
    return descriptor;
}
ALSO_AS(openat64, openat);
ALSO_AS(__openat_2, openat);
ALSO_AS(__openat64_2, openat);

EXPORT(int, open, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int descriptor = open_and_log(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return descriptor;
}
ALSO_AS(open64, open);
ALSO_AS(__open_2, open);
ALSO_AS(__open64_2, open);

EXPORT(FILE *, fopen, const char *path, const char *mode) {
    FILE *stream = NEXT(fopen)(path, mode);
    log_opening(AT_FDCWD, path, stream ? fileno(stream) : -1, strpbrk(mode, "wa+") != nullptr);
    return stream;
}
ALSO_AS(fopen64, fopen);

EXPORT(int, mkstemp, char *path) {
    int descriptor = NEXT(mkstemp)(path);
    log_opening(AT_FDCWD, path, descriptor, true);
    return descriptor;
}
ALSO_AS(mkstemp64, mkstemp);

EXPORT(int, rename, const char *from, const char *to) {
    log_path(EVENT_WRITTEN, AT_FDCWD, to);
    return NEXT(rename)(from, to);
}

EXPORT(int, fstatat, int folder, const char *path, struct stat *status, int flags) {
    int result = (int)syscall(SYS_newfstatat, folder, path, status, flags);
    log_search(folder, path, result == 0);
    return result;
}
ALSO_AS(fstatat64, fstatat);

EXPORT(int, stat, const char *path, struct stat *status) {
    return watch_fstatat(AT_FDCWD, path, status, 0);
}
ALSO_AS(stat64, stat);

// What programs built for glibc before 2.33 call.
EXPORT(int, __xstat, int, const char *path, struct stat *status) {
    return watch_stat(path, status);
}
ALSO_AS(__xstat64, __xstat);

EXPORT(int, access, const char *path, int mode) {
    int result = (int)syscall(SYS_faccessat, AT_FDCWD, path, mode);
    if (result == 0 || errno != EACCES)
        log_search(AT_FDCWD, path, result == 0);
    return result;
}

// GCC opens a system header by its resolved name, so the name that it looked for shows only here.
EXPORT(char *, realpath, const char *path, char *buffer) {
    char *resolved = NEXT(realpath)(path, buffer);
    if (!resolved) {
        log_search(AT_FDCWD, path, false);
    } else if (strcmp(resolved, path) != 0) {
        int cause = errno,
            descriptor = (int)syscall(SYS_openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
        log_opening(AT_FDCWD, path, descriptor, false);
        close(descriptor);
        errno = cause;
    }
    return resolved;
}

EXPORT(char *, __realpath_chk, const char *path, char *buffer, size_t) {
    return watch_realpath(path, buffer);
}

EXPORT(char *, canonicalize_file_name, const char *path) {
    return watch_realpath(path, nullptr);
}

EXPORT(void *, opendir, const char *path) {
    void *listing = NEXT(opendir)(path);
    if (listing)
        log_path(EVENT_LISTED, AT_FDCWD, path);
    else
        log_search(AT_FDCWD, path, false);
    return listing;
}

EXPORT(char *, getenv, const char *name) {
    size_t length = strlen(name);
    log_event(EVENT_VARIABLE, "", name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return nullptr;
}

// GCC and Clang ask for the date only when a macro needs it. NVIDIA's tools ask whenever they
// start, but are given text that is preprocessed already.
static void log_date() {
    const char *name = program_invocation_short_name;
    if (strcmp(name, "cicc") != 0 && strcmp(name, "cudafe++") != 0)
        log_event(EVENT_DOUBT, "", "uses __DATE__, __TIME__ or __TIMESTAMP__");
}

EXPORT(struct tm *, localtime, const time_t *when) {
    log_date();
    return NEXT(localtime)(when);
}

EXPORT(struct tm *, localtime_r, const time_t *when, struct tm *parts) {
    log_date();
    return NEXT(localtime_r)(when, parts);
}

static int log_library(struct dl_phdr_info *library, size_t, void *) {
    if (*library->dlpi_name == '/')
        log_event(EVENT_PROGRAM, "", library->dlpi_name);
    return 0;
}

[[gnu::constructor]] static void start() {
    int cause = errno;
    const char *path = watch_getenv(TRACE_LOG_VARIABLE), *job = watch_getenv(JOB_VARIABLE);
    const char *program = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    bool is_stand_in = job && strncmp(program, job, strlen(job)) == 0;
    // What the driver does to list the GPUs is beside the point: the key holds that list.
    bool lists_gpus = strstr(program, "__nvcc_device_query") != nullptr;
    int opened = path && !is_stand_in && !lists_gpus
                     ? (int)syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND)
                     : -1;
    if (opened >= 0) {
        log_file = fcntl(opened, F_DUPFD_CLOEXEC, FIRST_LOG_DESCRIPTOR);
        close(opened);
        log_event(EVENT_PROGRAM, "", program);
        dl_iterate_phdr(log_library, nullptr);
    }
    errno = cause;
}

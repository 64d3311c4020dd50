// Part of the watching library. cicc and GCC have allocators of their own, which call mmap.
#include "preload/huge_pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

constexpr int HUGE_PAGE_BYTES = 2 << 20;

// Not through getenv, which would put the variable into the compile's key.
static bool is_asked_for() {
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, TUNABLES_VARIABLE "=", sizeof TUNABLES_VARIABLE) == 0)
            return strstr(*entry, HUGE_PAGES_SETTING) != nullptr;
    return false;
}

static void *map_with_huge_pages(void *address, size_t size, int protection, int flags, int file,
                                 off_t offset) {
    long mapping = syscall(SYS_mmap, address, size, protection, flags, file, offset);
    int cause = errno;
    if (mapping != -1 && size >= HUGE_PAGE_BYTES && (flags & MAP_ANONYMOUS) && is_asked_for())
        syscall(SYS_madvise, mapping, size, MADV_HUGEPAGE);
    errno = cause;
    return (void *)mapping; // NOLINT(performance-no-int-to-ptr)
}

#define EXPORT_AS(name)                                                                            \
    extern typeof(map_with_huge_pages) huge_##name __asm__(#name)                                  \
        __attribute__((alias("map_with_huge_pages"), visibility("default")))
EXPORT_AS(mmap);
EXPORT_AS(mmap64);

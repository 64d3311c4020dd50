#include "trace/interception.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "preload/intercept.h"
#include "trace/trace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const unsigned char INTERCEPT_LIBRARY[] = {
#embed "libforge-intercept.so"
};

static const char PRELOAD[] = "LD_PRELOAD", LIBRARY_VARIABLE[] = "FORGE_INTERCEPT_LIBRARY";
// A program built with AddressSanitizer would refuse to start behind another library.
static const char SANITIZER[] = "ASAN_OPTIONS", SANITIZER_OPTION[] = "verify_asan_link_order=0";

static const char *place_library(const char *folder) {
    Bytes library = {(char *)INTERCEPT_LIBRARY, sizeof INTERCEPT_LIBRARY, 0};
    Hash name = {};
    hash_bytes(&name, "library", library);
    const char *path = text_format("%s/intercept-%s.so", folder, hash_hex(name));
    // The loader splits its list at spaces and colons, and the folder may be mounted noexec.
    if (!strpbrk(path, " :") && file_write_if_changed(path, library) && chmod(path, S_IRWXU) == 0 &&
        access(path, X_OK) == 0)
        return path;
    int copy = memfd_create("intercept", MFD_CLOEXEC);
    if (copy < 0 || !file_send(copy, library))
        fail_errno("create", "the library that intercepts compilers");
    return text_format("/proc/%d/fd/%d", getpid(), copy);
}

static void add_item(const char *variable, const char *item) {
    const char *others = getenv(variable);
    setenv(variable, others ? text_format("%s:%s", others, item) : item, 1);
}

// Only the last, since the user may have set the same.
static void remove_item(const char *variable, const char *item) {
    const char *value = getenv(variable), *last = nullptr;
    for (const char *at = value; at && (at = strstr(at, item)); at++)
        last = at;
    if (text_equal(value, item)) {
        unsetenv(variable);
    } else if (last) {
        int before = (int)(last - value) - (last > value && last[-1] == ':');
        setenv(variable, text_format("%.*s%s", before, value, last + strlen(item)), 1);
    }
}

void interception_start(const char *folder, const char *names) {
    const char *library = place_library(folder);
    interception_leave();
    add_item(PRELOAD, library);
    add_item(SANITIZER, SANITIZER_OPTION);
    setenv(LIBRARY_VARIABLE, library, 1);
    setenv(INTERCEPT_HELPER_VARIABLE, path_of_helper(), 1);
    interception_narrow(names);
}

void interception_narrow(const char *names) {
    setenv(INTERCEPT_NAMES_VARIABLE, names, 1);
}

void interception_leave() {
    const char *library = copy_of_variable(LIBRARY_VARIABLE);
    unsetenv(INTERCEPT_HELPER_VARIABLE);
    unsetenv(INTERCEPT_NAMES_VARIABLE);
    if (!library)
        return;
    remove_item(PRELOAD, library);
    remove_item(SANITIZER, SANITIZER_OPTION);
    unsetenv(LIBRARY_VARIABLE);
}

bool can_be_intercepted(const char *path) {
    char start[4096];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t size = read(descriptor, start, sizeof start);
    close(descriptor);
    return size > 0 && *start == '\177' &&
           bytes_contain((Bytes){start, (size_t)size, 0}, "/ld-linux-");
}

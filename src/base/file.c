#include "base/file.h"

#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char TEMPORARY_PREFIX[] = "forge-parallel-tmp.";

static bool close_after(int descriptor, bool succeeded) {
    int cause = errno;
    if (close(descriptor) != 0 && succeeded)
        return false;
    errno = cause;
    return succeeded;
}

bool file_drain(int descriptor, size_t limit, Bytes *contents) {
    while (contents->size <= limit) {
        contents->data = arena_grow(contents->data, &contents->capacity, contents->size + 2048, 1);
        size_t room = contents->capacity - contents->size - 1;
        ssize_t got = read(descriptor, contents->data + contents->size, room);
        if (got <= 0)
            return got == 0;
        contents->size += (size_t)got;
    }
    errno = EFBIG;
    return false;
}

bool file_contains(const char *path, const char *text) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0)
        return false;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    char *contents = size ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    bool is_found = contents != MAP_FAILED && bytes_contain((Bytes){contents, size, 0}, text);
    if (contents != MAP_FAILED)
        munmap(contents, size);
    return close_after(descriptor, is_found);
}

bool file_read_limited(const char *path, size_t limit, Bytes *contents) {
    *contents = (Bytes){};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0)
        return false;
    if (fstat(descriptor, &status) != 0 || (size_t)status.st_size > limit) {
        errno = EFBIG;
        return close_after(descriptor, false);
    }
    contents->data = arena_grow(nullptr, &contents->capacity, (size_t)status.st_size + 4096, 1);
    return close_after(descriptor, file_drain(descriptor, limit, contents));
}

bool file_read(const char *path, Bytes *contents) {
    return file_read_limited(path, SIZE_MAX, contents);
}

const char *file_text(const char *path) {
    Bytes contents;
    return file_read(path, &contents) ? contents.data : "";
}

bool file_send(int descriptor, Bytes contents) {
    for (size_t sent = 0; sent < contents.size;) {
        ssize_t count = write(descriptor, contents.data + sent, contents.size - sent);
        if (count < 0)
            return false;
        sent += (size_t)count;
    }
    return true;
}

int file_create(const char *path, int flags) {
    flags |= O_CREAT | O_CLOEXEC;
    int descriptor = open(path, flags, 0666);
    if (descriptor < 0 && errno == ENOENT && folder_make(path_parent(path)))
        descriptor = open(path, flags, 0666);
    return descriptor;
}

// Random, because containers that share a cache also share process ids.
static int create_aside(const char *path, char **aside) {
    uint32_t tag;
    if (getentropy(&tag, sizeof tag) != 0)
        return -1;
    *aside = text_format("%s.%08x.tmp", path, tag);
    return file_create(*aside, O_WRONLY | O_EXCL);
}

static bool rename_or_remove(const char *aside, const char *path, bool is_whole) {
    if (is_whole && rename(aside, path) == 0)
        return true;
    int cause = errno;
    unlink(aside);
    errno = cause;
    return false;
}

bool file_write(const char *path, Bytes contents) {
    char *aside;
    int descriptor = create_aside(path, &aside);
    return descriptor >= 0 &&
           rename_or_remove(aside, path, close_after(descriptor, file_send(descriptor, contents)));
}

bool file_write_if_changed(const char *path, Bytes contents) {
    Bytes present;
    return (file_read_limited(path, contents.size, &present) && bytes_equal(present, contents)) ||
           file_write(path, contents);
}

// The file to rename over. Null for /dev/stdout or a pipe, which that would replace.
static const char *replaceable(const char *path) {
    struct stat status;
    char resolved[PATH_MAX];
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return nullptr;
    return realpath(path, resolved) ? text_format("%s", resolved) : path;
}

void file_update(const char *path, Bytes contents) {
    const char *target = replaceable(path);
    if (target ? !file_write_if_changed(target, contents) : !file_append(path, contents))
        fail_errno("write", path);
}

void file_update_by(const char *path, FileWriter *writer, const void *context) {
    const char *target = replaceable(path);
    char *aside = nullptr;
    int descriptor = target ? create_aside(target, &aside) : file_create(path, O_WRONLY | O_APPEND);
    FILE *stream = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
    if (!stream)
        fail_errno("write", path);
    writer(stream, context);
    bool has_failed = ferror(stream);
    bool is_whole = fclose(stream) == 0 && !has_failed;
    if (!(target ? rename_or_remove(aside, target, is_whole) : is_whole))
        fail_errno("write", path);
}

bool file_append(const char *path, Bytes contents) {
    int descriptor = file_create(path, O_WRONLY | O_APPEND);
    return descriptor >= 0 && close_after(descriptor, file_send(descriptor, contents));
}

uint64_t file_size(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

bool folder_make(const char *path) {
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return true;
    return errno == ENOENT && strlen(path) > 1 && folder_make(path_parent(path)) &&
           (mkdir(path, 0777) == 0 || errno == EEXIST);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    remove(path);
    return 0;
}

void folder_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *folder_for_temporaries() {
    // nvcc --threads puts this path in shell commands without quoting it.
    char *chosen = getenv("TMPDIR");
    bool plain = chosen && *chosen == '/' && !strpbrk(chosen, ":,=") &&
                 text_equal(words_quote(WORDS(chosen)), chosen);
    return plain ? chosen : "/tmp";
}

// A temporary folder is locked for as long as its maker lives. The result is the lock, or -1.
static int lock_temporary(const char *folder) {
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (lock < 0 || (flock(lock, LOCK_EX | LOCK_NB) == 0 && fstat(lock, &status) == 0 &&
                     status.st_nlink && status.st_uid == geteuid()))
        return lock;
    close_after(lock, false);
    return -1;
}

char *folder_make_temporary() {
    // A sweep can take a new folder before it is locked.
    for (int tries = 0; tries < 3; tries++) {
        char *folder =
            path_join(folder_for_temporaries(), text_format("%sXXXXXX", TEMPORARY_PREFIX));
        if (!mkdtemp(folder))
            return nullptr;
        if (lock_temporary(folder) >= 0)
            return folder;
        rmdir(folder);
    }
    return nullptr;
}

void folder_sweep_temporaries() {
    DIR *all = opendir(folder_for_temporaries());
    if (!all)
        return;
    for (const struct dirent *entry; (entry = readdir(all));) {
        const char *tag = text_after(entry->d_name, TEMPORARY_PREFIX);
        if (!tag || strlen(tag) != strlen("XXXXXX"))
            continue;
        const char *folder = path_join(folder_for_temporaries(), entry->d_name);
        int lock = lock_temporary(folder);
        if (lock < 0)
            continue;
        folder_remove(folder);
        close(lock);
    }
    closedir(all);
}

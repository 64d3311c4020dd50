#include "sched/ledger_file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Part of the file's name, as its size is. Raise it when the contents change their meaning.
enum { LEDGER_FORMAT = 1 };

static void *mapped;
static int descriptor = -1;
static pid_t opener; // a fork shares the descriptor, and so would share the lock

const char *ledger_folder(void) {
    const char *chosen = getenv("FORGE_STATE_DIR");
    return chosen && *chosen ? chosen : text_format("/dev/shm/forge-parallel-%u", geteuid());
}

static bool make_private_folder(const char *folder) {
    struct stat status;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &status) != 0)
        return false;
    errno = EPERM;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

void *ledger_file_map(size_t size) {
    if (opener == getpid())
        return mapped;
    // Containers can share /dev/shm, while a process id means something in only one of them.
    struct stat pids = {0}, status;
    stat("/proc/self/ns/pid", &pids);
    const char *folder = ledger_folder();
    if (!make_private_folder(folder))
        return NULL;
    const char *path =
        text_format("%s/ledger-%d-%zu-%ju", folder, LEDGER_FORMAT, size, (uintmax_t)pids.st_ino);
    descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return NULL;
    // Two that create it at once do no harm.
    if ((size_t)status.st_size < size && (errno = posix_fallocate(descriptor, 0, (off_t)size)))
        return NULL;
    mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    opener = getpid();
    return mapped;
}

// Ctrl-Z must not stop the holder of the lock: every build would wait for it.
static void mask_stop_signal(int how) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    sigprocmask(how, &stop, NULL);
}

void ledger_file_lock(void) {
    mask_stop_signal(SIG_BLOCK);
    flock(descriptor, LOCK_EX);
}

void ledger_file_unlock(void) {
    flock(descriptor, LOCK_UN);
    mask_stop_signal(SIG_UNBLOCK);
}

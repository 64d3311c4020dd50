#include "sched/ledger_file.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/units.h"
#include "host/events.h"
#include "host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

// Part of the file's name, as its capacity is. Raise it when the contents change their meaning.
constexpr int LEDGER_FORMAT = 4;

// The lock is held for well under a millisecond.
static const double STUCK_SECONDS = 1.5, FIRST_PAUSE_SECONDS = 1e-4, LONGEST_PAUSE_SECONDS = 0.02;

typedef struct {
    Hash checksum;        // of the boot's id, the rest of this, and the parts
    double made, written; // when it was last started afresh, and last changed
    uint64_t sizes[LEDGER_PARTS];
} Header;

static char path[PATH_MAX];
static size_t file_capacity;
static Hash boot;
static double made;
static int descriptor = -1;
static pid_t opener; // a fork shares the descriptor, and so would share the lock

const char *ledger_folder() {
    const char *chosen = getenv("FORGE_STATE_DIR");
    return chosen && *chosen ? path_expand_home(chosen)
                             : text_format("/dev/shm/forge-parallel-%u", geteuid());
}

static bool make_private_folder(const char *folder) {
    struct stat status;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &status) != 0)
        return false;
    errno = EPERM;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

// The room is set aside now, so that a disk that fills up later cannot stop a build halfway.
static int open_with_room(const char *name) {
    struct stat status;
    struct rlimit largest;
    if (getrlimit(RLIMIT_FSIZE, &largest) == 0 && largest.rlim_cur < file_capacity) {
        errno = EFBIG; // rather than SIGXFSZ
        return -1;
    }
    int opened = open(name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (opened < 0 || (fstat(opened, &status) == 0 && (size_t)status.st_size >= file_capacity))
        return opened;
    int cause = posix_fallocate(opened, 0, (off_t)file_capacity);
    if (!cause)
        return opened;
    close(opened);
    errno = cause;
    return -1;
}

static bool reopen() {
    if (descriptor >= 0)
        close(descriptor);
    descriptor = make_private_folder(path_parent(path)) ? open_with_room(path) : -1;
    opener = descriptor < 0 ? 0 : getpid();
    return descriptor >= 0;
}

bool ledger_file_open(size_t capacity) {
    // Containers can share /dev/shm, while a process id or a time means something in only one.
    char *name = text_format("ledger-%d-%zu-%s", LEDGER_FORMAT, capacity, process_namespaces());
    const char *wanted = path_join(ledger_folder(), name);
    if (opener == getpid() && text_equal(wanted, path))
        return true;
    TEXT_STORE(path, wanted);
    file_capacity = sizeof(Header) + capacity;
    boot = (Hash){};
    hash_text(&boot, "boot", file_text("/proc/sys/kernel/random/boot_id"));
    return reopen();
}

static bool is_in_place() {
    struct stat named, opened;
    return lstat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
           named.st_ino == opened.st_ino && named.st_dev == opened.st_dev;
}

// A lock cannot be broken, but its file can be replaced by a copy. The holder has not written yet,
// or else has written everything, and will start again when it finds its file gone.
static void leave_holder_behind() {
    Bytes contents = {};
    const char *aside = text_format("%s.%d", path, getpid());
    int copy = open_with_room(aside);
    if (copy < 0) {
        unlink(path);
        return;
    }
    if (!(file_read(path, &contents) && file_send(copy, contents) && is_in_place() &&
          rename(aside, path) == 0))
        unlink(aside);
    close(copy);
}

// Ctrl-Z must not stop the holder of the lock: every build would wait for it.
static void mask_stop_signal(int how) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    sigprocmask(how, &stop, nullptr);
}

static bool try_lock() {
    mask_stop_signal(SIG_BLOCK);
    bool is_locked = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!is_locked && errno != EWOULDBLOCK)
        fail_errno("lock", path);
    if (is_locked && is_in_place())
        return true;
    if (!is_in_place() && !reopen())
        fail_errno("open", path);
    mask_stop_signal(SIG_UNBLOCK);
    return false;
}

// Every holder writes, so a header that stays the same means that one holder is stuck.
static bool lock() {
    Header seen = {}, header = {};
    double pause = FIRST_PAUSE_SECONDS, unchanged = 0;
    while (!try_lock()) {
        if (events_interruption() && pause >= LONGEST_PAUSE_SECONDS)
            return false;
        bool has_changed = pread(descriptor, &header, sizeof header, 0) == sizeof header &&
                           !hash_equal(header.checksum, seen.checksum);
        seen = header;
        unchanged = has_changed ? 0 : unchanged + pause;
        if (unchanged > STUCK_SECONDS) {
            leave_holder_behind();
            unchanged = 0;
        }
        usleep((useconds_t)(pause * 1e6));
        pause = MIN(2 * pause, LONGEST_PAUSE_SECONDS);
    }
    return true;
}

static Hash checksum_of(const Header *header, const LedgerPart parts[LEDGER_PARTS]) {
    Hash sum = boot;
    hash_bytes(&sum, "header",
               (Bytes){(char *)&header->made, sizeof *header - offsetof(Header, made), 0});
    for (size_t i = 0; i < LEDGER_PARTS; i++)
        hash_bytes(&sum, "part", (Bytes){parts[i].data, parts[i].size, 0});
    return sum;
}

LedgerContents ledger_file_begin(LedgerPart parts[LEDGER_PARTS]) {
    if (!lock())
        return LEDGER_INTERRUPTED;
    Header header;
    made = clock_now();
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header)
        return LEDGER_DAMAGED;
    if (hash_equal(header.checksum, (Hash){}))
        return LEDGER_EMPTY;
    off_t offset = sizeof header;
    for (size_t i = 0; i < LEDGER_PARTS; i++) {
        size_t size = parts[i].size = header.sizes[i];
        if (size > parts[i].capacity ||
            pread(descriptor, parts[i].data, size, offset) != (ssize_t)size)
            return LEDGER_DAMAGED;
        offset += (off_t)size;
    }
    // A clock that went back means a restored machine, or a namespace that has been used again.
    if (!hash_equal(header.checksum, checksum_of(&header, parts)) || header.written > clock_now())
        return LEDGER_DAMAGED;
    made = header.made;
    return LEDGER_INTACT;
}

bool ledger_file_is_tended(double seconds) {
    Header header;
    double now = clock_now();
    return pread(descriptor, &header, sizeof header, 0) == sizeof header && header.made == made &&
           header.written <= now && header.written > now - seconds;
}

bool ledger_file_commit(const LedgerPart parts[LEDGER_PARTS]) {
    Header header = {.made = made, .written = clock_now()};
    struct iovec pieces[1 + LEDGER_PARTS] = {{&header, sizeof header}};
    size_t total = sizeof header;
    for (size_t i = 0; i < LEDGER_PARTS; i++) {
        total += header.sizes[i] = parts[i].size;
        pieces[1 + i] = (struct iovec){parts[i].data, parts[i].size};
    }
    header.checksum = checksum_of(&header, parts);
    errno = ENOSPC; // the cause of a short write
    if (pwritev(descriptor, pieces, COUNT_OF(pieces), 0) != (ssize_t)total)
        fail_errno("write", path);
    bool has_counted = is_in_place();
    flock(descriptor, LOCK_UN);
    mask_stop_signal(SIG_UNBLOCK);
    return has_counted;
}

#include "job/failure.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"

#include <sys/statvfs.h>
#include <sys/wait.h>

static const uint64_t NEARLY_FULL_DISK = 4 * MIB;

bool was_killed(int wait_status) {
    return WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) == SIGKILL
                                    : WEXITSTATUS(wait_status) == 128 + SIGKILL;
}

// A quoted source line is indented, so it cannot be mistaken for a report.
bool reports_kill(Bytes output) {
    static const char *const REPORTS[] = {": fatal error: Killed signal terminated program",
                                          ": error: unable to execute command: Killed",
                                          ": fatal error: ld terminated with signal 9",
                                          "died due to signal 9"};
    Words lines = words_split(bytes_text(output), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        Bytes plain = {0};
        for (const char *at = lines.items[i]; *at; at++) {
            if (*at == '\033' && strpbrk(at, "mK"))
                at = strpbrk(at, "mK"); // a colour code
            else
                bytes_append(&plain, at, 1);
        }
        for (size_t j = 0; j < COUNT_OF(REPORTS); j++)
            if (*bytes_text(plain) != ' ' && bytes_contain(plain, REPORTS[j]))
                return true;
    }
    return false;
}

bool explain_full_disk(Outcome *outcome) {
    const char *folder = folder_for_temporaries();
    if (text_starts(path_name(folder), "forge-"))
        folder = path_parent(folder); // a job's own, which is about to go
    struct statvfs disk;
    if (!outcome->status || statvfs(folder, &disk) != 0 || !disk.f_blocks)
        return false;
    // The stage may have removed its own partial output already.
    bool was_refused = bytes_contain(outcome->err, "No space left on device") &&
                       bytes_contain(outcome->err, folder);
    if (!was_refused && disk.f_bavail * disk.f_frsize >= NEARLY_FULL_DISK)
        return false;
    if (!bytes_contain(outcome->err, "temporary folder"))
        bytes_format(&outcome->err,
                     "forge-parallel: the temporary folder %s is full; free some space, or point "
                     "TMPDIR elsewhere\n",
                     folder);
    return true;
}

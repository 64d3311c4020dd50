#include "job/failure.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"

#include <ctype.h>
#include <locale.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

static const uint64_t NEARLY_FULL_DISK = 4 * MIB;
// A kill is the last thing that a driver has to report.
static const size_t REPORT_BYTES = 64 << 10;

bool was_killed(int wait_status) {
    return WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) == SIGKILL
                                    : WEXITSTATUS(wait_status) == 128 + SIGKILL;
}

static const char *without_colours(const char *line) {
    Bytes plain = {};
    for (const char *at = line; *at; at++) {
        if (*at == '\033' && strpbrk(at, "mK"))
            at = strpbrk(at, "mK");
        else
            bytes_append(&plain, at, 1);
    }
    return bytes_text(plain);
}

// The signal's name, as a program that follows the user's locale prints it.
static const char *local_name_of_kill() {
    locale_t local = newlocale(LC_MESSAGES_MASK | LC_CTYPE_MASK, "", (locale_t)0);
    locale_t previous = uselocale(local);
    const char *name = text_format("%s", strsignal(SIGKILL));
    uselocale(previous);
    if (local)
        freelocale(local);
    return name;
}

static bool joins_a_name(char next) {
    return next && (isalnum((unsigned char)next) || strchr("._/-'`\"(", next));
}

// Not as a part of a file's or a symbol's name, nor in quotes.
static bool has_word(const char *text, const char *word) {
    for (const char *at = text + 1; (at = strstr(at, word)); at++) {
        const char *after = at + strlen(word);
        if (!joins_a_name(at[-1]) && !joins_a_name(*after) && !text_starts(after, "’"))
            return true;
    }
    return false;
}

// A driver speaks under its own name, as in "g++-12: ". Any other message starts with a file's.
static const char *after_program_name(const char *line) {
    const char *end = line + strcspn(line, ": ");
    const char *extension = memrchr(line, '.', (size_t)(end - line));
    bool is_file = extension && isalpha((unsigned char)extension[1]);
    return end > line && *end && !is_file && strchr(end, ':') ? end : nullptr;
}

// GCC translates the whole sentence, but the signal's name in it is the C library's.
bool reports_kill(Bytes output) {
    size_t skipped = output.size - MIN(output.size, REPORT_BYTES);
    Words lines = words_split(bytes_text(output) + skipped, "\n");
    const char *local_name = local_name_of_kill();
    for (size_t i = skipped > 0; i < lines.count; i++) {
        const char *line = without_colours(lines.items[i]), *rest = after_program_name(line);
        if (rest && (has_word(rest, "Killed") || has_word(rest, local_name) ||
                     strstr(rest, "died due to signal 9")))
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

#include "host/child.h"

#include "base/file.h"
#include "base/units.h"
#include "host/events.h"
#include "host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { CANNOT_RUN = 127 };
static const double GRACE_SECONDS = 2;
// A process that is stuck in a driver cannot be killed.
static const double GIVE_UP_SECONDS = 10;

// Returns the end to read. The terminal is raw, so that line ends arrive as they were written.
static int open_terminal(int *child_end) {
    int reader = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    struct termios mode;
    if (reader < 0 || unlockpt(reader) != 0 || tcgetattr(reader, &mode) != 0)
        fail_errno("open", "a pseudo-terminal");
    cfmakeraw(&mode);
    tcsetattr(reader, TCSANOW, &mode);
    *child_end = ioctl(reader, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    return reader;
}

static int open_pipe(int *child_end) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0)
        fail_errno("open", "a pipe");
    *child_end = ends[1];
    return ends[0];
}

static bool is_streamed(OutputStyle style) {
    return style == OUTPUT_TERMINAL || style == OUTPUT_PIPED;
}

static int open_buffer(void) {
    int buffer = memfd_create("output", MFD_CLOEXEC);
    // Processes that share it must not write over each other.
    if (buffer < 0 || fcntl(buffer, F_SETFL, O_APPEND) != 0)
        fail_errno("create", "an output buffer");
    return buffer;
}

static int spawn(Child *child, int child_err) {
    const Command *command = &child->command;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, events_original_mask());
    if (command->output != OUTPUT_INHERITED) {
        posix_spawn_file_actions_adddup2(&actions, child->out < 0 ? child_err : child->out, 1);
        posix_spawn_file_actions_adddup2(&actions, child_err, 2);
    }
    if (command->folder)
        posix_spawn_file_actions_addchdir_np(&actions, command->folder);
    // Ninja waits until its pipe is closed. With a copy, it waits for a compiler that outlives us.
    int lifeline = command->may_start_daemon ? -1 : dup(STDERR_FILENO);
    int error = posix_spawnp(&child->pid, command->words.items[0], &actions, &attributes,
                             command->words.items, environ);
    if (lifeline >= 0)
        close(lifeline);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static void collect(int *descriptor, Bytes *output) {
    if (*descriptor < 0)
        return;
    lseek(*descriptor, 0, SEEK_SET);
    file_drain(*descriptor, SIZE_MAX, output);
    close(*descriptor);
    *descriptor = -1;
}

static void finish(Child *child, int status) {
    child->pid = 0;
    child->outcome.status = status;
    collect(&child->out, &child->outcome.out);
    collect(&child->err, &child->outcome.err);
}

Child child_start(Command command) {
    events_start();
    // Orphans become our children, so that none is lost from sight.
    prctl(PR_SET_CHILD_SUBREAPER, command.may_start_daemon ? 0 : 1);
    Child child = {.out = -1, .err = -1, .command = command};
    int child_err = -1;
    if (command.output == OUTPUT_TERMINAL)
        child.err = open_terminal(&child_err);
    else if (command.output == OUTPUT_PIPED)
        child.err = open_pipe(&child_err);
    else if (command.output != OUTPUT_INHERITED)
        child.err = child_err = open_buffer();
    if (command.output == OUTPUT_SEPARATE || command.output == OUTPUT_TERMINAL)
        child.out = open_buffer();
    int error = spawn(&child, child_err);
    if (is_streamed(command.output))
        close(child_err);
    if (error) {
        finish(&child, W_EXITCODE(CANNOT_RUN, 0));
        bytes_format(&child.outcome.err, "forge-parallel: cannot run %s: %s\n",
                     command.words.items[0], strerror(error));
    }
    return child;
}

static bool reap(Child *child) {
    int status;
    struct rusage usage;
    if (!child->pid || wait4(child->pid, &status, WNOHANG, &usage) <= 0)
        return !child->pid;
    child->outcome.peak = (uint64_t)usage.ru_maxrss * 1024;
    child->outcome.cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                                 (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
    finish(child, status);
    return true;
}

static void pause_for(Child *child, double seconds) {
    int stream = is_streamed(child->command.output) ? child->err : -1;
    events_wait(seconds, stream);
    if (stream >= 0 && (file_drain(stream, SIZE_MAX, &child->outcome.err) || errno == EIO))
        collect(&child->err, &child->outcome.err); // nobody has it open any more
}

// Returns how many are left. Some kernels list no children, but our own must never be missed.
static size_t signal_family(const Child *child, int signal_number) {
    size_t count = process_signal_descendants(signal_number);
    return count || !child->pid ? count : kill(child->pid, signal_number) == 0;
}

void child_stop(Child *child, int signal_number) {
    double deadline = clock_now() + GRACE_SECONDS;
    while (signal_family(child, signal_number) && clock_now() < deadline + GIVE_UP_SECONDS) {
        pause_for(child, 0.01);
        while (reap(child) && waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        // Once the child is gone, what remains was started too late to get the signal.
        signal_number = clock_now() > deadline ? SIGKILL : child->pid ? 0 : SIGTERM;
    }
}

bool child_wait(Child *child, double seconds) {
    if (!reap(child) && !events_interruption())
        pause_for(child, seconds);
    if (events_interruption())
        child_stop(child, events_interruption());
    return reap(child);
}

bool child_finish_within(Child *child, double seconds) {
    double deadline = clock_now() + seconds;
    while (!child_wait(child, MIN(MAX(deadline - clock_now(), 0), 60))) {
        if (clock_now() >= deadline) {
            child_stop(child, SIGTERM);
            return false;
        }
    }
    return true;
}

Outcome child_run(Command command) {
    Child child = child_start(command);
    while (!child_wait(&child, -1))
        continue;
    return child.outcome;
}

OutputStyle output_style_of_this_process(void) {
    struct stat out, err;
    if (isatty(STDERR_FILENO))
        return OUTPUT_TERMINAL;
    bool same = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    return same ? OUTPUT_MERGED : OUTPUT_SEPARATE;
}

void outcome_print(const Outcome *outcome) {
    file_send(STDOUT_FILENO, outcome->out);
    file_send(STDERR_FILENO, outcome->err);
}

void exec_untouched(Words words) {
    events_start();
    sigprocmask(SIG_SETMASK, events_original_mask(), NULL);
    execvp(words.items[0], words.items);
    fail(CANNOT_RUN, "cannot run %s: %s", words.items[0], strerror(errno));
}

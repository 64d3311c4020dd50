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

constexpr int CANNOT_RUN = 127;
constexpr int LARGE_OUTPUT_BYTES = 1 << 20;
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

static int open_buffer() {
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
    if (command->input)
        posix_spawn_file_actions_adddup2(&actions, command->input, 0);
    if (command->folder)
        posix_spawn_file_actions_addchdir_np(&actions, command->folder);
    // Ninja waits until its pipe is closed. With a copy, it waits for a compiler that outlives us.
    int lifeline = command->holds_the_build && !command->may_start_daemon ? dup(STDERR_FILENO) : -1;
    int error =
        posix_spawnp(&child->pid, command->words.items[0], &actions, &attributes,
                     command->words.items, command->environment ? command->environment : environ);
    if (lifeline >= 0)
        close(lifeline);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

// A compiler can print hundreds of megabytes, so they are mapped, not copied.
static void collect(int *buffer, Bytes *output) {
    struct stat status;
    if (*buffer < 0)
        return;
    if (fstat(*buffer, &status) == 0 && status.st_size > LARGE_OUTPUT_BYTES &&
        ftruncate(*buffer, status.st_size + 1) == 0) {
        size_t size = (size_t)status.st_size;
        char *text = mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE, *buffer, 0);
        if (text == MAP_FAILED)
            fail_errno("map", "a command's output");
        *output = (Bytes){text, size, 0};
    } else {
        lseek(*buffer, 0, SEEK_SET);
        file_drain(*buffer, SIZE_MAX, output);
    }
    close(*buffer);
    *buffer = -1;
}

static void close_stream(Child *child) {
    if (child->stream >= 0)
        close(child->stream);
    child->stream = -1;
}

// Takes a bounded share of what has arrived.
static void read_stream(Child *child) {
    char chunk[1 << 14];
    for (size_t total = 0; child->stream >= 0 && total < LARGE_OUTPUT_BYTES;) {
        ssize_t got = read(child->stream, chunk, sizeof chunk);
        if (got < 0 && errno == EAGAIN)
            return;
        if (got <= 0) { // nobody has it open any more
            close_stream(child);
            return;
        }
        if (child->err < 0)
            bytes_append(&child->outcome.err, chunk, (size_t)got);
        else
            file_send(child->err, (Bytes){chunk, (size_t)got, 0});
        total += (size_t)got;
    }
}

static void finish(Child *child, int status) {
    child->pid = 0;
    child->outcome.status = status;
    read_stream(child); // which takes more than a pipe or a terminal can hold
    close_stream(child);
    collect(&child->out, &child->outcome.out);
    collect(&child->err, &child->outcome.err);
}

Child child_start(Command command) {
    events_start();
    // Orphans become our children, so that none is lost from sight.
    prctl(PR_SET_CHILD_SUBREAPER, command.may_start_daemon ? 0 : 1);
    Child child = {.out = -1, .err = -1, .stream = -1, .command = command};
    if (command.output != OUTPUT_INHERITED && command.output != OUTPUT_PIPED)
        child.err = open_buffer();
    int child_err = child.err;
    if (command.output == OUTPUT_TERMINAL)
        child.stream = open_terminal(&child_err);
    else if (command.output == OUTPUT_PIPED)
        child.stream = open_pipe(&child_err);
    if (command.output == OUTPUT_SEPARATE || command.output == OUTPUT_TERMINAL)
        child.out = open_buffer();
    int error = spawn(&child, child_err);
    if (child.stream >= 0)
        close(child_err);
    if (error) {
        finish(&child, W_EXITCODE(CANNOT_RUN, 0));
        bytes_format(&child.outcome.err, "forge-parallel: cannot run %s: %s\n",
                     command.words.items[0], strerror(error));
    }
    return child;
}

Bytes child_output_from(const Child *child, size_t offset) {
    Bytes all = child->outcome.out, news = {};
    if (child->out < 0)
        return offset < all.size ? (Bytes){all.data + offset, all.size - offset, 0} : news;
    char chunk[1 << 14];
    for (ssize_t got;
         (got = pread(child->out, chunk, sizeof chunk, (off_t)(offset + news.size))) > 0;)
        bytes_append(&news, chunk, (size_t)got);
    return news;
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
    events_wait(seconds, child->stream);
    read_stream(child);
}

// Returns how many are left. Some kernels list no children, but our own must never be missed.
static size_t signal_family(const Child *child, int signal_number) {
    size_t count = process_signal_descendants(signal_number);
    return count || !child->pid ? count : kill(child->pid, signal_number) == 0;
}

void child_hold(const Child *child, bool is_held) {
    signal_family(child, is_held ? SIGSTOP : SIGCONT);
}

void child_stop(Child *child, int signal_number) {
    double deadline = clock_now() + GRACE_SECONDS;
    while (signal_family(child, signal_number) && clock_now() < deadline + GIVE_UP_SECONDS) {
        if (signal_number)
            child_hold(child, false); // one that is stopped cannot act on it
        pause_for(child, 0.01);
        while (reap(child) && waitpid(-1, nullptr, WNOHANG) > 0)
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

OutputStyle output_style_of_this_process() {
    struct stat out, err;
    if (isatty(STDERR_FILENO))
        return OUTPUT_TERMINAL;
    bool same = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    return same ? OUTPUT_MERGED : OUTPUT_SEPARATE;
}

void outcome_print(const Outcome *outcome) {
    if (events_interruption() || (!outcome->out.size && !outcome->err.size))
        return;
    events_let_through(true);
    file_send(STDOUT_FILENO, outcome->out);
    file_send(STDERR_FILENO, outcome->err);
    events_let_through(false);
}

void exec_untouched(Words words) {
    events_start();
    sigprocmask(SIG_SETMASK, events_original_mask(), nullptr);
    execvp(words.items[0], words.items);
    fail(CANNOT_RUN, "cannot run %s: %s", words.items[0], strerror(errno));
}

#include "host/lifeline.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// The namespaces that give the other two their meaning, a process id and a start time.
static const char SUPERVISOR_VARIABLE[] = "FORGE_SUPERVISOR";

void lifeline_supervise() {
    ProcessId self = process_identify(getpid());
    setenv(SUPERVISOR_VARIABLE,
           text_format("%s %d %" PRIu64, process_namespaces(), self.pid, self.start_time), 1);
}

static ProcessId find_supervisor() {
    const char *value = getenv(SUPERVISOR_VARIABLE);
    Words words = words_split(value ? value : "", " ");
    if (words.count != 3 || !text_equal(words.items[0], process_namespaces()))
        return (ProcessId){};
    return (ProcessId){(pid_t)strtol(words.items[1], nullptr, 10),
                       strtoull(words.items[2], nullptr, 10)};
}

static bool output_has_no_reader() {
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && (output.revents & POLLERR);
}

Lifeline lifeline_of_this_process() {
    Lifeline own = {};
    Ancestors ancestors = process_ancestors();
    for (const Ancestor *at = ancestors.items; at < ancestors.items + ancestors.count; at++) {
        if (!process_is_build_tool(at->name))
            continue;
        own.outermost = at->id;
        if (!own.tool.pid)
            own.tool = process_build_tool_among(
                (Ancestors){(Ancestor *)at, ancestors.count - (size_t)(at - ancestors.items)});
    }
    // Ninja can die between starting a command and our first look, and leaves only its pipe.
    if (!own.tool.pid && output_has_no_reader())
        own.tool.pid = -1;
    own.supervisor = find_supervisor();
    return own;
}

static ProcessState state_of_member(ProcessId id) {
    ProcessState state = id.pid ? process_state(id) : PROCESS_ALIVE;
    // /proc can be mounted so as to hide other users' processes.
    bool is_hidden = state == PROCESS_GONE && id.pid > 0 && !process_identify(id.pid).start_time &&
                     kill(id.pid, 0) != 0 && errno == EPERM;
    return is_hidden ? PROCESS_ALIVE : state;
}

ProcessState lifeline_state(Lifeline lifeline) {
    ProcessState tool = state_of_member(lifeline.tool);
    ProcessState supervisor = state_of_member(lifeline.supervisor);
    if (tool == PROCESS_GONE || supervisor == PROCESS_GONE)
        return PROCESS_GONE;
    // A build may outlive the one that started it.
    bool is_stopped = tool == PROCESS_STOPPED || supervisor == PROCESS_STOPPED ||
                      (!process_same(lifeline.outermost, lifeline.tool) &&
                       state_of_member(lifeline.outermost) == PROCESS_STOPPED);
    return is_stopped ? PROCESS_STOPPED : PROCESS_ALIVE;
}

bool lifeline_equal(Lifeline left, Lifeline right) {
    return process_same(left.tool, right.tool) && process_same(left.outermost, right.outermost) &&
           process_same(left.supervisor, right.supervisor);
}

void lifeline_note(Lifeline lifeline, const char *message) {
    struct stat theirs, ours;
    int stream = open(text_format("/proc/%d/fd/%d", lifeline.outermost.pid, STDERR_FILENO),
                      O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    bool is_ours = stream < 0 || fstat(stream, &theirs) != 0 ||
                   (fstat(STDERR_FILENO, &ours) == 0 && ours.st_ino == theirs.st_ino &&
                    ours.st_dev == theirs.st_dev);
    if (!is_ours)
        dprintf(stream, "forge-parallel: %s\n", message);
    // In a plain file, the build tool will write over what was appended behind its back.
    if (is_ours || S_ISREG(theirs.st_mode))
        note("%s", message);
    if (stream >= 0)
        close(stream);
}

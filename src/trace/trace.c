#include "trace/trace.h"

#include "base/file.h"
#include "host/resources.h"
#include "preload/huge_pages.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const unsigned char WATCH_LIBRARY[] = {
#embed "libforge-watch.so"
};

static const char PRELOAD[] = "LD_PRELOAD";

// Children that close their descriptors can still open this.
static char *path_of(int descriptor) {
    return text_format("/proc/%d/fd/%d", getpid(), descriptor);
}

const char *copy_of_variable(const char *name) {
    return getenv(name) ? text_format("%s", getenv(name)) : nullptr;
}

static void restore_variable(const char *name, const char *value) {
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

Trace trace_start() {
    Trace trace = {-1, memfd_create("trace", MFD_CLOEXEC), copy_of_variable(PRELOAD),
                   copy_of_variable(TRACE_LOG_VARIABLE)};
    if (!trace.outer_log) {
        trace.library = memfd_create("watch", MFD_CLOEXEC);
        if (trace.log < 0 ||
            !file_send(trace.library, (Bytes){(char *)WATCH_LIBRARY, sizeof WATCH_LIBRARY, 0}))
            return trace;
        // Last, so that it sees what the user's own libraries make of each call.
        setenv(PRELOAD,
               text_format("%s %s", trace.outer_preload ? trace.outer_preload : "",
                           path_of(trace.library)),
               1);
    }
    setenv(TRACE_LOG_VARIABLE, path_of(trace.log), 1);
    return trace;
}

Bytes trace_finish(Trace *trace) {
    Bytes events = {};
    restore_variable(PRELOAD, trace->outer_preload);
    restore_variable(TRACE_LOG_VARIABLE, trace->outer_log);
    if (trace->log >= 0) {
        file_read(path_of(trace->log), &events);
        close(trace->log);
    }
    if (trace->library >= 0)
        close(trace->library);
    return events;
}

bool trace_got_in_the_way(const Trace *trace, Bytes events, const Outcome *outcome) {
    return (outcome->status && !events.size) ||
           (trace->library >= 0 && bytes_contain(outcome->err, path_of(trace->library)));
}

// They take up to an eighth more memory, and are slow to come back from a virtual machine's host.
static bool suits_huge_pages(ToolMemory memory) {
    return memory == MEMORY_JUST_FREED || (memory == MEMORY_UNUSED && !host_gives_pages_back());
}

char **trace_tool_environment(ToolMemory memory) {
    const char *tunables = getenv(TUNABLES_VARIABLE);
    if (!getenv(TRACE_LOG_VARIABLE) || (tunables && strstr(tunables, HUGE_PAGES_TUNABLE)) ||
        !suits_huge_pages(memory))
        return nullptr;
    Words environment = WORDS(text_format("%s=%s%s%s", TUNABLES_VARIABLE, HUGE_PAGES_SETTING,
                                          tunables ? ":" : "", tunables ? tunables : ""));
    for (char **entry = environ; *entry; entry++)
        if (!text_starts(*entry, TUNABLES_VARIABLE "="))
            words_add(&environment, *entry);
    return environment.items;
}

void trace_pass_on(Bytes events) {
    const char *log = getenv(TRACE_LOG_VARIABLE);
    if (log)
        file_append(log, events);
}

void trace_note(EventKind kind, const char *path) {
    Bytes event = bytes_view(text_format("%c%s", kind, path));
    event.size++;
    trace_pass_on(event);
}

const char *trace_users_preload() {
    const char *preload = getenv(PRELOAD), *ours = preload ? strrchr(preload, ' ') : nullptr;
    if (!ours || !getenv(TRACE_LOG_VARIABLE))
        return preload;
    return ours > preload ? text_copy(preload, (size_t)(ours - preload)) : nullptr;
}

void trace_leave() {
    restore_variable(PRELOAD, trace_users_preload());
    unsetenv(TRACE_LOG_VARIABLE);
}

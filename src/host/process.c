#include "host/process.h"

#include "base/file.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    ProcessId id;
    const char *name;
    char state; // 0 if there is no such process
    pid_t parent;
    Words fields; // from the state on
} Status;

typedef struct {
    pid_t *pids;
    size_t count, capacity;
} Family;

// See proc(5).
constexpr int STATE_FIELD = 3;
constexpr int PARENT_FIELD = 4;
constexpr int START_TIME_FIELD = 22;
constexpr int CPU_FIELD = 39;

static uint64_t number_in(const Status *status, size_t field) {
    size_t index = field - STATE_FIELD;
    return index < status->fields.count ? strtoull(status->fields.items[index], nullptr, 10) : 0;
}

static Status read_status(pid_t pid) {
    Status status = {.id.pid = pid, .name = ""};
    const char *text = file_text(text_format("/proc/%d/stat", pid));
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close)
        return status;
    status.fields = words_split(close + 1, " ");
    if (status.fields.count <= START_TIME_FIELD - STATE_FIELD)
        return status;
    status.name = text_copy(open + 1, (size_t)(close - open - 1));
    status.state = status.fields.items[0][0];
    status.parent = (pid_t)number_in(&status, PARENT_FIELD);
    status.id.start_time = number_in(&status, START_TIME_FIELD);
    return status;
}

ProcessId process_identify(pid_t pid) {
    return read_status(pid).id;
}

bool process_same(ProcessId left, ProcessId right) {
    return left.pid == right.pid && left.start_time == right.start_time;
}

const char *process_label(ProcessId id) {
    return text_format("%d-%" PRIu64, id.pid, id.start_time);
}

const char *process_namespaces() {
    struct stat pids = {}, clocks = {};
    stat("/proc/self/ns/pid", &pids);
    stat("/proc/self/ns/time", &clocks);
    return text_format("%ju-%ju", (uintmax_t)pids.st_ino, (uintmax_t)clocks.st_ino);
}

const char *process_folder(pid_t pid) {
    char folder[PATH_MAX];
    ssize_t size = readlink(text_format("/proc/%d/cwd", pid), folder, sizeof folder);
    return size > 0 ? text_copy(folder, (size_t)size) : "an unknown folder";
}

ProcessState process_state(ProcessId id) {
    ArenaMark mark = arena_mark();
    Status status = id.pid ? read_status(id.pid) : (Status){};
    arena_release(mark);
    if (!status.state || strchr("ZX", status.state) || status.id.start_time != id.start_time)
        return PROCESS_GONE;
    return strchr("Tt", status.state) ? PROCESS_STOPPED : PROCESS_ALIVE;
}

static void add_member(Family *family, pid_t pid) {
    family->pids = arena_grow(family->pids, &family->capacity, family->count + 1, sizeof pid);
    family->pids[family->count++] = pid;
}

static Family threads_of(pid_t pid) {
    Family threads = {};
    DIR *folder = opendir(text_format("/proc/%d/task", pid));
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            add_member(&threads, (pid_t)strtol(entry->d_name, nullptr, 10));
    if (folder)
        closedir(folder);
    return threads;
}

// The kernel lists children under the thread that started them.
static void add_children(Family *family, pid_t pid) {
    Family threads = threads_of(pid);
    for (size_t thread = 0; thread < threads.count; thread++) {
        const char *path = text_format("/proc/%d/task/%d/children", pid, threads.pids[thread]);
        Words children = words_split(file_text(path), " \n");
        for (size_t i = 0; i < children.count; i++)
            add_member(family, (pid_t)strtol(children.items[i], nullptr, 10));
    }
}

bool process_confine_threads(pid_t pid) {
    ArenaMark mark = arena_mark();
    bool has_several = threads_of(pid).count > 1;
    if (has_several) {
        Status status = read_status(pid);
        cpu_set_t own;
        CPU_ZERO(&own);
        CPU_SET(number_in(&status, CPU_FIELD), &own);
        // The first goes first, so that a thread that it starts meanwhile inherits the CPU.
        sched_setaffinity(pid, sizeof own, &own);
        Family threads = threads_of(pid);
        for (size_t i = 0; i < threads.count; i++)
            sched_setaffinity(threads.pids[i], sizeof own, &own);
    }
    arena_release(mark);
    return has_several;
}

static Family family_of(pid_t root) {
    Family family = {};
    add_member(&family, root);
    for (size_t i = 0; i < family.count; i++)
        add_children(&family, family.pids[i]);
    return family;
}

TreeMemory process_tree_memory(pid_t root) {
    ArenaMark mark = arena_mark();
    TreeMemory total = {.largest = root};
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), most = 0;
    Family family = family_of(root);
    for (size_t i = 0; i < family.count; i++) {
        Words pages = words_split(file_text(text_format("/proc/%d/statm", family.pids[i])), " ");
        if (pages.count < 3)
            continue;
        uint64_t resident = strtoull(pages.items[1], nullptr, 10) * page;
        total.resident += resident;
        total.anonymous += resident - strtoull(pages.items[2], nullptr, 10) * page;
        if (resident > most) {
            most = resident;
            total.largest = family.pids[i];
        }
    }
    arena_release(mark);
    return total;
}

// Each is stopped before its children are listed, so that it cannot start one unseen. Any other
// signal could end it, and take its list away.
static size_t signal_below(pid_t root, int signal_number) {
    ArenaMark mark = arena_mark();
    Family family = {};
    add_children(&family, root);
    for (size_t i = 0; i < family.count; i++) {
        if (signal_number == SIGSTOP)
            kill(family.pids[i], signal_number);
        add_children(&family, family.pids[i]);
    }
    for (size_t i = 0; i < family.count; i++)
        kill(family.pids[i], signal_number);
    arena_release(mark);
    return family.count;
}

size_t process_signal_descendants(int signal_number) {
    return signal_below(getpid(), signal_number);
}

void process_signal_tree(ProcessId root, int signal_number) {
    if (process_state(root) == PROCESS_GONE)
        return;
    signal_below(root.pid, signal_number);
    kill(root.pid, signal_number);
}

Ancestors process_ancestors() {
    constexpr int MOST_ANCESTORS = 1024;
    static Ancestor items[MOST_ANCESTORS];
    static size_t count;
    if (count && items[0].id.pid == getppid())
        return (Ancestors){items, count};
    count = 0;
    for (Status status = read_status(getppid()); status.state && count < MOST_ANCESTORS;
         status = read_status(status.parent)) {
        items[count].id = status.id;
        TEXT_STORE(items[count].name, status.name);
        count++;
    }
    return (Ancestors){items, count};
}

static bool is_make(const char *name) {
    return TEXT_IS_ANY(name, "make", "gmake");
}

bool process_is_build_tool(const char *name) {
    return is_make(name) || TEXT_IS_ANY(name, "ninja", "ninja-build", "samu");
}

void process_continue_build_tools() {
    ArenaMark mark = arena_mark();
    Family family = family_of(getpid());
    for (size_t i = 1; i < family.count; i++)
        if (process_is_build_tool(read_status(family.pids[i]).name))
            kill(family.pids[i], SIGCONT);
    arena_release(mark);
}

ProcessId process_build_tool_among(Ancestors ancestors) {
    ProcessId tool = ancestors.count ? ancestors.items[0].id : (ProcessId){};
    for (const Ancestor *at = ancestors.items; at < ancestors.items + ancestors.count; at++) {
        if (is_make(at->name))
            tool = at->id;
        else if (process_is_build_tool(at->name))
            return at->id;
        else if (!TEXT_IS_ANY(at->name, "sh", "dash", "bash", "cmake", "ctest", "ccache", "exe",
                              "forge-parallel"))
            break;
    }
    return tool;
}

ProcessId process_build_tool() {
    return process_build_tool_among(process_ancestors());
}

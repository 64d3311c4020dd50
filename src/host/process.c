#include "host/process.h"

#include "base/file.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    ProcessId id;
    const char *name;
    char state; // 0 if there is no such process
    pid_t parent;
} Status;

typedef struct {
    pid_t *pids;
    size_t count, capacity;
} Family;

static Status read_status(pid_t pid) {
    enum { STATE_FIELD = 3, PARENT_FIELD = 4, START_TIME_FIELD = 22 }; // proc(5)
    Status status = {.id.pid = pid, .name = ""};
    const char *text = file_text(text_format("/proc/%d/stat", pid));
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close)
        return status;
    Words fields = words_split(close + 1, " ");
    if (fields.count <= START_TIME_FIELD - STATE_FIELD)
        return status;
    status.name = text_copy(open + 1, (size_t)(close - open - 1));
    status.state = fields.items[0][0];
    status.parent = (pid_t)strtol(fields.items[PARENT_FIELD - STATE_FIELD], NULL, 10);
    status.id.start_time = strtoull(fields.items[START_TIME_FIELD - STATE_FIELD], NULL, 10);
    return status;
}

ProcessId process_identify(pid_t pid) {
    return read_status(pid).id;
}

ProcessState process_state(ProcessId id) {
    Status status = id.pid ? read_status(id.pid) : (Status){0};
    if (!status.state || strchr("ZX", status.state) || status.id.start_time != id.start_time)
        return PROCESS_GONE;
    return status.state == 'T' ? PROCESS_STOPPED : PROCESS_ALIVE;
}

static void add_member(Family *family, pid_t pid) {
    family->pids = arena_grow(family->pids, &family->capacity, family->count + 1, sizeof pid);
    family->pids[family->count++] = pid;
}

// The kernel lists children under the thread that started them.
static void add_children(Family *family, pid_t pid) {
    DIR *threads = opendir(text_format("/proc/%d/task", pid));
    if (!threads)
        return;
    for (const struct dirent *thread; (thread = readdir(threads));) {
        if (thread->d_name[0] == '.')
            continue;
        const char *path = text_format("/proc/%d/task/%s/children", pid, thread->d_name);
        Words children = words_split(file_text(path), " \n");
        for (size_t i = 0; i < children.count; i++)
            add_member(family, (pid_t)strtol(children.items[i], NULL, 10));
    }
    closedir(threads);
}

static Family family_of(pid_t root) {
    Family family = {0};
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
        uint64_t resident = strtoull(pages.items[1], NULL, 10) * page;
        total.resident += resident;
        total.anonymous += resident - strtoull(pages.items[2], NULL, 10) * page;
        if (resident > most) {
            most = resident;
            total.largest = family.pids[i];
        }
    }
    arena_release(mark);
    return total;
}

size_t process_signal_descendants(int signal_number) {
    Family family = family_of(getpid());
    for (size_t i = 1; i < family.count; i++)
        kill(family.pids[i], signal_number);
    return family.count - 1;
}

ProcessId process_build_tool(void) {
    Status status = read_status(getppid());
    ProcessId tool = status.id;
    for (; status.state; status = read_status(status.parent)) {
        if (TEXT_IS_ANY(status.name, "ninja", "ninja-build", "samu"))
            return status.id;
        if (TEXT_IS_ANY(status.name, "make", "gmake"))
            tool = status.id;
        else if (!TEXT_IS_ANY(status.name, "sh", "dash", "bash", "cmake", "ccache", "exe",
                              "forge-parallel"))
            break;
    }
    return tool;
}

#include "host/resources.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "host/cgroup.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

constexpr int MOST_CPUS = 8192;

// v1 writes "unlimited" as the largest page-aligned signed number.
static const uint64_t NO_MEMORY_LIMIT = (uint64_t)1 << 60;

static const char *read_in(const char *folder, const char *name) {
    return file_text(path_join(folder, name));
}

// The number after `label` at the start of a line, or 0.
static uint64_t labelled_number(const char *text, const char *label) {
    for (const char *at = text; (at = strstr(at, label)); at++)
        if (at == text || at[-1] == '\n')
            return strtoull(at + strlen(label), nullptr, 10);
    return 0;
}

// 0 if the folder sets no quota.
static long cpu_quota(const char *folder) {
    char *rest;
    long quota = strtol(read_in(folder, "cpu.max"), &rest, 10);
    long period = strtol(rest, nullptr, 10);
    if (quota <= 0) {
        quota = strtol(read_in(folder, "cpu.cfs_quota_us"), nullptr, 10);
        period = quota > 0 ? strtol(read_in(folder, "cpu.cfs_period_us"), nullptr, 10) : 0;
    }
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

HostCpus host_cpus_under(const char *root, long affinity) {
    HostCpus least = {affinity, "the affinity mask"};
    Words folders = cgroup_folders(root, "cpu");
    for (size_t i = 0; i < folders.count; i++) {
        long quota = cpu_quota(folders.items[i]);
        if (quota && quota < least.count)
            least = (HostCpus){quota, text_format("the quota of cgroup %s", folders.items[i])};
    }
    return least;
}

static uint64_t memory_room(const char *folder) {
    static const struct {
        const char *limit, *usage, *active_cache, *inactive_cache;
    } FILES[] = {
        {"memory.max", "memory.current", "active_file ", "inactive_file "},
        {"memory.high", "memory.current", "active_file ", "inactive_file "},
        {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file ",
         "total_inactive_file "},
    };
    uint64_t room = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        uint64_t limit = strtoull(read_in(folder, FILES[i].limit), nullptr, 10);
        const char *stat = limit ? read_in(folder, "memory.stat") : "";
        // In v1, this is all that shows of a parent that is not mounted.
        uint64_t inherited = labelled_number(stat, "hierarchical_memory_limit ");
        limit = inherited ? MIN(limit, inherited) : limit;
        if (!limit || limit >= NO_MEMORY_LIMIT)
            continue;
        // The kernel keeps tmpfs pages on the anonymous lists, so they stay counted as used.
        uint64_t cache = labelled_number(stat, FILES[i].active_cache) +
                         labelled_number(stat, FILES[i].inactive_cache);
        uint64_t used = strtoull(read_in(folder, FILES[i].usage), nullptr, 10);
        used -= MIN(used, cache);
        room = MIN(room, limit - MIN(limit, used));
    }
    return room;
}

HostMemory host_free_memory_under(const char *root) {
    const char *meminfo = file_text(text_format("%s/proc/meminfo", root));
    HostMemory least = {labelled_number(meminfo, "MemAvailable:") * 1024, "MemAvailable"};
    Words folders = cgroup_folders(root, "memory");
    for (size_t i = 0; i < folders.count; i++) {
        uint64_t room = memory_room(folders.items[i]);
        if (room < least.bytes)
            least = (HostMemory){room, text_format("the limit of cgroup %s", folders.items[i])};
    }
    return least;
}

static const char *host_root() {
    const char *root = getenv("FORGE_HOST_ROOT");
    return root ? root : "";
}

HostCpus host_cpus() {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof sets, sets) != 0)
        fail_errno("read", "the affinity mask");
    return host_cpus_under(host_root(), CPU_COUNT_S(sizeof sets, sets));
}

HostMemory host_free_memory() {
    return host_free_memory_under(host_root());
}

// The order is larger, or -1, while no driver reports pages.
bool host_gives_pages_back() {
    constexpr int HUGE_PAGE_ORDER = 9;
    const char *order =
        read_in(host_root(), "sys/module/page_reporting/parameters/page_reporting_order");
    return *order && strtoul(order, nullptr, 10) <= HUGE_PAGE_ORDER;
}

static uint64_t soft_limit(int resource) {
    struct rlimit limit = {};
    getrlimit((unsigned)resource, &limit);
    return limit.rlim_cur;
}

uint64_t host_open_file_limit() {
    return soft_limit(RLIMIT_NOFILE);
}

uint64_t host_process_room() {
    // The user's own threads are not listed anywhere, but cannot be more than the machine's.
    const char *all = strchr(file_text("/proc/loadavg"), '/');
    uint64_t room = soft_limit(RLIMIT_NPROC);
    room -= MIN(room, all ? strtoull(all + 1, nullptr, 10) : 0);
    Words folders = cgroup_folders(host_root(), "pids");
    for (size_t i = 0; i < folders.count; i++) {
        uint64_t limit = strtoull(read_in(folders.items[i], "pids.max"), nullptr, 10);
        uint64_t used = strtoull(read_in(folders.items[i], "pids.current"), nullptr, 10);
        if (limit)
            room = MIN(room, limit - MIN(limit, used));
    }
    return room;
}

uint64_t memory_budget_from_free(uint64_t free_bytes) {
    return MAX(free_bytes - free_bytes / 10, 1);
}

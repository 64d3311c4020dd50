#include "unit.h"

#include "host/resources.h"

#include <stdlib.h>

static char *machine(const char *memberships, const char *mounts) {
    char *root = scratch_folder();
    write_text(root, "proc/meminfo", "MemTotal: 99999999 kB\nMemAvailable:   67108864 kB\n");
    write_text(root, "proc/self/cgroup", memberships);
    write_text(root, "proc/self/mountinfo", mounts);
    return root;
}

static char *unified_machine() {
    char *root = machine("0::/parent/leaf\n", "30 1 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n");
    write_text(root, "cg/parent/leaf/cpu.max", "max 100000\n");
    write_text(root, "cg/parent/leaf/memory.max", "max\n");
    write_text(root, "cg/parent/cpu.max", "400000 100000\n");
    write_text(root, "cg/parent/memory.max", "8589934592\n");
    return root;
}

TEST(v2_limits_come_from_the_parent) {
    char *root = unified_machine();
    assert_int_equal(host_cpus_under(root, 64).count, 4);
    assert_int_equal(host_cpus_under(root, 2).count, 2);
    assert_int_equal(host_free_memory_under(root).bytes, 8 * GIB);
    write_text(root, "cg/cpu.max", "150000 100000\n");
    assert_int_equal(host_cpus_under(root, 64).count, 2);
}

TEST(v1_limits_come_from_the_parent) {
    char *root = machine("5:cpuset:/\n4:memory:/parent/leaf\n3:cpu,cpuacct:/parent/leaf\n0::/\n",
                         "30 1 0:26 / /c\\040g/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                         "31 1 0:27 / /c\\040g/memory rw - cgroup cgroup rw,memory\n");
    write_text(root, "c g/cpu/parent/leaf/cpu.cfs_quota_us", "-1\n");
    write_text(root, "c g/cpu/parent/cpu.cfs_quota_us", "200000\n");
    write_text(root, "c g/cpu/parent/cpu.cfs_period_us", "50000\n");
    write_text(root, "c g/memory/parent/leaf/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(host_cpus_under(root, 64).count, 4);
    assert_int_equal(host_free_memory_under(root).bytes, 64 * GIB);
    write_text(root, "c g/memory/parent/memory.limit_in_bytes", "8589934592\n");
    assert_int_equal(host_free_memory_under(root).bytes, 8 * GIB);
}

TEST(a_container_sees_its_group_at_the_mount) {
    char *root =
        machine("3:cpu:/docker/abc\n", "30 1 0:26 /docker/abc /cpu rw - cgroup cgroup rw,cpu\n");
    write_text(root, "cpu/cpu.cfs_quota_us", "300000\n");
    write_text(root, "cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(host_cpus_under(root, 64).count, 3);
}

TEST(file_cache_is_free_and_tmpfs_is_not) {
    char *root = unified_machine();
    write_text(root, "cg/parent/memory.current", "8160437862\n");
    write_text(root, "cg/parent/memory.stat",
               "file 8160437862\nshmem 0\ninactive_file 4160437862\nactive_file 4000000000\n");
    assert_int_equal(host_free_memory_under(root).bytes, 8 * GIB);
    write_text(root, "cg/parent/memory.stat",
               "file 8160437862\nshmem 8160437862\ninactive_file 0\nactive_file 0\n");
    assert_int_equal(host_free_memory_under(root).bytes, 8 * GIB - 8160437862);
}

TEST(v1_shows_the_limit_of_a_parent_that_is_not_mounted) {
    char *root =
        machine("4:memory:/pod/box\n", "30 1 0:26 /pod/box /memory ro - cgroup cgroup rw,memory\n");
    write_text(root, "memory/memory.limit_in_bytes", "9223372036854771712\n");
    write_text(root, "memory/memory.usage_in_bytes", "1073741824\n");
    write_text(root, "memory/memory.stat", "cache 0\nhierarchical_memory_limit 3221225472\n");
    assert_int_equal(host_free_memory_under(root).bytes, 2 * GIB);
    write_text(root, "memory/memory.stat", "hierarchical_memory_limit 9223372036854771712\n");
    assert_int_equal(host_free_memory_under(root).bytes, 64 * GIB);
}

TEST(a_cgroup_limits_processes) {
    char *root = unified_machine();
    write_text(root, "cg/parent/leaf/pids.max", "max\n");
    write_text(root, "cg/parent/pids.max", "100\n");
    write_text(root, "cg/parent/pids.current", "30\n");
    setenv("FORGE_HOST_ROOT", root, 1);
    assert_int_equal(host_process_room(), 70);
    unsetenv("FORGE_HOST_ROOT");
}

RUN_TESTS(cmocka_unit_test(v1_shows_the_limit_of_a_parent_that_is_not_mounted),
          cmocka_unit_test(a_cgroup_limits_processes),
          cmocka_unit_test(v2_limits_come_from_the_parent),
          cmocka_unit_test(v1_limits_come_from_the_parent),
          cmocka_unit_test(a_container_sees_its_group_at_the_mount),
          cmocka_unit_test(file_cache_is_free_and_tmpfs_is_not))

#include "nvcc/compilers.h"

#include "base/file.h"
#include "base/path.h"
#include "preload/intercept.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int LONGEST_SCRIPT = 1 << 12;

static const char HELPER_NAME[] = "forge-parallel";

bool is_named_nvcc(const char *program) {
    return is_named_one_of(path_name(program), NVCC_NAMES);
}

bool is_named_compiler(const char *program) {
    return is_named_one_of(path_name(program), COMPILER_NAMES);
}

bool is_named_shader_compiler(const char *program) {
    return is_named_one_of(path_name(program), SHADER_COMPILER_NAMES);
}

bool is_helper(const char *path) {
    char real[PATH_MAX];
    struct stat theirs, ours;
    return stat(path, &theirs) == 0 && S_ISREG(theirs.st_mode) &&
           ((stat("/proc/self/exe", &ours) == 0 && ours.st_ino == theirs.st_ino &&
             ours.st_dev == theirs.st_dev) ||
            (realpath(path, real) && text_equal(path_name(real), HELPER_NAME)));
}

// A script named nvcc that runs "forge-parallel nvcc" must not be found by that very call.
static bool calls_helper(const char *path) {
    Bytes script;
    return file_read_limited(path, LONGEST_SCRIPT, &script) &&
           bytes_contain(script, text_format("%s %s ", HELPER_NAME, path_name(path)));
}

static const char *named_beside(const char *link) {
    char target[PATH_MAX] = "";
    return is_named_nvcc(link) && readlink(path_join(path_parent(link), REAL_NVCC_LINK), target,
                                           sizeof target - 1) > 0
               ? text_format("%s", target)
               : nullptr;
}

const char *find_real_compiler(const char *program) {
    const char *search_path = getenv("PATH"), *first = path_find_program(program, search_path);
    if (!first || !(is_helper(first) || calls_helper(first)))
        return first;
    const char *named = named_beside(first);
    Words folders = words_split(search_path ? search_path : "", ":");
    for (size_t i = 0; i < folders.count && !named; i++) {
        const char *path = path_find_program(path_name(program), folders.items[i]);
        if (path && !is_helper(path) && !calls_helper(path))
            return path;
    }
    return named;
}

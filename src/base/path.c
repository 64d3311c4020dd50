#include "base/path.h"

#include "base/text.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

char *path_join(const char *folder, const char *name) {
    return text_format("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_parent(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? text_copy(path, slash == path ? 1 : (size_t)(slash - path)) : text_copy(".", 1);
}

char *path_absolute(const char *path, const char *base) {
    char working[PATH_MAX];
    if (*path != '/') {
        if (!base && !getcwd(working, sizeof working))
            fail_errno("find", "the working folder");
        path = path_join(base ? base : working, path);
    }
    Words parts = words_split(path, "/"), kept = {};
    for (size_t i = 0; i < parts.count; i++) {
        if (text_equal(parts.items[i], ".."))
            kept.count -= kept.count > 0;
        else if (!text_equal(parts.items[i], "."))
            words_add(&kept, parts.items[i]);
    }
    return text_format("/%s", words_join(kept, "/"));
}

const char *path_expand_home(const char *path) {
    if (*path != '~')
        return path;
    const char *user = text_copy(path + 1, strcspn(path + 1, "/"));
    const char *home = *user ? nullptr : getenv("HOME");
    if (!home || !*home) {
        const struct passwd *account = *user ? getpwnam(user) : getpwuid(geteuid());
        if (!account)
            fail(EXIT_USAGE, "%s: there is no home folder for ~%s", path, user);
        home = account->pw_dir;
    }
    return text_format("%s%s", home, path + 1 + strlen(user));
}

char *path_relative(const char *path, const char *base) {
    Words to = words_split(path, "/"), from = words_split(base, "/"), result = {};
    size_t shared = 0;
    while (shared < to.count && shared < from.count &&
           text_equal(to.items[shared], from.items[shared]))
        shared++;
    for (size_t i = shared; i < from.count; i++)
        words_add(&result, "..");
    for (size_t i = shared; i < to.count; i++)
        words_add(&result, to.items[i]);
    return words_join(result, "/");
}

char *path_within(const char *path, const char *base) {
    char real_folder[PATH_MAX], real_base[PATH_MAX];
    char *absolute = path_absolute(path, nullptr), *relative = path_relative(absolute, base);
    if (!text_starts(relative, "..") || !realpath(path_parent(absolute), real_folder) ||
        !realpath(base, real_base))
        return relative;
    return path_relative(path_join(real_folder, path_name(absolute)), real_base);
}

char *path_with_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(path_name(path), '.');
    return text_format("%.*s.%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, suffix);
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

char *path_find_upwards(const char *start, const char *name) {
    for (char *folder = text_format("%s", start);; folder = path_parent(folder)) {
        if (path_exists(path_join(folder, name)))
            return folder;
        if (strlen(folder) <= 1)
            return nullptr;
    }
}

char *path_find_program(const char *name, const char *search_path) {
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? text_format("%s", name) : nullptr;
    Words folders = words_split(search_path ? search_path : "", ":");
    for (size_t i = 0; i < folders.count; i++) {
        char *candidate = path_join(folders.items[i], name);
        // The "/." form exists only for a folder.
        if (access(candidate, X_OK) == 0 && !path_exists(path_join(candidate, ".")))
            return candidate;
    }
    return nullptr;
}

char *path_self() {
    return text_format("/proc/%d/exe", getpid());
}

char *path_of_helper() {
    char real[PATH_MAX];
    if (!realpath("/proc/self/exe", real))
        fail_errno("find", "the helper's own file");
    return text_format("%s", real);
}

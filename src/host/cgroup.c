#include "host/cgroup.h"

#include "base/file.h"
#include "base/path.h"

#include <stdlib.h>

static bool list_has(const char *list, const char *name) {
    return strstr(text_format(",%s,", list), text_format(",%s,", name)) != nullptr;
}

// From lines of "id:controllers:path". The v2 line lists no controller.
static const char *own_group(Words memberships, const char *controller) {
    for (size_t i = 0; i < memberships.count; i++) {
        const char *list = strchr(memberships.items[i], ':');
        const char *path = list ? strchr(++list, ':') : nullptr;
        if (path && list_has(text_copy(list, (size_t)(path - list)), controller))
            return path + 1;
    }
    return nullptr;
}

// mountinfo writes blanks and backslashes as three octal digits.
static char *unescape(const char *field) {
    Bytes spaced = bytes_replace(bytes_view(field), "\\040", " ");
    return bytes_replace(spaced, "\\134", "\\").data;
}

static void add_ancestry(Words *folders, const char *mount, const char *mounted_group,
                         const char *group) {
    char *below = path_relative(group, mounted_group);
    // Inside a container, the group can be named from outside what is mounted.
    char *folder = text_format("%s", mount);
    words_add(folders, folder);
    Words parts = text_starts(below, "..") ? (Words){} : words_split(below, "/");
    for (size_t i = 0; i < parts.count; i++)
        words_add(folders, folder = path_join(folder, parts.items[i]));
}

Words cgroup_folders(const char *root, const char *controller) {
    Words folders = {};
    Words memberships = words_split(file_text(text_format("%s/proc/self/cgroup", root)), "\n");
    Words mounts = words_split(file_text(text_format("%s/proc/self/mountinfo", root)), "\n");
    for (size_t i = 0; i < mounts.count; i++) {
        if (!strstr(mounts.items[i], " - cgroup"))
            continue;
        Words fields = words_split(mounts.items[i], " ");
        if (fields.count < 10)
            continue;
        bool unified = strstr(mounts.items[i], " - cgroup2 ") != nullptr;
        if (!unified && !list_has(fields.items[fields.count - 1], controller))
            continue;
        const char *group = own_group(memberships, unified ? "" : controller);
        if (group)
            add_ancestry(&folders, text_format("%s%s", root, unescape(fields.items[4])),
                         unescape(fields.items[3]), group);
    }
    return folders;
}

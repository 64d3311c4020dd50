#include "launch/relocate.h"

#include "base/file.h"
#include "base/path.h"
#include "config/bare_project.h"
#include "host/lock.h"
#include "nvcc/call.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// GCC, Clang and cicc record $PWD as the working folder, if that is where it leads.
static const char ANY_WORKING_FOLDER[] = "/proc/self/cwd";

static const char *const PATH_FLAGS[] = {"",
                                         "-I",
                                         "-I=",
                                         "-isystem",
                                         "-isystem=",
                                         "-iquote",
                                         "-idirafter",
                                         "-include",
                                         "-include=",
                                         "-L",
                                         "--sysroot=",
                                         "--include-path=",
                                         "--system-include=",
                                         "--pre-include=",
                                         "-ffile-prefix-map=",
                                         "-fdebug-prefix-map=",
                                         "-fmacro-prefix-map="};

// What follows the folder in the path, which is "" or starts with a slash or an equals sign; or
// Null.
static const char *below(const char *path, const char *folder) {
    const char *rest = text_equal(folder, "/") && *path == '/' ? path : text_after(path, folder);
    return rest && strchr("/=", *rest) ? rest : nullptr;
}

static const char *relative_to_here(const Relocation *relocation, const char *path) {
    const char *relative = path_relative(path, relocation->working_folder);
    return *relative ? relative : ".";
}

static bool leads_to(const char *link, const char *target) {
    char present[PATH_MAX] = "";
    return readlink(link, present, sizeof present - 1) > 0 && text_equal(present, target);
}

// Other compiles may be reading through a link, so one is only ever replaced once it is broken.
static FolderLink link_to(const char *folder, const char *name) {
    constexpr int MOST_LINKS = 64;
    for (int number = 1; number <= MOST_LINKS; number++) {
        const char *link = number == 1 ? name : text_format("%s-%d", name, number);
        int lock = path_exists(link) ? -1 : lock_take(text_format("%s.lock", name), LOCK_BRIEFLY);
        if (lock >= 0 && !path_exists(link)) {
            unlink(link);
            if (symlink(folder, link) != 0)
                number = MOST_LINKS;
        }
        lock_drop(lock);
        if (leads_to(link, folder))
            return (FolderLink){link, folder};
    }
    return (FolderLink){};
}

static const char *packages_in(Words command, const Relocation *relocation) {
    static const char NAME[] = "/site-packages";
    for (size_t i = 1; i < command.count; i++) {
        const char *start = strchr(command.items[i], '/'),
                   *name = start ? strstr(start, NAME) : nullptr;
        const char *folder =
            name ? text_copy(start, (size_t)(name - start) + strlen(NAME)) : nullptr;
        if (folder && below(folder, relocation->base) && !below(folder, relocation->source_dir) &&
            path_exists(folder))
            return folder;
    }
    return nullptr;
}

Relocation relocation_start(const Project *project, const Settings *settings, Words command) {
    const char *base = settings->cache_enabled ? settings->cache_base_dir : nullptr;
    char real_base[PATH_MAX], real_source[PATH_MAX];
    if (!base)
        return (Relocation){};
    if (!below(project->checkout, base) && !below(base, project->checkout)) {
        // One of the two was reached through a link.
        if (!realpath(base, real_base) || !realpath(project->checkout, real_source) ||
            !below(real_source, real_base))
            return (Relocation){};
        base = project->checkout;
    }
    Relocation relocation = {base, path_absolute(".", nullptr), project->objects_dir,
                             .source_dir = project->checkout};
    const char *home = project_is_bare(project)
                           ? folder_beside_build()
                           : path_within(project_file(project, "."), relocation.working_folder);
    const char *packages = packages_in(command, &relocation);
    if (!below(relocation.build_dir, relocation.source_dir) &&
        !(project_is_bare(project) && below(relocation.source_dir, relocation.build_dir)))
        relocation.links[LINK_TO_SOURCE] =
            link_to(relocation.source_dir, path_join(home, "source"));
    if (packages)
        relocation.links[LINK_TO_PACKAGES] = link_to(packages, path_join(home, "packages"));
    setenv("PWD", ANY_WORKING_FOLDER, 1);
    return relocation;
}

static const char *relative_form(const Relocation *relocation, const char *path) {
    const char *in_source = below(path, relocation->source_dir),
               *in_build = below(path, relocation->build_dir);
    // These two ways also hold if the project was configured through a link.
    for (const FolderLink *at = relocation->links; at < relocation->links + FOLDER_LINKS; at++)
        if (at->link && below(path, at->folder) && !in_build)
            return text_format("%s%s", at->link, below(path, at->folder));
    char real[PATH_MAX];
    const char *top = in_build    ? relocation->build_dir
                      : in_source ? relocation->source_dir
                                  : nullptr;
    if (top && realpath(top, real))
        path = text_format("%s%s", real, in_build ? in_build : in_source);
    return relative_to_here(relocation, path);
}

const char *relocate_path(Relocation *relocation, const char *path) {
    if (!relocation->base || !path ||
        !(below(path, relocation->base) || below(path, relocation->build_dir)))
        return path;
    path = relative_form(relocation, path);
    words_add(&relocation->made_relative, path);
    return path;
}

static const char *relocate_word(Relocation *relocation, const char *word) {
    const char *host_flag = text_after(word, "-Xcompiler=");
    if (host_flag)
        return text_format("-Xcompiler=%s", relocate_word(relocation, host_flag));
    for (size_t i = 0; i < COUNT_OF(PATH_FLAGS); i++) {
        const char *path = text_after(word, PATH_FLAGS[i]);
        if (!path || *path != '/')
            continue;
        const char *replacement = strstr(PATH_FLAGS[i], "-map=") ? strchr(path, '=') : nullptr;
        const char *moved = relocate_path(
            relocation, replacement ? text_copy(path, (size_t)(replacement - path)) : path);
        return text_format("%s%s%s", PATH_FLAGS[i],
                           replacement && text_equal(moved, ".") ? ANY_WORKING_FOLDER : moved,
                           replacement ? replacement : "");
    }
    return word;
}

// The build tool expects a depfile's target as it spelled it, and a macro's value is code.
static bool keeps_its_value(const char *flag) {
    return TEXT_IS_ANY(flag, "-MT", "-MQ", "-D", "--define-macro", "-ccbin", "--compiler-bindir");
}

static void relocate_option(Relocation *relocation, NvccOption *option) {
    const char **text = option->value_is_separate ? &option->value : &option->word;
    const char *moved = keeps_its_value(option->word) ? *text : relocate_word(relocation, *text);
    if (text_equal(moved, *text) || (option->depth && strpbrk(moved, "\"\\")))
        return;
    *text = moved;
    option->spelling = nullptr;
}

Words relocate_command(Relocation *relocation, Words command, bool is_nvcc) {
    if (!relocation->base)
        return command;
    Words moved = WORDS(command.items[0]);
    relocation->names_target = words_have(command, "-MT") || words_have(command, "-MQ");
    if (is_nvcc) {
        NvccOptions options = nvcc_call_options(command.items + 1, nullptr);
        for (size_t i = 0; i < options.count; i++)
            relocate_option(relocation, &options.items[i]);
        words_add_all(&moved, nvcc_call_write(&options, folder_beside_build()).items);
        return moved;
    }
    for (size_t i = 1; i < command.count; i++)
        words_add(&moved, keeps_its_value(command.items[i - 1])
                              ? command.items[i]
                              : relocate_word(relocation, command.items[i]));
    return moved;
}

static Bytes escape_for_make(const char *path) {
    return bytes_replace(bytes_replace(bytes_replace(bytes_view(path), " ", "\\ "), "#", "\\#"),
                         "$", "$$");
}

// Writes the folder that a relative name starts from, and returns the rest of the name.
static const char *write_origin(const Relocation *relocation, Bytes *text, const char *name) {
    const char *folder = relocation->working_folder;
    bool is_linked = false;
    for (const FolderLink *at = relocation->links; at < relocation->links + FOLDER_LINKS; at++) {
        const char *rest = at->link ? below(name, escape_for_make(at->link).data) : nullptr;
        if (rest && !is_linked) {
            folder = at->folder;
            name = rest + (*rest == '/');
            is_linked = true;
        }
    }
    for (; !is_linked && text_starts(name, "../"); name += strlen("../"))
        folder = path_parent(folder);
    bytes_format(text, "%s", escape_for_make(path_join(folder, "")).data);
    return name;
}

static bool was_made_relative(const Relocation *relocation, const char *name) {
    for (size_t i = 0; i < relocation->made_relative.count; i++) {
        const char *rest =
            text_after(name, escape_for_make(relocation->made_relative.items[i]).data);
        if (rest && strchr("/ \n", *rest))
            return true;
    }
    return false;
}

// make knows a file only by the name that the Makefile gave it, so names that were relative stay
// so.
void relocation_restore_depfile(Relocation *relocation, const char *path, LaunchRequest request) {
    Bytes relative, absolute = {};
    const char *colon = relocation->base && path && file_read(path, &relative)
                            ? strstr(relative.data, ": ")
                            : nullptr;
    if (!colon)
        return;
    const char *target = relative.data,
               *rest = text_after(target,
                                  escape_for_make(relocate_path(relocation, request.object)).data);
    if (rest && strchr(": ", *rest) && !relocation->names_target) {
        bytes_format(&absolute, "%s", escape_for_make(request.object).data);
        target = rest;
    }
    bytes_append(&absolute, target, (size_t)(colon + 1 - target));
    bool were_absolute = request.source && *request.source == '/';
    for (const char *at = colon + 1; *at; at++) {
        bool starts_name = strchr(" \t\n", at[-1]) && (at[-1] == '\n' || at[-2] != '\\') &&
                           !strchr(" \t\n\\/:", *at);
        if (starts_name && (were_absolute || was_made_relative(relocation, at)))
            at = write_origin(relocation, &absolute, at);
        bytes_append(&absolute, at, 1);
    }
    if (unlink(path) != 0 || !file_write(path, absolute))
        fail_errno("write", path);
}

Bytes relocation_restore_messages(const Relocation *relocation, Bytes messages) {
    for (const FolderLink *at = relocation->links; at < relocation->links + FOLDER_LINKS; at++)
        if (at->link)
            messages = bytes_replace(messages, path_join(at->link, ""), path_join(at->folder, ""));
    return messages;
}

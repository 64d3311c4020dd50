#include "launch/relocate.h"

#include "base/file.h"
#include "base/path.h"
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
// NULL.
static const char *below(const char *path, const char *folder) {
    const char *rest = text_equal(folder, "/") && *path == '/' ? path : text_after(path, folder);
    return rest && strchr("/=", *rest) ? rest : NULL;
}

static const char *relative_to_here(const Relocation *relocation, const char *path) {
    const char *relative = path_relative(path, relocation->working_folder);
    return *relative ? relative : ".";
}

static bool make_link(const char *link, const char *target) {
    char present[PATH_MAX] = "";
    if (readlink(link, present, sizeof present - 1) > 0 && !text_equal(present, target))
        unlink(link);
    return text_equal(present, target) || symlink(target, link) == 0 || path_exists(link);
}

Relocation relocation_start(const Project *project, const Settings *settings) {
    const char *base = settings->cache_enabled ? settings->cache_base_dir : NULL;
    char real_base[PATH_MAX], real_source[PATH_MAX];
    if (!base)
        return (Relocation){0};
    if (!below(project->source_dir, base) && !below(base, project->source_dir)) {
        // One of the two was reached through a link.
        if (!realpath(base, real_base) || !realpath(project->source_dir, real_source) ||
            !below(real_source, real_base))
            return (Relocation){0};
        base = project->source_dir;
    }
    Relocation relocation = {base, path_absolute(".", NULL), project->build_dir,
                             project->source_dir, NULL};
    const char *link = project_file(project, "source");
    if (!below(project->build_dir, project->source_dir) && make_link(link, project->source_dir))
        relocation.link = path_within(link, relocation.working_folder);
    setenv("PWD", ANY_WORKING_FOLDER, 1);
    return relocation;
}

const char *relocate_path(const Relocation *relocation, const char *path) {
    if (!relocation->base || !path ||
        !(below(path, relocation->base) || below(path, relocation->build_dir)))
        return path;
    const char *in_source = below(path, relocation->source_dir),
               *in_build = below(path, relocation->build_dir);
    // These two ways also hold if the project was configured through a link.
    if (in_source && !in_build && relocation->link)
        return text_format("%s%s", relocation->link, in_source);
    char real[PATH_MAX];
    const char *top = in_build ? relocation->build_dir : in_source ? relocation->source_dir : NULL;
    if (top && realpath(top, real))
        path = text_format("%s%s", real, in_build ? in_build : in_source);
    return relative_to_here(relocation, path);
}

static const char *relocate_word(const Relocation *relocation, const char *word) {
    const char *host_flag = text_after(word, "-Xcompiler=");
    if (host_flag)
        return text_format("-Xcompiler=%s", relocate_word(relocation, host_flag));
    for (size_t i = 0; i < COUNT_OF(PATH_FLAGS); i++) {
        const char *path = text_after(word, PATH_FLAGS[i]);
        if (!path || *path != '/')
            continue;
        const char *replacement = strstr(PATH_FLAGS[i], "-map=") ? strchr(path, '=') : NULL;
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

static void relocate_option(const Relocation *relocation, NvccOption *option) {
    const char **text = option->value_is_separate ? &option->value : &option->word;
    const char *moved = keeps_its_value(option->word) ? *text : relocate_word(relocation, *text);
    if (text_equal(moved, *text) || (option->depth && strpbrk(moved, "\"\\")))
        return;
    *text = moved;
    option->spelling = NULL;
}

Words relocate_command(const Relocation *relocation, Words command, bool is_nvcc) {
    if (!relocation->base)
        return command;
    Words moved = WORDS(command.items[0]);
    if (is_nvcc) {
        NvccOptions options = nvcc_call_options(command.items + 1);
        for (size_t i = 0; i < options.count; i++)
            relocate_option(relocation, &options.items[i]);
        words_add_all(&moved, nvcc_call_write(&options, OPTIONS_COPIES).items);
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
    const char *link = relocation->link ? escape_for_make(relocation->link).data : NULL;
    const char *rest = link ? below(name, link) : NULL,
               *folder = rest ? relocation->source_dir : relocation->working_folder;
    for (name = rest ? rest + (*rest == '/') : name; !rest && text_starts(name, "../");
         name += strlen("../"))
        folder = path_parent(folder);
    bytes_format(text, "%s", escape_for_make(path_join(folder, "")).data);
    return name;
}

void relocation_restore_depfile(const Relocation *relocation, const char *path) {
    Bytes relative, absolute = {0};
    const char *colon =
        relocation->base && path && file_read(path, &relative) ? strstr(relative.data, ": ") : NULL;
    if (!colon)
        return;
    bytes_append(&absolute, relative.data, (size_t)(colon + 1 - relative.data));
    for (const char *at = colon + 1; *at; at++) {
        bool starts_name = strchr(" \t\n", at[-1]) && (at[-1] == '\n' || at[-2] != '\\') &&
                           !strchr(" \t\n\\/:", *at);
        if (starts_name)
            at = write_origin(relocation, &absolute, at);
        bytes_append(&absolute, at, 1);
    }
    if (unlink(path) != 0 || !file_write(path, absolute))
        fail_errno("write", path);
}

Bytes relocation_restore_messages(const Relocation *relocation, Bytes messages) {
    return relocation->link ? bytes_replace(messages, path_join(relocation->link, ""),
                                            path_join(relocation->source_dir, ""))
                            : messages;
}

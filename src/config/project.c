#include "config/project.h"

#include "base/file.h"
#include "base/path.h"

#include <sys/stat.h>
#include <unistd.h>

static const char MANIFEST[] = "forge/project.txt", SETTINGS_FILE[] = "forge.json";

bool project_exists(const char *build_dir) {
    return path_exists(path_join(build_dir, MANIFEST));
}

Project project_open(const char *build_dir) {
    Project project = {.build_dir = path_absolute(build_dir, nullptr)};
    project.facts = facts_read(path_join(project.build_dir, MANIFEST));
    project.source_dir = project_fact(&project, "source_dir");
    project.checkout = project.source_dir;
    project.objects_dir = project.build_dir;
    if (!project.source_dir)
        fail(EXIT_USAGE, "%s is not a build tree configured with ForgeParallel (it has no %s)",
             build_dir, MANIFEST);
    return project;
}

Project project_around() {
    char *working = path_absolute(".", nullptr);
    const char *build_dir = path_find_upwards(working, MANIFEST);
    return build_dir ? project_open(build_dir)
                     : (Project){.source_dir = working, .checkout = working};
}

Project project_choose(const char *build_dir) {
    if (build_dir)
        return project_open(build_dir);
    Project project = project_around();
    if (!project.build_dir && project_exists("build"))
        return project_open("build");
    return project;
}

Words facts_read(const char *path) {
    return words_split(file_text(path), "\n");
}

const char *project_fact(const Project *project, const char *name) {
    return fact_in(project->facts, name);
}

const char *fact_in(Words facts, const char *name) {
    for (size_t i = 0; i < facts.count; i++) {
        const char *rest = text_after(facts.items[i], name);
        if (rest && rest[0] == '=' && rest[1])
            return rest + 1;
    }
    return nullptr;
}

Words project_compiler(const Project *project, const char *compiler, bool is_nvcc) {
    char *host = is_nvcc ? (char *)project_fact(project, "cuda_host_compiler") : nullptr;
    return WORDS((char *)compiler, host ? "-ccbin" : nullptr, host);
}

static bool is_trusted_owner(uid_t owner) {
    return owner == 0 || owner == geteuid();
}

static bool belongs_to_another(const char *file) {
    struct stat folder, link, target;
    return stat(path_parent(file), &folder) == 0 && lstat(file, &link) == 0 &&
           stat(file, &target) == 0 &&
           !(is_trusted_owner(folder.st_uid) && is_trusted_owner(link.st_uid) &&
             is_trusted_owner(target.st_uid));
}

// Whoever owns the project's own folder decides what the build runs in any case.
const char *project_settings_file(const Project *project, Words *ignored) {
    for (const char *folder = project->source_dir;
         (folder = path_find_upwards(folder, SETTINGS_FILE)); folder = path_parent(folder)) {
        const char *file = path_join(folder, SETTINGS_FILE);
        if (text_equal(folder, project->source_dir) || !belongs_to_another(file))
            return file;
        words_add(ignored, file);
        if (strlen(folder) <= 1)
            break;
    }
    return nullptr;
}

char *project_source_name(const Project *project, const char *path) {
    const char *settings =
        project->build_dir ? nullptr : project_settings_file(project, &(Words){});
    char *name = path_within(path, settings ? path_parent(settings) : project->checkout);
    if (!text_starts(name, "../") || !project->build_dir)
        return name;
    char *generated = path_within(path, project->objects_dir);
    return text_starts(generated, "../") ? name : path_join("<build>", generated);
}

char *project_file(const Project *project, const char *name) {
    if (!project->build_dir)
        fail(EXIT_USAGE, "no build tree here: name one, or run this inside one");
    return text_format("%s/forge/%s", project->build_dir, name);
}

Bytes project_without_folders(const Project *project, const char *text) {
    return bytes_replace(bytes_replace(bytes_view(text), project->objects_dir, ""),
                         project->checkout, "");
}

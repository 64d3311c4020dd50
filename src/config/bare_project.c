#include "config/bare_project.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/quote.h"
#include "config/load.h"

#include <glob.h>

static const char OWN_FOLDER[] = ".forge-parallel";

static const char *record_folder(const char *folder) {
    // Not under cache.dir, so that a report finds it whatever the settings were.
    const char *cache =
        settings_cache_dir(&(Settings){}, &(Project){.build_dir = path_join(folder, OWN_FOLDER)});
    Hash name = {};
    hash_text(&name, "folder", folder);
    return text_format("%s/builds/%s", cache, hash_hex(name));
}

static const char *manifest_of(const char *record) {
    return project_file(&(Project){.build_dir = record}, "project.txt");
}

// Every pip install builds in a new folder, and then removes it.
static void forget_removed_folders(const char *records) {
    glob_t found = {};
    glob(path_join(quote_for_glob(records), "*"), GLOB_NOSORT, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *folder = fact_in(facts_read(manifest_of(found.gl_pathv[i])), "source_dir");
        if (folder && !path_exists(folder))
            folder_remove(found.gl_pathv[i]);
    }
    globfree(&found);
}

const char *bare_project_make(const char *folder) {
    if (strchr(folder, '\n')) // which would end the fact
        return bare_project_make(path_parent(folder));
    const char *record = record_folder(folder);
    if (fact_in(facts_read(manifest_of(record)), "source_dir"))
        return record;
    forget_removed_folders(path_parent(record));
    return file_write(manifest_of(record), bytes_view(text_format("source_dir=%s\n", folder)))
               ? record
               : nullptr;
}

const char *bare_project_find(const char *folder) {
    const char *record = record_folder(folder);
    if (project_exists(record))
        return record;
    return strlen(folder) > 1 ? bare_project_find(path_parent(folder)) : nullptr;
}

bool project_is_bare(const Project *project) {
    return !project_fact(project, "generator");
}

static const char *top_of_checkout(const char *folder) {
    static const char *const MARKS[] = {"pyproject.toml", "setup.py", "Cargo.toml", ".git",
                                        "forge.json"};
    for (; strlen(folder) > 1; folder = path_parent(folder))
        for (size_t i = 0; i < COUNT_OF(MARKS); i++)
            if (path_exists(path_join(folder, MARKS[i])))
                return folder;
    return nullptr;
}

void bare_project_focus(Project *project, const char *source) {
    project->objects_dir = path_absolute(".", nullptr);
    const char *top = top_of_checkout(project->objects_dir),
               *folder = source ? path_parent(path_absolute(source, nullptr)) : nullptr;
    if (folder && !(top && text_starts(path_join(folder, ""), path_join(top, ""))))
        top = top_of_checkout(folder);
    project->checkout = top ? top : project->source_dir;
}

const char *folder_beside_build() {
    return path_exists("CMakeFiles") ? "CMakeFiles" : OWN_FOLDER;
}

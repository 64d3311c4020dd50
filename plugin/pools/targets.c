#include "pools/targets.h"

#include "base/file.h"
#include "base/path.h"

// One line for each target, with these fields between tabs.
enum {
    NAME,
    TYPE,
    FOLDER,
    COMPILE_LAUNCHER,
    LINK_LAUNCHER,
    COMPILE_POOL,
    LINK_POOL,
    EXPORTS_COMMANDS,
    DEBUG_INFO,
    SOURCES,
    FIELDS
};

static bool is_compiled(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && !strpbrk(path, "<>") &&
           TEXT_IS_ANY(extension + 1, "cu", "c", "cc", "cpp", "cxx", "C", "c++");
}

static void read_sources(Target *target, const Project *project, const char *folder,
                         const char *list) {
    Words paths = words_split(list, ";");
    const char *top = path_join(project->source_dir, "");
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (!is_compiled(path))
            continue;
        path = *path == '/' ? path : path_join(folder, path);
        // The general way is several times slower, and there may be 50,000 sources.
        const char *name = strstr(path, "./") ? nullptr : text_after(path, top);
        target->sources[target->source_count++] =
            (Source){.path = path, .name = name ? name : project_source_name(project, path)};
    }
}

Targets targets_read(const Project *project) {
    const char *text = project->build_dir ? file_text(project_file(project, "targets.txt")) : "";
    Words lines = words_split(text, "\n");
    size_t most_sources = lines.count;
    for (const char *at = text; *at; at++)
        most_sources += *at == ';';
    Targets targets = {.items = arena_alloc(lines.count * sizeof(Target)),
                       .sources = arena_alloc(most_sources * sizeof(Source))};
    for (size_t i = 0; i < lines.count; i++) {
        const char *fields[FIELDS];
        for (size_t field = 0; field < FIELDS; field++) {
            const char *value = strsep(&lines.items[i], "\t");
            fields[field] = value && !text_ends(value, "-NOTFOUND") ? value : "";
        }
        if (!*fields[TYPE] || TEXT_IS_ANY(fields[TYPE], "UTILITY", "INTERFACE_LIBRARY"))
            continue;
        Target *target = &targets.items[targets.count++];
        *target = (Target){fields[NAME],
                           fields[COMPILE_LAUNCHER],
                           fields[LINK_LAUNCHER],
                           fields[COMPILE_POOL],
                           fields[LINK_POOL],
                           fields[EXPORTS_COMMANDS],
                           fields[DEBUG_INFO],
                           targets.sources + targets.source_count,
                           0};
        read_sources(target, project, fields[FOLDER], fields[SOURCES]);
        targets.source_count += target->source_count;
    }
    return targets;
}

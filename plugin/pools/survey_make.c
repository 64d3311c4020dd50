// make has no pools, and any custom command may start a build that takes every token of the
// jobserver. So one such command is as bad as any number.
#include "pools/survey.h"

#include "base/file.h"
#include "base/json.h"
#include "base/path.h"

// CMake's own brief steps, and its link scripts, which hold the launcher.
static bool is_bookkeeping(const char *recipe) {
    const char *command = recipe + strspn(recipe, "\t@");
    if (text_starts(command, "cd ") && strstr(command, " && "))
        command = strstr(command, " && ") + strlen(" && ");
    const char *step = text_after(command, "$(CMAKE_COMMAND) ");
    if (!step || strpbrk(step, "&|;"))
        return false;
    return (text_starts(step, "-E cmake_") && !text_starts(step, "-E cmake_auto")) ||
           text_starts(step, "-E touch") ||
           (text_starts(step, "-P ") && strstr(step, "/cmake_clean"));
}

static void read_recipes(const Project *project, const char *path, Survey *survey) {
    ArenaMark mark = arena_mark();
    Words lines = words_split(file_text(path), "\n");
    bool is_on_request = false; // "make a.i" and "make a.s" are no part of a build
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (*line != '\t')
            is_on_request =
                text_ends(line, ".i: cmake_force") || text_ends(line, ".s: cmake_force");
        else if (survey_is_held(project, line))
            survey->has_launchers |= strstr(line, "\" launch ") != nullptr;
        else if (!is_on_request && !is_bookkeeping(line))
            survey->unheld = ANY_NUMBER;
    }
    arena_release(mark);
}

// Makefile2 has a line such as "sub/all: sub/CMakeFiles/a.dir/all" for each dependency.
static json_t *read_dependencies(const char *makefile) {
    json_t *needs = json_object();
    Words lines = words_split(makefile, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *colon = strstr(lines.items[i], "all: ");
        if (!colon)
            continue;
        json_t *own =
            json_section(needs, text_copy(lines.items[i], (size_t)(colon - lines.items[i]) + 3));
        json_object_set_new_nocheck(own, colon + strlen("all: "), json_true());
    }
    return needs;
}

static void mark_needed(const json_t *needs, const char *target, json_t *needed) {
    if (json_object_get(needed, target))
        return;
    json_object_set_new_nocheck(needed, target, json_true());
    const char *other;
    json_t *unused;
    json_object_foreach(json_object_get(needs, target), other, unused) {
        mark_needed(needs, other, needed);
    }
}

Survey survey_make(const Project *project, bool names_targets) {
    const char *makefile = file_text(path_join(project->build_dir, "CMakeFiles/Makefile2"));
    Survey survey = {.unheld = *makefile ? 0 : ANY_NUMBER};
    if (strstr(makefile, "\ncmake_check_build_system:"))
        survey.regeneration = "cmake_check_build_system";
    json_t *needs = read_dependencies(makefile), *needed = json_object();
    mark_needed(needs, "all", needed);
    Words folders = words_split(
        file_text(path_join(project->build_dir, "CMakeFiles/TargetDirectories.txt")), "\n");
    for (size_t i = 0; i < folders.count; i++) {
        const char *target = path_join(path_within(folders.items[i], project->build_dir), "all");
        // make spells other names with escapes, so those count as needed.
        bool is_plain =
            text_equal(words_quote(WORDS((char *)target)), target) && !strchr(target, '=');
        if (names_targets || !is_plain || json_object_get(needed, target))
            read_recipes(project, path_join(folders.items[i], "build.make"), &survey);
    }
    return survey;
}

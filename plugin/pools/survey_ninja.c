#include "pools/survey.h"

#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/units.h"

#include <stdlib.h>

// A "rule", "pool" or "build" line, with the indented variables after it.
typedef struct {
    const char *head, *pool;
    long depth;
    bool has_held_command, has_extra_steps;
} Statement;

typedef struct {
    const Project *project;
    const char *top;
    Survey survey;
    json_t *held_rules, *depths, *unheld_by_pool;
} Reading;

bool survey_is_held(const Project *project, const char *command) {
    const char *helper = project_fact(project, "helper");
    const char *name = helper ? path_name(helper) : "";
    for (const char *at = command; *name && (at = strstr(at, name)); at++) {
        const char *rest = at + strlen(name) + (at[strlen(name)] == '"');
        if (text_starts(rest, " launch") || text_starts(rest, " refresh "))
            return true;
    }
    return false;
}

static const char *rule_of(const char *edge) {
    const char *colon = edge;
    while ((colon = strchr(colon + 1, ':')) && colon[-1] == '$')
        continue;
    const char *rule = colon ? colon + 1 + strspn(colon + 1, " ") : "";
    return text_copy(rule, strcspn(rule, " "));
}

static void count_edge(Reading *reading, const Statement *edge) {
    const char *rule = rule_of(edge->head);
    // Ninja renews its manifest before any target. Given the manifest itself, it would look twice.
    if (text_equal(rule, "RERUN_CMAKE"))
        reading->survey.regeneration =
            strstr(edge->head, " CMakeCache.txt ") ? "CMakeCache.txt" : reading->top;
    // Every folder has an edit_cache. Where ccmake is missing it prints a line, outside any pool.
    bool is_trivial = strstr(edge->head, "edit_cache.util:") ||
                      TEXT_IS_ANY(rule, "phony", "CLEAN", "CLEAN_ADDITIONAL", "HELP") ||
                      text_starts(rule, "CMAKE_SYMLINK_");
    bool is_held = edge->has_held_command || json_object_get(reading->held_rules, rule);
    if (!is_trivial && (!is_held || edge->has_extra_steps))
        json_count(reading->unheld_by_pool, edge->pool ? edge->pool : "");
}

static void read_manifest(Reading *reading, const char *name);

static void finish_statement(Reading *reading, const Statement *statement) {
    const char *name;
    if (text_starts(statement->head, "build "))
        count_edge(reading, statement);
    else if ((name = text_after(statement->head, "rule ")) && statement->has_held_command)
        json_object_set_new_nocheck(reading->held_rules, name, json_true());
    else if ((name = text_after(statement->head, "pool ")))
        json_object_set_new_nocheck(reading->depths, name, json_integer(statement->depth));
    else if ((name = text_after(statement->head, "include ")))
        read_manifest(reading, name);
}

// Many projects copy data next to each program. That is over in a moment, and in the links' pool.
static bool only_moves_files(const Project *project, const char *steps) {
    Words commands = words_split(steps, "&");
    for (size_t i = 0; i < commands.count; i++) {
        Words words = words_split_quoted(commands.items[i]);
        bool is_idle = words.count && TEXT_IS_ANY(words.items[0], ":", "cd");
        bool moves =
            words.count > 2 && text_equal(words.items[0], project_fact(project, "cmake")) &&
            text_equal(words.items[1], "-E") &&
            (text_starts(words.items[2], "copy") ||
             TEXT_IS_ANY(words.items[2], "make_directory", "create_symlink", "touch", "echo"));
        if (strpbrk(commands.items[i], ";|`$") || !(is_idle || moves))
            return false;
    }
    return true;
}

static void read_variable(const Reading *reading, Statement *statement, const char *line) {
    const char *value;
    if ((value = text_after(line, "pool = ")))
        statement->pool = value;
    else if ((value = text_after(line, "depth = ")))
        statement->depth = strtol(value, nullptr, 10);
    else if (text_starts(line, "command = ") || text_starts(line, "COMMAND = "))
        statement->has_held_command = survey_is_held(reading->project, line);
    else if ((value = text_after(line, "PRE_LINK = ")) ||
             (value = text_after(line, "POST_BUILD = ")))
        statement->has_extra_steps |= !only_moves_files(reading->project, value);
}

static void read_manifest(Reading *reading, const char *name) {
    const char *path = path_absolute(name, reading->project->build_dir);
    if (words_have(reading->survey.manifests, path))
        return;
    words_add(&reading->survey.manifests, path);
    Bytes text;
    if (!file_read(path, &text)) {
        reading->survey.unheld = ANY_NUMBER;
        return;
    }
    Statement statement = {.head = ""};
    for (const char *line; (line = strsep(&text.data, "\n"));) {
        if (*line == ' ') {
            read_variable(reading, &statement, line + strspn(line, " "));
        } else {
            finish_statement(reading, &statement);
            statement = (Statement){.head = line};
        }
    }
    finish_statement(reading, &statement);
}

Survey survey_ninja(const Project *project, const char *config) {
    const char *top = text_format("build-%s.ninja", config ? config : "");
    Reading reading = {project,
                       path_exists(path_join(project->build_dir, top)) ? top : "build.ninja",
                       {},
                       json_object(),
                       json_pack("{si}", "console", 1),
                       json_object()};
    read_manifest(&reading, reading.top);
    reading.survey.has_launchers = json_object_size(reading.held_rules) > 0;
    const char *pool;
    json_t *count;
    json_object_foreach(reading.unheld_by_pool, pool, count) {
        long depth = (long)json_number_at(reading.depths, pool), edges = json_integer_value(count);
        if (reading.survey.unheld != ANY_NUMBER)
            reading.survey.unheld += depth > 0 ? MIN(depth, edges) : edges;
    }
    return reading.survey;
}

bool survey_ninja_makes(const Survey *survey, const char *text) {
    ArenaMark mark = arena_mark();
    const char *edge = text_format("\nbuild %.*s", (int)strcspn(text, " :$"), text);
    bool is_found = false;
    for (size_t i = 0; i < survey->manifests.count && !is_found; i++)
        is_found = strstr(file_text(survey->manifests.items[i]), edge) != nullptr;
    arena_release(mark);
    return is_found;
}

#include "commands/preset.h"

#include "base/path.h"
#include "base/units.h"
#include "host/child.h"

#include <stdlib.h>

static const char OWN_FILE[] = "(file)";

// What macros are expanded from.
typedef struct {
    const char *source_dir, *file, *name, *generator;
    json_t *environment;
} Scope;

static char *expand(const Scope *scope, const char *text);

static const char *macro_value(const Scope *scope, const char *kind, const char *name) {
    const char *own = json_string_value(json_object_get(scope->environment, name));
    if (own && text_equal(kind, "env"))
        return expand(scope, own);
    if (*kind)
        return getenv(name) ? getenv(name) : "";
    const char *const MACROS[][2] = {{"sourceDir", scope->source_dir},
                                     {"sourceParentDir", path_parent(scope->source_dir)},
                                     {"sourceDirName", path_name(scope->source_dir)},
                                     {"presetName", scope->name},
                                     {"generator", scope->generator},
                                     {"hostSystemName", "Linux"},
                                     {"fileDir", path_parent(scope->file)},
                                     {"dollar", "$"},
                                     {"pathListSep", ":"}};
    for (size_t i = 0; i < COUNT_OF(MACROS); i++)
        if (text_equal(name, MACROS[i][0]))
            return MACROS[i][1];
    fail(EXIT_USAGE, "%s: ${%s} is not known here; name the build folder in place of the preset",
         scope->file, name);
}

static char *expand(const Scope *scope, const char *text) {
    Bytes result = {};
    while (*text) {
        bool is_macro =
            text_starts(text, "${") || text_starts(text, "$env{") || text_starts(text, "$penv{");
        const char *open = strchr(text, '{'), *close = strchr(text, '}');
        if (!is_macro || !close) {
            bytes_append(&result, text++, 1);
            continue;
        }
        bytes_format(&result, "%s",
                     macro_value(scope, text_copy(text + 1, (size_t)(open - text - 1)),
                                 text_copy(open + 1, (size_t)(close - open - 1))));
        text = close + 1;
    }
    return (char *)bytes_text(result);
}

// Adds to {"configurePresets": {name: preset}, "buildPresets": {name: preset}}.
static void read_file(json_t *presets, Scope scope, const char *path) {
    static const char *const KINDS[] = {"configurePresets", "buildPresets"};
    if (!path_exists(path))
        return;
    const json_t *top = json_read_or_fail(path, GIB, EXIT_USAGE);
    // From this version on, the macro names the file that it is written in, whoever inherits it.
    if (json_number_at(top, "version") >= 12) {
        Bytes folder = json_line(json_text(path_parent(path)));
        const char *unquoted = text_copy(folder.data + 1, folder.size - 2);
        top = json_loads(bytes_replace(json_line(top), "${fileDir}", unquoted).data, 0, nullptr);
    }
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        json_t *preset;
        size_t index;
        json_array_foreach(json_object_get(top, KINDS[kind]), index, preset) {
            json_object_set_new(preset, OWN_FILE, json_string_nocheck(path));
            json_object_set(json_section(presets, KINDS[kind]), json_text_at(preset, "name"),
                            preset);
        }
    }
    scope.file = path;
    Words included = json_words(json_object_get(top, "include"));
    for (size_t i = 0; i < included.count; i++)
        read_file(presets, scope,
                  path_absolute(expand(&scope, included.items[i]), path_parent(path)));
}

static void inherit_environment(json_t *preset, json_t *parent) {
    json_object_update_missing(json_section(preset, "environment"),
                               json_object_get(parent, "environment"));
}

// Of several parents, the first wins.
static json_t *with_inherited(const json_t *of_kind, const char *name) {
    json_t *preset = json_deep_copy(json_object_get(of_kind, name));
    Words parents = json_words(json_object_get(preset, "inherits"));
    for (size_t i = 0; i < parents.count; i++) {
        json_t *parent = with_inherited(of_kind, parents.items[i]);
        inherit_environment(preset, parent);
        json_object_update_missing(preset, parent);
    }
    return preset;
}

static Scope scope_of(json_t *preset, const json_t *configure) {
    return (Scope){path_absolute(".", nullptr), json_text_at(preset, OWN_FILE),
                   json_text_at(preset, "name"), json_text_at(configure, "generator"),
                   json_object_get(preset, "environment")};
}

static void expand_list(const Scope *scope, json_t *preset, const char *key) {
    Words words = json_words(json_object_get(preset, key));
    json_t *expanded = json_array();
    for (size_t i = 0; i < words.count; i++)
        json_array_append_new(expanded, json_string_nocheck(expand(scope, words.items[i])));
    json_object_set_new(preset, key, expanded);
}

// All are expanded before any is set, since $penv{} reads the environment as it was.
static void set_variables(const Scope *scope) {
    Words assignments = {};
    const char *name;
    json_t *value;
    json_object_foreach(scope->environment, name, value) {
        if (json_is_string(value))
            words_add(&assignments,
                      text_format("%s=%s", name, expand(scope, json_string_value(value))));
    }
    for (size_t i = 0; i < assignments.count; i++)
        putenv(assignments.items[i]);
}

// This also rules out cycles, among files, presets or variables.
static void require_listed(const char *name) {
    Outcome list = child_run((Command){.words = WORDS("cmake", "--build", "--list-presets")});
    if (list.status)
        fail(EXIT_USAGE, "cannot read the presets:\n%s", bytes_text(list.err));
    if (!bytes_contain(list.out, text_format("\n  \"%s\"", name)))
        fail(EXIT_USAGE, "there is no build preset \"%s\" to use here\n%s", name,
             bytes_text(list.out));
}

json_t *preset_enter(const char *name) {
    require_listed(name);
    json_t *presets = json_object();
    Scope top = scope_of(nullptr, nullptr);
    read_file(presets, top, path_absolute("CMakePresets.json", nullptr));
    read_file(presets, top, path_absolute("CMakeUserPresets.json", nullptr));
    json_t *build = with_inherited(json_object_get(presets, "buildPresets"), name);
    json_t *configure = with_inherited(json_object_get(presets, "configurePresets"),
                                       json_text_at(build, "configurePreset"));
    Scope scope = scope_of(configure, configure);
    const char *folder =
        path_absolute(expand(&scope, json_text_at(configure, "binaryDir")), nullptr);
    json_object_set_new(build, "binaryDir", json_string_nocheck(folder));
    if (!json_is_false(json_object_get(build, "inheritConfigureEnvironment")))
        inherit_environment(build, configure);
    scope = scope_of(build, configure);
    expand_list(&scope, build, "targets");
    expand_list(&scope, build, "nativeToolOptions");
    set_variables(&scope);
    return build;
}

#include "config/load.h"

#include "base/file.h"
#include "base/path.h"
#include "config/file.h"
#include "config/value.h"
#include "config/warnings.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const Project *project;
    bool is_environment;
    LoadStyle style;
} Layer;

static const char *variable_value(const Layer *layer, const char *name) {
    const char *value = layer->is_environment ? getenv(name) : project_fact(layer->project, name);
    return value && *value ? value : nullptr;
}

static const char *variable_origin(const Layer *layer, const char *name) {
    return text_format("%s variable %s", layer->is_environment ? "environment" : "CMake", name);
}

// True if the variable was set and gave `row` its value.
static bool read_variable(const Layer *layer, const char *name, const Setting *row, void *record) {
    const char *value = variable_value(layer, name);
    if (!value)
        return false;
    if (value_from_text(row, record, value, layer->project->source_dir))
        return true;
    const char *fault = text_format("%s must be %s, not \"%.200s\"", variable_origin(layer, name),
                                    value_allowed(row), value);
    if (text_starts(name, "FORGE_"))
        fail(EXIT_USAGE, "%s", fault);
    if (layer->style == LOAD_WITH_WARNINGS)
        note("warning: %s; skipping it", fault);
    return false;
}

static void apply_variable(Settings *settings, const Layer *layer, const char *name,
                           const Setting *row) {
    if (read_variable(layer, name, row, settings))
        settings->origins[row - SETTING_TABLE.rows] = variable_origin(layer, name);
}

static void set_log_levels(Settings *settings, long compilation, long profiling, long autotune) {
    settings->compilation_log.level = compilation;
    settings->profiling_log.level = profiling;
    settings->autotune_log.level = autotune;
}

static void credit_loggers(Settings *settings, const char *origin) {
    for (size_t i = 0; i < SETTING_TABLE.count; i++)
        if (SETTING_TABLE.rows[i].key && strstr(SETTING_TABLE.rows[i].key, ".logger."))
            settings->origins[i] = origin;
}

static void apply_debug_log(Settings *settings, const Layer *layer) {
    const char *value = variable_value(layer, "FORGE_DEBUG_LOG");
    if (!value)
        return;
    const Project *project = layer->project;
    bool is_off = TEXT_IS_ANY(value, "0", "false");
    Logger logger = {.to_stdout = text_equal(value, "stdout"),
                     .to_stderr = text_equal(value, "stderr")};
    if (TEXT_IS_ANY(value, "1", "true"))
        logger.file = project->build_dir ? project_file(project, "forge.log")
                                         : path_join(project->source_dir, "forge.log");
    else if (!is_off && !logger.to_stdout && !logger.to_stderr)
        logger.file = path_absolute(path_expand_home(value), project->source_dir);
    settings->compilation_log = settings->profiling_log = settings->autotune_log = logger;
    if (!is_off)
        set_log_levels(settings, COMPILATION_FULL, PROFILING_MEDIUM, AUTOTUNE_FULL);
    credit_loggers(settings, variable_origin(layer, "FORGE_DEBUG_LOG"));
}

static void apply_debug_option(Settings *settings, const Layer *layer) {
    enum { PROFILE, PROFILE_MEDIUM, PROFILE_FULL, DEBUG, DEBUG_ALL };
    static const Setting OPTION = {
        .kind = KIND_CHOICE, .choices = "profile, profile-medium, profile-full, debug, debug-full"};
    long option;
    if (!read_variable(layer, "FORGE_DEBUG_OPTION", &OPTION, &option))
        return;
    if (option < DEBUG)
        settings->profiling_log.level = PROFILING_BASIC + option;
    else
        set_log_levels(settings, COMPILATION_FULL,
                       option == DEBUG ? PROFILING_MEDIUM : PROFILING_FULL, AUTOTUNE_FULL);
    credit_loggers(settings, variable_origin(layer, "FORGE_DEBUG_OPTION"));
}

static void apply_layer(Settings *settings, const Layer *layer, Rule *other_files) {
    const Setting *threads = setting_find(SETTING_TABLE, "parallel.threads");
    apply_variable(settings, layer, "MAX_JOBS", threads);
    apply_variable(settings, layer, "CMAKE_BUILD_PARALLEL_LEVEL", threads);
    for (size_t i = 0; i < SETTING_TABLE.count; i++)
        if (SETTING_TABLE.rows[i].variable)
            apply_variable(settings, layer, SETTING_TABLE.rows[i].variable, &SETTING_TABLE.rows[i]);
    apply_debug_log(settings, layer);
    apply_debug_option(settings, layer);
    if (read_variable(layer, "NVCC_THREADS", setting_find(RULE_TABLE, "threads"), other_files))
        other_files->origin = variable_origin(layer, "NVCC_THREADS");
}

// A forge_parallel_rule call is a "rule=<where>" fact, then a "rule.<field>=<value>" for each
// field.
static void add_cmake_rules(Settings *settings, Words facts) {
    for (size_t i = 0; i < facts.count; i++) {
        Rule rule = {.origin = text_after(facts.items[i], "rule=")};
        if (!rule.origin)
            continue;
        values_reset(RULE_TABLE, &rule);
        for (const char *fact;
             i + 1 < facts.count && (fact = text_after(facts.items[i + 1], "rule.")); i++) {
            size_t length = strcspn(fact, "=");
            const Setting *field = setting_find(RULE_TABLE, text_copy(fact, length));
            if (field && !value_from_text(field, &rule, fact + length + 1, nullptr))
                fail(EXIT_USAGE, "%s: %s must be %s, not \"%s\"", rule.origin, field->key,
                     value_allowed(field), fact + length + 1);
        }
        settings_add_rule(settings, rule);
    }
}

static void add_default_rules(Settings *settings) {
    static const char *const HEAVY[] = {"flash_api", "cutlass"};
    for (size_t i = 0; i < COUNT_OF(HEAVY); i++) {
        Rule rule = {.origin = "the default rules of static mode"};
        values_reset(RULE_TABLE, &rule);
        rule.match = HEAVY[i];
        rule.threads = 2;
        settings_add_rule(settings, rule);
    }
}

Settings settings_load(const Project *project, LoadStyle style) {
    Settings settings = {};
    values_reset(SETTING_TABLE, &settings);
    // The first rule that matches wins, so the higher layer's rules go first.
    add_cmake_rules(&settings, project->facts);
    Words ignored = {};
    const char *file = project_settings_file(project, &ignored);
    for (size_t i = 0; i < ignored.count && style == LOAD_WITH_WARNINGS; i++)
        note("warning: ignoring %s, since another user owns it or its folder", ignored.items[i]);
    if (file)
        settings_read_file(&settings, file);

    Rule other_files = {.match = "*"};
    values_reset(RULE_TABLE, &other_files);
    apply_layer(&settings, &(Layer){project, false, style}, &other_files);
    apply_layer(&settings, &(Layer){project, true, style}, &other_files);
    if (settings.mode == MODE_STATIC && !settings.rules.count)
        add_default_rules(&settings);
    if (other_files.origin)
        settings_add_rule(&settings, other_files);
    if (style == LOAD_WITH_WARNINGS)
        settings_warn(&settings, project);
    return settings;
}

static const char OWN_NAME[] = "forge-parallel";

// Null if the user has no folder for caches that can be written.
static const char *users_cache_dir() {
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!caches || *caches != '/')
        caches = home && *home == '/' && path_exists(home) ? path_join(home, ".cache") : nullptr;
    const char *folder = caches ? path_join(caches, OWN_NAME) : nullptr;
    // Private, since it holds the user's source code.
    if (folder && access(folder, W_OK) != 0 && folder_make(caches))
        mkdir(folder, S_IRWXU);
    return folder && access(folder, W_OK) == 0 ? folder : nullptr;
}

const char *settings_cache_dir(const Settings *settings, const Project *project) {
    const char *chosen = settings->cache_dir ? settings->cache_dir : users_cache_dir();
    if (!chosen)
        return project_file(project, "cache");
    return text_equal(path_name(chosen), OWN_NAME) ? chosen : path_join(chosen, OWN_NAME);
}

const char *settings_project_name(const Settings *settings, const Project *project) {
    const char *name = settings->cache_base_dir ? project_fact(project, "name") : nullptr;
    return name ? name : project->source_dir;
}

const char *settings_released_cache_dir(const Settings *settings, const Project *project) {
    return settings->cache_dir ? settings->cache_dir : project_file(project, "cache");
}

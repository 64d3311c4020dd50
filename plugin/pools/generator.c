#include "pools/generator.h"

#include "base/path.h"
#include "base/quote.h"

#include <glob.h>
#include <stdlib.h>

// Targets that get the same value are set in one command: {property: {value: [target...]}}.
static void assign(json_t *assignments, const char *property, const char *value,
                   const Target *target) {
    json_t *values = json_section(assignments, property);
    if (!json_object_get(values, value))
        json_object_set_new_nocheck(values, value, json_array());
    json_array_append_new(json_object_get(values, value), json_string_nocheck(target->name));
}

static void write_assignments(Bytes *script, json_t *assignments) {
    const char *property, *value;
    json_t *values, *targets;
    json_object_foreach(assignments, property, values) {
        json_object_foreach(values, value, targets) {
            bytes_format(script, "set_property(TARGET");
            for (size_t i = 0; i < json_array_size(targets); i++)
                bytes_format(script, " %s", json_string_value(json_array_get(targets, i)));
            bytes_format(script, " PROPERTY %s %s)\n", property, quote_for_cmake(value));
        }
    }
}

// Ours goes in front of the project's own launcher, but after any "cd somewhere &&" in it. CTest's
// only records what a command prints, and goes first so that it does not hide the compiler.
static const char *with_launcher(const char *own, const char *ours) {
    if (strstr(own, " --launch ") && (text_ends(own, " --") || text_ends(own, " -- ")))
        return text_format("%s %s", own, ours);
    const char *command = own;
    for (const char *at = own; (at = strstr(at, "&& ")); at++)
        command = at + strlen("&& ");
    return text_format("%.*s%s%s%s", (int)(command - own), own, ours, *command ? " " : "", command);
}

// Where cmake-instrumentation(7) says that a query can be.
static bool is_instrumented(const Project *project) {
    const char *own = getenv("CMAKE_CONFIG_DIR"), *all = getenv("XDG_CONFIG_HOME"),
               *home = getenv("HOME");
    const char *folders[] = {path_join(project->build_dir, ".cmake"),
                             own   ? own
                             : all ? path_join(all, "cmake")
                                   : path_join(home ? home : "", ".config/cmake")};
    bool has_query = getenv("CTEST_USE_INSTRUMENTATION") != nullptr;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        glob_t found = {};
        const char *pattern = text_format("%s/instrumentation*/v1/query/{,generated/}*.json",
                                          quote_for_glob(folders[i]));
        has_query |= glob(pattern, GLOB_BRACE, nullptr, &found) == 0;
        globfree(&found);
    }
    return has_query;
}

// Instrumentation replaces the project's rule launchers once the configure is over, and a target's
// own would hide it. So ours goes where a compiler cache would, and finds its files in the command.
static void add_language_launchers(Bytes *script, const Project *project, const Plan *plan) {
    for (size_t i = 0; i < plan->targets.count; i++)
        bytes_format(script, "_forge_parallel_launch_languages(%s %s)\n",
                     plan->targets.items[i].name, quote_for_cmake(project_fact(project, "helper")));
}

// RULE_LAUNCH_COMPILE is the outermost launcher, and one property covers every language.
static void assign_launchers(json_t *assignments, const Project *project, const Plan *plan) {
    const char *helper = project_fact(project, "helper");
    if (strpbrk(text_format("%s%s", helper, project->build_dir), "$`\"\\"))
        fail(EXIT_USAGE,
             "the paths of the build folder and of the helper may not contain $, `, \" or \\");
    // CMake would take a name between < and > for one of its placeholders.
    const char *folder = bytes_replace(bytes_view(project->build_dir), "<", "<\"\"").data;
    const char *compile = text_format("\"%s\" launch \"%s\" <SOURCE> <OBJECT>", helper, folder);
    const char *link = text_format("\"%s\" launch-link \"%s\" <TARGET>", helper, folder);
    for (const Target *target = plan->targets.items;
         target < plan->targets.items + plan->targets.count; target++) {
        assign(assignments, "RULE_LAUNCH_COMPILE", with_launcher(target->compile_launcher, compile),
               target);
        assign(assignments, "RULE_LAUNCH_LINK", with_launcher(target->link_launcher, link), target);
    }
}

static void write_source_property(Bytes *script, const Target *target, const Source *source,
                                  const char *rest) {
    bytes_format(script, "set_property(SOURCE %s TARGET_DIRECTORY %s %s)\n",
                 quote_for_cmake(source->path), target->name, rest);
}

static void plan_target(Bytes *script, json_t *assignments, const Plan *plan,
                        const Target *target) {
    const char *pool = plan_target_pool(plan, target);
    assign(assignments, "JOB_POOL_COMPILE", pool, target);
    if (!*target->exports_commands)
        assign(assignments, "EXPORT_COMPILE_COMMANDS", "ON", target);
    if (!*target->link_pool)
        assign(assignments, "JOB_POOL_LINK", LINK_POOL_NAME, target);
    for (const Source *source = target->sources; source < target->sources + target->source_count;
         source++) {
        if (plan_source_pool(target, source, pool) != pool)
            bytes_format(script, "_forge_parallel_pool_source(%s %s %s)\n", target->name,
                         quote_for_cmake(source->path), HEAVY_POOL_NAME);
        if (source->threads)
            write_source_property(script, target, source,
                                  text_format("APPEND PROPERTY COMPILE_OPTIONS "
                                              "$<$<COMPILE_LANGUAGE:CUDA>:--threads=%ld>",
                                              source->threads));
    }
}

// CMake's patterns have no backslash escapes.
static const char *as_cmake_pattern(const char *path) {
    Bytes pattern = {};
    for (; *path; path++)
        bytes_format(&pattern, strchr("[]*?", *path) ? "[%c]" : "%c", *path);
    return bytes_text(pattern);
}

// A build configures again once the forge.json in use changes, or a nearer one appears.
static void watch_settings(Bytes *script, const Project *project, const Settings *settings) {
    if (settings->file)
        bytes_format(script, "set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS %s)\n",
                     quote_for_cmake(settings->file));
    for (const char *folder = project->source_dir;; folder = path_parent(folder)) {
        const char *file = path_absolute("forge.json", folder);
        if (text_equal(file, settings->file))
            return;
        bytes_format(script, "file(GLOB unused CONFIGURE_DEPENDS %s)\n",
                     quote_for_cmake(as_cmake_pattern(file)));
        if (strlen(folder) <= 1)
            return;
    }
}

Bytes generate_cmake(const Project *project, const Settings *settings, const Plan *plan) {
    Bytes script = {};
    bool is_dynamic = settings->mode == MODE_DYNAMIC;
    bytes_format(&script, "# Written by forge-parallel at every configure.\n");
    bytes_format(&script, "message(STATUS \"ForgeParallel: %s mode, %ld threads\")\n",
                 is_dynamic ? "dynamic" : "static", plan->threads);
    if (!is_dynamic && !strstr(project_fact(project, "generator"), "Ninja"))
        note("warning: only Ninja has job pools, so in static mode nothing but -j limits this "
             "build");
    watch_settings(&script, project, settings);
    const char *name;
    json_t *depths = plan_pool_depths(plan->pools), *depth, *assignments = json_object();
    json_object_foreach(depths, name, depth) {
        bytes_format(&script, "set_property(GLOBAL APPEND PROPERTY JOB_POOLS %s=%s)\n", name,
                     json_line(depth).data);
    }
    for (size_t i = 0; i < plan->targets.count; i++)
        plan_target(&script, assignments, plan, &plan->targets.items[i]);
    if (is_dynamic && is_instrumented(project))
        add_language_launchers(&script, project, plan);
    else if (is_dynamic)
        assign_launchers(assignments, project, plan);
    write_assignments(&script, assignments);
    return script;
}

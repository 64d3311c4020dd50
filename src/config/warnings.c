#include "config/warnings.h"

#include "base/file.h"
#include "base/spelling.h"
#include "base/units.h"
#include "host/lifeline.h"
#include "host/lock.h"
#include "host/resources.h"

#include <strings.h>
#include <unistd.h>

static const char PREFIX[] = "FORGE_";

// Beside those of the settings table, and without the prefix.
static const char FOR_BOTH[] = "DEBUG_LOG DEBUG_OPTION", FOR_ENVIRONMENT[] = "STATE_DIR",
                  FOR_CMAKE[] = "PARALLEL PARALLEL_EXECUTABLE";
// What our processes tell each other, and what tests set.
static const char INTERNAL[] =
    "AHEAD BEHIND_CCACHE BUILD_ID HOST_ROOT INTERCEPTED INTERCEPTOR INTERCEPT_LIBRARY PROJECT JOB "
    "SLOT_HELD SUPERVISOR TRACE_LOG WINDOW";

static Words known_names(const char *others) {
    Words names = {};
    for (const Setting *row = SETTING_TABLE.rows; row < SETTING_TABLE.rows + SETTING_TABLE.count;
         row++)
        if (row->variable)
            words_add(&names, row->variable + strlen(PREFIX));
    words_add_all(&names, words_split(text_format("%s %s", FOR_BOTH, others), " ").items);
    return names;
}

// The name in "name=value" if it has our prefix, in any case, and a value. Else null.
static const char *our_name(const char *assignment) {
    size_t length = strcspn(assignment, "=");
    return strncasecmp(assignment, PREFIX, strlen(PREFIX)) == 0 && assignment[length] &&
                   assignment[length + 1]
               ? text_copy(assignment, length)
               : nullptr;
}

static bool is_among(const char *name, Words names) {
    return text_starts(name, PREFIX) && words_have(names, name + strlen(PREFIX));
}

static Spelling nearest(const char *name, Words names) {
    const char *rest = name + strlen(PREFIX);
    return strcasestr(rest, "JOBS") ? (Spelling){"THREADS", false} : spelling_nearest(rest, names);
}

// A line for each variable of the environment that has no effect.
static Words unknown_variables() {
    Words lines = {}, names = known_names(FOR_ENVIRONMENT), internal = words_split(INTERNAL, " ");
    for (char **variable = environ; *variable; variable++) {
        const char *name = our_name(*variable);
        if (!name || is_among(name, names) || is_among(name, internal))
            continue;
        words_add(&lines,
                  is_among(name, words_split(FOR_CMAKE, " "))
                      ? text_format("%s has no effect in the environment; give CMake -D%s=...",
                                    name, name)
                      : text_format("unknown environment variable %s; did you mean %s%s?", name,
                                    PREFIX, nearest(name, names).name));
    }
    return lines;
}

// A project may have variables of its own with our prefix, and the probe sets dozens.
static void warn_of_cmake_variables(const Project *project) {
    Words names = known_names(FOR_CMAKE);
    for (size_t i = 0; i < project->facts.count; i++) {
        const char *name = our_name(project->facts.items[i]);
        if (!name || is_among(name, names))
            continue;
        if (is_among(name, words_split(FOR_ENVIRONMENT, " ")))
            note("warning: %s has no effect as a CMake variable; set it in the environment", name);
        else if (nearest(name, names).is_close)
            note("warning: unknown CMake variable %s; did you mean %s%s?", name, PREFIX,
                 nearest(name, names).name);
    }
}

void warn_of_threads(long threads, const char *origin) {
    long cpus = threads > 1 ? host_cpus().count : 1;
    if (threads > cpus)
        note("warning: %s asks for %ld threads, but there %s only %ld CPU%s to use here", origin,
             threads, cpus == 1 ? "is" : "are", cpus, cpus == 1 ? "" : "s");
}

static void warn_of_budgets(const Settings *settings) {
    warn_of_threads(settings->threads, settings_origin(settings, "parallel.threads"));
    uint64_t free_bytes = settings->memory ? host_free_memory().bytes : 0;
    if (settings->memory > free_bytes)
        note("warning: %s allows %s of memory, but only %s is free here; the build may run out",
             settings_origin(settings, "parallel.memory"), format_size(settings->memory),
             format_size(free_bytes));
}

static void print_warnings(Words lines) {
    for (size_t i = 0; i < lines.count; i++)
        note("warning: %s", lines.items[i]);
}

void settings_warn(const Settings *settings, const Project *project) {
    print_warnings(unknown_variables());
    warn_of_cmake_variables(project);
    warn_of_budgets(settings);
}

void warn_once_in_build(const Project *project) {
    Words lines = unknown_variables();
    Lifeline lifeline = lines.count ? lifeline_of_this_process() : (Lifeline){};
    if (!lifeline.tool.pid || lifeline.supervisor.pid) // which has warned already
        return;
    const char *path = project_file(project, "warned"), *build = process_label(lifeline.tool);
    int lock = lock_take(project_file(project, "warned.lock"), LOCK_BRIEFLY);
    if (lock < 0)
        return;
    if (!text_equal(file_text(path), build) && file_write(path, bytes_view(build)))
        print_warnings(lines);
    lock_drop(lock);
}

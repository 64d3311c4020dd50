#include "compdb/database.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "compdb/clang.h"
#include "config/load.h"
#include "config/rules.h"
#include "nvcc/call.h"
#include "policy/threads.h"
#include "pools/plan.h"
#include "tune/trials.h"

#include <stdlib.h>

static const size_t DATABASE_LIMIT = 2 * GIB;

typedef struct {
    const Project *project;
    const char *input;
    Translator translator;
    Settings settings;
    long threads;
    json_t *pools; // by source path
} Conversion;

static Words words_of(const Conversion *conversion, const json_t *entry, size_t index) {
    const json_t *arguments = json_object_get(entry, "arguments");
    Words words = words_split_quoted(arguments ? "" : json_text_at(entry, "command"));
    for (size_t i = 0; json_is_string(json_array_get(arguments, i)); i++)
        words_add(&words, json_string_value(json_array_get(arguments, i)));
    if (!words.count || words.count < json_array_size(arguments) || !*json_text_at(entry, "file") ||
        !*json_text_at(entry, "directory"))
        fail(EXIT_FAILURE,
             "%s: entry %zu needs \"directory\", \"file\", and \"command\" or \"arguments\"",
             conversion->input, index);
    return words;
}

static void set_arguments(json_t *entry, Words words) {
    json_t *arguments = json_array();
    for (size_t i = 0; i < words.count; i++)
        json_array_append_new(arguments, json_text(words.items[i]));
    json_object_del(entry, "command");
    json_object_set_new(entry, "arguments", arguments);
}

// In static mode, the command has its flag already.
static Words with_threads(const Conversion *conversion, Words words, const NvccOptions *options,
                          const char *file) {
    bool is_in_file = false;
    for (size_t i = 0; i < options->count; i++)
        is_in_file |= options->items[i].depth && option_has_role(&options->items[i], FLAG_THREADS);
    NvccOptions rest = nvcc_call_without(options, 1U << FLAG_THREADS);
    if (conversion->settings.mode == MODE_STATIC || is_in_file)
        return words;
    const Rule *rule =
        rule_for(&conversion->settings.rules, project_source_name(conversion->project, file));
    long threads = threads_for_file(rule, nvcc_call_width(options), conversion->threads);
    Words command =
        WORDS(words.items[0], threads ? text_format("--threads=%ld", threads) : nullptr);
    words_add_all(&command, nvcc_call_write(&rest, nullptr).items);
    return command;
}

static json_t *convert_entry(Conversion *conversion, json_t *original, size_t index,
                             DatabaseStyle style) {
    Words words = words_of(conversion, original, index);
    json_t *entry = json_copy(original);
    const char *folder = json_text_at(entry, "directory"), *file = json_text_at(entry, "file");
    if (style == FOR_NVCC) {
        json_object_set(entry, "pool", json_object_get(conversion->pools, file));
        for (size_t i = 0; i + 1 < words.count; i++)
            if (text_equal(words.items[i], "-o")) // Ninja would make it only when it builds
                folder_make(path_parent(path_absolute(words.items[i + 1], folder)));
    }
    if (!text_equal(words.items[0], project_fact(conversion->project, "nvcc")) &&
        !text_equal(path_name(words.items[0]), "nvcc"))
        return entry;
    NvccOptions options = {};
    // An editor does not read NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS, as nvcc will.
    if (style == FOR_CLANG)
        options = nvcc_call_options(words.items + 1, folder);
    else
        nvcc_parse(&options, words.items + 1, FROM_COMMAND, folder);
    if (options.unreadable_file)
        fail(EXIT_FAILURE, "%s: cannot read the options file %s of %s", conversion->input,
             options.unreadable_file, file);
    set_arguments(entry, style == FOR_NVCC ? with_threads(conversion, words, &options, file)
                                           : clang_command(conversion->translator, words.items[0],
                                                           &options, file, folder));
    return entry;
}

static void learn_plan(Conversion *conversion) {
    conversion->settings = settings_load(conversion->project, LOAD_WITH_WARNINGS);
    Plan plan = plan_make(conversion->project, &conversion->settings);
    conversion->threads = plan.threads;
    for (const Target *target = plan.targets.items;
         target < plan.targets.items + plan.targets.count; target++) {
        const char *own = plan_target_pool(&plan, target);
        for (const Source *source = target->sources;
             source < target->sources + target->source_count; source++)
            json_object_set_new(conversion->pools, path_absolute(source->path, nullptr),
                                json_text(plan_source_pool(target, source, own)));
    }
}

// The tuner compiles these itself, so CMake has no entry for them. Each is shown as its first
// candidate.
static void add_tuning_sources(json_t *entries, const Project *project) {
    Words names = tuning_names(project);
    for (size_t i = 0; i < names.count; i++) {
        Tuning tuning = tuning_read(project, names.items[i], TUNE_FULL);
        Words words = trial_compiler(project, &tuning, 0);
        words_add_all(&words, WORDS("-c", (char *)tuning.source).items);
        json_t *entry = json_pack("{so so}", "directory", json_text(project->build_dir), "file",
                                  json_text(tuning.source));
        set_arguments(entry, words);
        json_array_append_new(entries, entry);
    }
}

const char *database_convert(const Project *project, DatabaseStyle style) {
    Conversion conversion = {.project = project,
                             .input = path_join(project->build_dir, "compile_commands.json"),
                             .translator = translator_start(project),
                             .pools = json_object()};
    json_t *entries = json_read_or_fail(conversion.input, DATABASE_LIMIT, EXIT_FAILURE);
    if (!json_is_array(entries))
        fail(EXIT_FAILURE, "%s: the top level must be a list", conversion.input);
    if (style == FOR_NVCC)
        learn_plan(&conversion);
    else
        add_tuning_sources(entries, project);
    // Outside the arena, which is emptied after each entry.
    Bytes text = {};
    FILE *output = open_memstream(&text.data, &text.size);
    if (!output)
        fail_errno("create", "an output buffer");
    fputs("[", output);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        ArenaMark mark = arena_mark();
        size_t answers = json_object_size(conversion.translator.answers);
        fputs(i ? ",\n" : "\n", output);
        fputs(json_line(convert_entry(&conversion, json_array_get(entries, i), i, style)).data,
              output);
        if (json_object_size(conversion.translator.answers) == answers)
            arena_release(mark);
    }
    fputs("\n]\n", output);
    const char *path =
        project_file(project, style == FOR_NVCC ? "nvcc_commands.json" : "compile_commands.json");
    if (fclose(output) != 0 || !file_write(path, text))
        fail_errno("write", path);
    free(text.data);
    return path;
}

#include "tune/tuning.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "config/settings.h"

#include <ctype.h>
#include <stdlib.h>

static const double LARGEST_SIZE = 0x1p52;

[[noreturn]] static void reject(const Tuning *tuning, const char *fault, const char *text) {
    fail(EXIT_USAGE, "forge_parallel_tune(NAME %s): %s, not \"%.200s\"", tuning->name, fault, text);
}

// A size rounds up to the next power of its level's base.
static uint64_t size_upper_bound(uint64_t size, long level) {
    static const double BASES[] = {
        [TUNE_MINIMAL] = 2.5, [TUNE_BALANCED] = 2, [TUNE_EXTENSIVE] = 1.5};
    if (level == TUNE_FULL)
        return size;
    double power = 1;
    while (power < (double)size)
        power *= BASES[level];
    return (uint64_t)power;
}

size_t candidate_choice(const Tuning *tuning, size_t candidate, size_t parameter) {
    for (size_t later = parameter + 1; later < tuning->parameter_count; later++)
        candidate /= tuning->parameters[later].values.count;
    return candidate % tuning->parameters[parameter].values.count;
}

Words candidate_settings(const Tuning *tuning, size_t candidate) {
    Words settings = {};
    for (size_t i = 0; i < tuning->parameter_count; i++)
        words_add(&settings,
                  text_format(
                      "%s=%s", tuning->parameters[i].name,
                      tuning->parameters[i].values.items[candidate_choice(tuning, candidate, i)]));
    return settings;
}

// Names and values are written into a header and a command, so only plain tokens are allowed.
static bool is_plain(const char *text, const char *also) {
    while (isalnum((unsigned char)*text) || (*text && strchr(also, *text)))
        text++;
    return !*text;
}

static void read_parameters(Tuning *tuning, Words entries) {
    Words names = {};
    tuning->candidate_count = 1;
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i], *equals = strchr(entry, '=');
        Parameter parameter = {text_copy(entry, strcspn(entry, "=")),
                               words_split(equals ? equals + 1 : "", ", ")};
        if (!*parameter.name || isdigit((unsigned char)*entry) || !is_plain(parameter.name, "_") ||
            !parameter.values.count || !is_plain(words_join(parameter.values, ""), "_.:+-") ||
            words_have(names, parameter.name))
            reject(tuning, "each parameter must be a new MACRO=value,value... of names and numbers",
                   entry);
        words_add(&names, parameter.name);
        tuning->candidate_count *= parameter.values.count;
        if (i == MOST_PARAMETERS || tuning->candidate_count > MOST_CANDIDATES)
            fail(EXIT_USAGE,
                 "forge_parallel_tune(NAME %s): the limits are %d parameters and %d candidates",
                 tuning->name, MOST_PARAMETERS, MOST_CANDIDATES);
        tuning->parameters[tuning->parameter_count++] = parameter;
    }
}

static int by_size(const void *left, const void *right) {
    const SizeClass *a = left, *b = right;
    return (a->size > b->size) - (a->size < b->size);
}

static void read_sizes(Tuning *tuning, Words entries, long level) {
    SizeClass given[MOST_SIZES];
    for (size_t i = 0; i < entries.count; i++) {
        double size;
        if (i == MOST_SIZES || !parse_number(entries.items[i], &size) || size < 1 ||
            size > LARGEST_SIZE || size != (double)(uint64_t)size)
            reject(tuning,
                   text_format("SIZES must be at most %d positive whole numbers", MOST_SIZES),
                   entries.items[i]);
        given[i] = (SizeClass){(uint64_t)size, size_upper_bound((uint64_t)size, level)};
    }
    qsort(given, entries.count, sizeof *given, by_size);
    for (size_t i = 0; i < entries.count; i++)
        if (i + 1 == entries.count || given[i].upper_bound != given[i + 1].upper_bound)
            tuning->sizes[tuning->size_count++] = given[i];
}

static double read_number(const Tuning *tuning, Words facts, const char *name, double otherwise,
                          double most) {
    const char *text = fact_in(facts, name);
    double number = otherwise;
    if (text && (!parse_number(text, &number) || number <= 0 || number > most))
        reject(
            tuning,
            text_format("%s must be a number above 0%s", name, most == 1 ? " and at most 1" : ""),
            text);
    return number;
}

// A candidate is always optimised and has no debug info, whatever the build type.
static void read_flags(Tuning *tuning, Words facts, const char *language_flags) {
    Words flags = words_split_quoted(language_flags ? language_flags : "");
    for (size_t i = 0; i < facts.count; i++) {
        const char *value = strchr(facts.items[i], '=');
        if (!value || !*++value)
            continue;
        if (text_starts(facts.items[i], "INCLUDE_DIRECTORIES="))
            words_add(&tuning->include_flags, text_format("-I%s", value));
        else if (text_starts(facts.items[i], "COMPILE_DEFINITIONS="))
            words_add(&flags, text_format("-D%s", value));
        else if (text_starts(facts.items[i], "COMPILE_OPTIONS="))
            words_add_all(&flags, text_starts(value, "SHELL:")
                                      ? words_split_quoted(value + strlen("SHELL:")).items
                                      : WORDS((char *)value).items);
        else
            words_add(
                &flags,
                text_format("-std=%s%s", text_equal(tuning->language, "C") ? "gnu" : "c++", value));
    }
    for (size_t i = 0; i < flags.count; i++)
        if (!TEXT_IS_ANY(flags.items[i], "-g", "-G", "-lineinfo", "--device-debug",
                         "--generate-line-info") &&
            !text_starts(flags.items[i], "-O"))
            words_add(&tuning->flags, flags.items[i]);
    words_add(&tuning->flags, "-O3");
}

Tuning tuning_read(const Project *project, const char *name, long level) {
    const char *folder = project_file(project, path_join("tune", name));
    Words facts = facts_read(path_join(folder, "tuning.txt"));
    Tuning tuning = {.name = name,
                     .folder = folder,
                     .source = fact_in(facts, "SOURCE"),
                     .language = fact_in(facts, "language"),
                     .results = fact_in(facts, "RESULTS"),
                     .type = fact_in(facts, "TYPE")};
    if (!tuning.source || !fact_in(facts, "PARAMETERS") || !fact_in(facts, "SIZES"))
        fail(EXIT_USAGE, "%s has no forge_parallel_tune call with NAME %s, parameters and sizes",
             project->build_dir, name);
    tuning.is_for_gpu = text_equal(tuning.language, "CUDA");
    read_parameters(&tuning, words_split(fact_in(facts, "PARAMETERS"), ";"));
    read_sizes(&tuning, words_split(fact_in(facts, "SIZES"), ";"), level);
    tuning.ops_per_item = read_number(&tuning, facts, "OPS_PER_ITEM", 0, LARGEST_SIZE);
    tuning.bytes_per_item = read_number(&tuning, facts, "BYTES_PER_ITEM", 0, LARGEST_SIZE);
    tuning.compute_threshold = read_number(&tuning, facts, "COMPUTE_THRESHOLD", 1, 1);
    tuning.memory_threshold = read_number(&tuning, facts, "MEMORY_THRESHOLD", 1, 1);
    read_flags(&tuning, facts_read(path_join(folder, "target.txt")), fact_in(facts, "flags"));
    return tuning;
}

Words tuning_names(const Project *project) {
    const char *names = project_fact(project, "tunings");
    return words_split(names ? names : "", ";");
}

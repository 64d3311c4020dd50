#include "flags/code_settings.h"

#include "base/file.h"
#include "base/quote.h"
#include "config/rules.h"
#include "config/value.h"
#include "host/child.h"
#include "policy/debug_info.h"

#include <stdlib.h>

static const char FOR_NVCC[] = "$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>";

// A header for each setting, so that a change rebuilds only the files that use it.
static void write_header(const Project *project, const char *name, const char *macro, long value) {
    file_update(project_file(project, text_format("include/forge/%s.h", name)),
                bytes_view(text_format(
                    "/* Written by forge-parallel, from compilation.%s. */\n#define %s (%ld)\n",
                    name, macro, value)));
}

// Left to itself, a compiler rounds each operation where the host computes in f16, and keeps f32
// elsewhere. That is the default, so it takes no flag.
static void add_f16_flags(Words *options, const Project *project, const Settings *settings) {
    static char *const LANGUAGES[][2] = {{"C", "c"}, {"CXX", "c++"}, {"CUDA", "c++"}};
    const char *flag = settings->f16_evaluation == F16_PER_OPERATION ? "-fexcess-precision=16"
                                                                     : "-fexcess-precision=fast";
    for (size_t i = 0; i < COUNT_OF(LANGUAGES) && settings->f16_evaluation != UNSET; i++) {
        char *compiler = (char *)project_fact(project, LANGUAGES[i][0]);
        if (!compiler)
            continue;
        bool is_nvcc = text_equal(compiler, project_fact(project, "nvcc"));
        char *option = text_format("%s%s", is_nvcc ? "-Xcompiler=" : "", flag);
        Words trial = project_compiler(project, compiler, is_nvcc);
        words_add_all(&trial, WORDS(option, "-x", LANGUAGES[i][1], "-c", "/dev/null", "-o",
                                    project_file(project, "trial.o"))
                                  .items);
        Outcome outcome = child_run((Command){.words = trial});
        if (outcome.status || bytes_contain(outcome.err, "excess-precision"))
            note("warning: %s does not take %s, so compilation.f16_evaluation is not honoured for "
                 "%s",
                 compiler, flag, LANGUAGES[i][0]);
        else
            words_add(options,
                      text_format("$<$<COMPILE_LANGUAGE:%s>:%s>", LANGUAGES[i][0], option));
    }
}

// The flag for each configuration, or "" if there is none in any.
static const char *debug_option(long request, long limit) {
    DebugInfo floor = limit == UNSET ? DEBUG_NONE : DEBUG_LINE_TABLES;
    const char *debugging = debug_info_flag(debug_info_level(floor, request, limit));
    const char *otherwise = debug_info_flag(debug_info_level(DEBUG_NONE, request, limit));
    return *debugging ? text_format("$<%s:$<IF:$<CONFIG:Debug,RelWithDebInfo>,%s,%s>>", FOR_NVCC,
                                    debugging, otherwise)
                      : "";
}

static long requested_by(const Target *target) {
    const Setting *row = setting_find(RULE_TABLE, "debug_info");
    Rule rule = {.debug_info = UNSET};
    if (*target->debug_info && !value_from_text(row, &rule, target->debug_info, nullptr))
        fail(EXIT_USAGE, "the property FORGE_DEBUG_INFO of %s must be %s, not \"%s\"", target->name,
             value_allowed(row), target->debug_info);
    return rule.debug_info;
}

static void add_debug_flags(Bytes *script, const Project *project, const Settings *settings,
                            const Target *target) {
    long request = requested_by(target), limit = settings->debug_info;
    const char *option = debug_option(request, limit);
    bool adds_flags = request > DEBUG_NONE;
    for (const Source *source = target->sources; source < target->sources + target->source_count;
         source++) {
        const Rule *rule = rule_for(&settings->rules, source->name);
        const char *own =
            rule && rule->debug_info > request ? debug_option(rule->debug_info, limit) : option;
        if (!text_equal(own, option)) {
            bytes_format(
                script,
                "set_property(SOURCE %s TARGET_DIRECTORY %s APPEND PROPERTY COMPILE_OPTIONS %s)\n",
                quote_for_cmake(source->path), target->name, quote_for_cmake(own));
            adds_flags = true;
        }
    }
    if (!adds_flags && limit == UNSET)
        return;
    const char *level = json_string_value(
        value_to_json(setting_find(SETTING_TABLE, "compilation.debug_info"), settings));
    bytes_format(script, "_forge_parallel_limit_debug(%s %s)\n", target->name,
                 level ? level : "full");
    bool needs_mark = level && !strstr(project_fact(project, "generator"), "Ninja");
    const char *options[] = {
        option, needs_mark ? text_format("$<%s:%s%s>", FOR_NVCC, DEBUG_LIMIT_MARK, level) : ""};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (*options[i])
            bytes_format(script, "set_property(TARGET %s APPEND PROPERTY COMPILE_OPTIONS %s)\n",
                         target->name, quote_for_cmake(options[i]));
}

Bytes apply_code_settings(const Project *project, const Settings *settings, Targets targets) {
    Bytes script = bytes_view(""), names = {};
    write_header(project, "check_mode", "FORGE_CHECK_MODE", settings->check_mode);
    write_header(project, "f16_evaluation", "FORGE_F16_EVALUATION", settings->f16_evaluation);
    for (const Target *target = targets.items; target < targets.items + targets.count; target++) {
        bytes_format(&names, " %s", target->name);
        if (project_fact(project, "nvcc"))
            add_debug_flags(&script, project, settings, target);
    }
    Words options = {};
    add_f16_flags(&options, project, settings);
    if (settings->default_stream != UNSET)
        words_add(&options,
                  text_format("$<%s:--default-stream=%s>", FOR_NVCC,
                              settings->default_stream == STREAM_LEGACY ? "legacy" : "per-thread"));
    for (size_t i = 0; i < options.count; i++)
        bytes_format(&script, "set_property(TARGET%s APPEND PROPERTY COMPILE_OPTIONS %s)\n",
                     bytes_text(names), quote_for_cmake(options.items[i]));
    // A project that does not know of us cannot use our headers, and keeps its commands unchanged.
    if (!project_fact(project, "is_unmodified") || settings->check_mode != CHECK_AUTO ||
        settings->f16_evaluation != UNSET)
        bytes_format(&script, "_forge_parallel_share_headers(%s)\n", bytes_text(names));
    return script;
}

#include "config/settings.h"

#include <stddef.h>

#define IN_SETTINGS(field) offsetof(Settings, field)

#define IN_LOGGER(field, member) (IN_SETTINGS(field) + offsetof(Logger, member))

// clang-format off
#define LOGGER_ROWS(section, field, levels, subject) \
    {section ".logger.level", KIND_CHOICE, IN_LOGGER(field, level), "disabled", nullptr, levels, \
     "How much to log about " subject "."}, \
    {section ".logger.file", KIND_PATH, IN_LOGGER(field, file), nullptr, nullptr, nullptr, \
     "A file to add the lines to."}, \
    {section ".logger.stdout", KIND_SWITCH, IN_LOGGER(field, to_stdout), "false", nullptr, nullptr, \
     "Whether the lines go to stdout."}, \
    {section ".logger.stderr", KIND_SWITCH, IN_LOGGER(field, to_stderr), "false", nullptr, nullptr, \
     "Whether the lines go to stderr. They do if they go nowhere else."}
// clang-format on

static const char DEBUG_LEVELS[] = "none, line-tables, full";

static const Setting SETTING_ROWS[] = {
    {"parallel.mode", KIND_CHOICE, IN_SETTINGS(mode), "dynamic", "FORGE_MODE", "dynamic, static",
     "Whether a launcher schedules the build, or pools and flags are fixed at configure time."},
    {"parallel.threads", KIND_COUNT, IN_SETTINGS(threads), nullptr, "FORGE_THREADS", nullptr,
     "The thread budget, outright. Unset: computed from the CPUs available."},
    {"parallel.percentage", KIND_SHARE, IN_SETTINGS(percentage), "1", nullptr, nullptr,
     "The share of the available CPUs to use, from 0 to 1."},
    {"parallel.min_threads", KIND_COUNT, IN_SETTINGS(min_threads), "1", nullptr, nullptr,
     "The least thread budget, if that many CPUs are available."},
    {"parallel.max_threads", KIND_COUNT, IN_SETTINGS(max_threads), nullptr, nullptr, nullptr,
     "The thread budget, if that many CPUs are available. Replaces the percentage."},
    {"parallel.memory", KIND_SIZE, IN_SETTINGS(memory), nullptr, "FORGE_MEMORY", nullptr,
     "The memory budget. Unset: 90% of what is free, read throughout the build."},
    {"parallel.rules", KIND_RULES, IN_SETTINGS(rules), nullptr, nullptr, nullptr,
     "Settings for single files. The first rule that matches wins."},
    {"cache.enabled", KIND_SWITCH, IN_SETTINGS(cache_enabled), "true", "FORGE_CACHE", nullptr,
     "Whether unchanged code is reused."},
    {"cache.dir", KIND_PATH, IN_SETTINGS(cache_dir), nullptr, "FORGE_CACHE_DIR", nullptr,
     "The folder of the cache and the history. Unset: forge-parallel in $XDG_CACHE_HOME or "
     "~/.cache."},
    {"cache.base_dir", KIND_PATH, IN_SETTINGS(cache_base_dir), nullptr, "FORGE_CACHE_BASE_DIR",
     nullptr, "A folder below which paths count as relative, so that checkouts share results."},
    {"cache.max_size", KIND_SIZE, IN_SETTINGS(cache_max_size), "5G", "FORGE_CACHE_MAX_SIZE",
     nullptr, "The size past which the least recently used entries are removed."},
    {"cache.always", KIND_SWITCH, IN_SETTINGS(cache_always), "false", "FORGE_CACHE_ALWAYS", nullptr,
     "Whether to look for reuse even where compiling is cheaper than looking."},
    {"cache.verify", KIND_SWITCH, IN_SETTINGS(cache_verify), "false", "FORGE_CACHE_VERIFY", nullptr,
     "Whether every file with a hit is compiled again, and a difference fails the build."},
    {"compilation.debug_info", KIND_CHOICE, IN_SETTINGS(debug_info), nullptr, "FORGE_DEBUG_INFO",
     DEBUG_LEVELS,
     "The most device debug info that any file gets. Unset: no limit, and none is added."},
    {"compilation.spirv_debug_format", KIND_CHOICE, IN_SETTINGS(spirv_debug_format), "auto",
     "FORGE_SPIRV_DEBUG_FORMAT", "auto, op-line, non-semantic",
     "The form of shaders' debug info. auto: non-semantic, if the compiler has it."},
    {"compilation.split_compile", KIND_SWITCH, IN_SETTINGS(split_compile), "false",
     "FORGE_SPLIT_COMPILE", nullptr,
     "Whether cicc and ptxas split every file over idle threads, which can change the code."},
    {"compilation.check_mode", KIND_CHOICE, IN_SETTINGS(check_mode), "auto", "FORGE_CHECK_MODE",
     "auto, enforce, validate", "Which accessors of forge/bounds.h are checked."},
    {"compilation.f16_evaluation", KIND_CHOICE, IN_SETTINGS(f16_evaluation), nullptr,
     "FORGE_F16_EVALUATION", "per-operation, chain, accumulators",
     "When host code rounds to f16. Unset: per-operation on a host that computes in f16, else "
     "chain."},
    {"compilation.dump_dir", KIND_PATH, IN_SETTINGS(dump_dir), nullptr, "FORGE_DUMP_DIR", nullptr,
     "A folder for the output and command of every stage."},
    {"compilation.time_passes", KIND_SWITCH, IN_SETTINGS(time_passes), "false", "FORGE_TIME_PASSES",
     nullptr, "Whether each stage's time goes to the profiling logger, whatever its level."},
    {"compilation.source_cache", KIND_PATH, IN_SETTINGS(source_cache), nullptr,
     "FORGE_SOURCE_CACHE", nullptr,
     "A folder for the sources of files compiled with full debug info."},
    LOGGER_ROWS("compilation", compilation_log, "disabled, basic, full", "commands and the cache"),
    LOGGER_ROWS("profiling", profiling_log, "disabled, basic, medium, full", "time and memory"),
    {"streaming.default_stream", KIND_CHOICE, IN_SETTINGS(default_stream), nullptr, nullptr,
     "legacy, per-thread", "The default stream of CUDA files. Unset: nvcc's own."},
    {"probe.profile", KIND_PATH, IN_SETTINGS(probe_profile), nullptr, "FORGE_DEVICE_PROFILE",
     nullptr, "A saved device profile to use. Unset: measure here."},
    {"probe.timeout", KIND_SECONDS, IN_SETTINGS(probe_timeout), "30", nullptr, nullptr,
     "Seconds after which the probe, or one tuning candidate, is taken to hang."},
    {"autotune.level", KIND_LEVEL, IN_SETTINGS(autotune_level), "balanced", "FORGE_AUTOTUNE_LEVEL",
     "minimal, balanced, extensive, full", "How close two sizes must be to share a tuning result."},
    LOGGER_ROWS("autotune", autotune_log, "disabled, minimal, full", "tuning"),
    {nullptr, KIND_TEXT, IN_SETTINGS(stage_launcher), nullptr, "FORGE_STAGE_LAUNCHER", nullptr,
     "A command put in front of cicc and ptxas."},
    {nullptr, KIND_CHOICE, IN_SETTINGS(remote), "off", "FORGE_REMOTE", "off, slurm",
     "Whether heavy stages run as steps of the Slurm allocation that the build runs in."},
};

static const Setting RULE_ROWS[] = {
    {"match", KIND_TEXT, offsetof(Rule, match), nullptr, nullptr, nullptr,
     "A glob or a substring of the file's path."},
    {"threads", KIND_COUNT, offsetof(Rule, threads), nullptr, nullptr, nullptr,
     "The file's nvcc --threads. 0 means no flag."},
    {"memory", KIND_SIZE, offsetof(Rule, memory), nullptr, nullptr, nullptr,
     "The memory to set aside for each compiler stage of the file."},
    {"debug_info", KIND_CHOICE, offsetof(Rule, debug_info), nullptr, nullptr, DEBUG_LEVELS,
     "The device debug info that the file asks for."},
};

static_assert(COUNT_OF(SETTING_ROWS) <= MOST_SETTINGS, "every row needs an origin");

const SettingTable SETTING_TABLE = {SETTING_ROWS, COUNT_OF(SETTING_ROWS)};
const SettingTable RULE_TABLE = {RULE_ROWS, COUNT_OF(RULE_ROWS)};

const Setting *setting_find(SettingTable table, const char *key) {
    for (size_t i = 0; i < table.count; i++)
        if (text_equal(table.rows[i].key, key))
            return &table.rows[i];
    return nullptr;
}

const char *settings_origin(const Settings *settings, const char *key) {
    const char *origin = settings->origins[setting_find(SETTING_TABLE, key) - SETTING_ROWS];
    return origin ? origin : "default";
}

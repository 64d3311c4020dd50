// The effective settings, and the one table that describes them.
#pragma once

#include "base/json.h"

#include <stdint.h>

constexpr int UNSET = -1;
constexpr int MOST_THREADS = 4096;
constexpr int MOST_SETTINGS = 48;

typedef enum { MODE_DYNAMIC, MODE_STATIC } Mode;
typedef enum { DEBUG_NONE, DEBUG_LINE_TABLES, DEBUG_FULL } DebugInfo;
// The next two are numbered as in include/forge.
enum { CHECK_AUTO, CHECK_ENFORCE, CHECK_VALIDATE };
enum { F16_PER_OPERATION, F16_CHAIN, F16_ACCUMULATORS };
enum { SPIRV_AUTO, SPIRV_OP_LINE, SPIRV_NON_SEMANTIC };
enum { REMOTE_OFF, REMOTE_SLURM };
enum { STREAM_LEGACY, STREAM_PER_THREAD };
enum { TUNE_MINIMAL, TUNE_BALANCED, TUNE_EXTENSIVE, TUNE_FULL };

// Each logger has levels of its own. 0 is disabled.
enum { COMPILATION_BASIC = 1, COMPILATION_FULL };
enum { PROFILING_BASIC = 1, PROFILING_MEDIUM, PROFILING_FULL };
enum { AUTOTUNE_MINIMAL = 1, AUTOTUNE_FULL };

typedef struct {
    long level;
    const char *file;
    bool to_stdout, to_stderr;
} Logger;

typedef struct {
    const char *match;
    long threads;    // or UNSET
    uint64_t memory; // bytes, or 0
    long debug_info; // or UNSET
    const char *origin;
} Rule;

typedef struct {
    Rule *items;
    size_t count, capacity;
} Rules;

typedef struct {
    long mode;
    long threads, min_threads, max_threads;
    double percentage;
    uint64_t memory;
    Rules rules;

    bool cache_enabled, cache_always, cache_verify;
    const char *cache_dir, *cache_base_dir;
    uint64_t cache_max_size;
    const char *stage_launcher;
    long remote;

    long debug_info, spirv_debug_format, check_mode, f16_evaluation, default_stream;
    const char *dump_dir, *source_cache;
    bool time_passes, split_compile;

    const char *probe_profile;
    double probe_timeout;
    long autotune_level;
    Logger compilation_log, profiling_log, autotune_log;

    const char *file;                   // the forge.json that was read, or null
    const char *origins[MOST_SETTINGS]; // by table row; null for a default
} Settings;

typedef enum {
    KIND_CHOICE,  // long, an index into the choices
    KIND_LEVEL,   // the same, but the index may be given too
    KIND_COUNT,   // long
    KIND_SHARE,   // double, from 0 to 1
    KIND_SECONDS, // double
    KIND_SIZE,    // uint64_t
    KIND_SWITCH,  // bool
    KIND_PATH,    // char *, absolute
    KIND_TEXT,    // char *
    KIND_RULES    // Rules
} SettingKind;

typedef struct {
    const char *key; // dotted; null for a setting that no file may give
    SettingKind kind;
    size_t offset;
    const char *initial; // Null for unset
    const char *variable;
    const char *choices; // separated by ", "
    const char *summary;
} Setting;

typedef struct {
    const Setting *rows;
    size_t count;
} SettingTable;

extern const SettingTable SETTING_TABLE, RULE_TABLE;

const Setting *setting_find(SettingTable table, const char *key);
// Where the value came from, for `explain`.
const char *settings_origin(const Settings *settings, const char *key);

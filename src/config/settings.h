// The effective settings, and the one table that describes them.
#pragma once

#include "base/json.h"

#include <stdint.h>

enum { UNSET = -1, MOST_THREADS = 4096, MOST_SETTINGS = 48 };

typedef enum { MODE_DYNAMIC, MODE_STATIC } Mode;

typedef struct {
    const char *match;
    long threads;    // or UNSET
    uint64_t memory; // bytes, or 0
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

    bool cache_enabled, cache_always;
    const char *cache_dir;
    uint64_t cache_max_size;
    const char *stage_launcher;

    const char *probe_profile;
    double probe_timeout;

    const char *file;                   // the forge.json that was read, or NULL
    const char *origins[MOST_SETTINGS]; // by table row; NULL for a default
} Settings;

// The C type of the field: long (an index), long, double, double, uint64_t, bool, char *, char *, Rules.
typedef enum {
    KIND_CHOICE,
    KIND_COUNT,
    KIND_NUMBER,
    KIND_SECONDS,
    KIND_SIZE,
    KIND_SWITCH,
    KIND_PATH,
    KIND_TEXT,
    KIND_RULES
} SettingKind;

typedef struct {
    const char *key; // dotted; NULL for a setting that no file may give
    SettingKind kind;
    size_t offset;
    const char *initial; // NULL for unset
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

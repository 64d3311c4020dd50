#include "tune/results.h"

#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/units.h"
#include "host/lock.h"

#include <ctype.h>
#include <stdlib.h>

constexpr int RESULTS_FORMAT = 1;
constexpr int RESULTS_LIMIT = 16 << 20;

// Blanks are not compared, as people add and remove them, and some devices' names are padded.
static bool is_same_text(const char *left, const char *right) {
    return text_equal(words_join(words_split(left, " \t"), ""),
                      words_join(words_split(right, " \t"), ""));
}

static json_t *read_file(const char *path) {
    if (!path_exists(path))
        return json_pack("{si s[]}", "version", RESULTS_FORMAT, "results");
    json_t *file = json_read_or_fail(path, RESULTS_LIMIT, EXIT_USAGE);
    if (json_is_string(json_object_get(file, "version")))
        fail(EXIT_USAGE, "%s: \"version\" must be a number, without quotes", path);
    if (json_number_at(file, "version") != RESULTS_FORMAT ||
        !json_is_array(json_object_get(file, "results")))
        fail(EXIT_USAGE, "%s is not a file of tuning results (version %d)", path, RESULTS_FORMAT);
    static const char *const KEYS[] = {"name", "device", "source", "flags"};
    json_t *result;
    size_t index;
    json_array_foreach(json_object_get(file, "results"), index, result) {
        for (size_t i = 0; i < COUNT_OF(KEYS); i++)
            if (!json_is_string(json_object_get(result, KEYS[i])))
                fail(EXIT_USAGE, "%s: results[%zu].%s must be a text", path, index, KEYS[i]);
    }
    return file;
}

static json_t *winner(const Tuning *tuning, size_t size, size_t candidate, double seconds) {
    Words settings = candidate_settings(tuning, candidate);
    json_t *values = json_array();
    for (size_t i = 0; i < settings.count; i++)
        json_array_append_new(values, json_string(settings.items[i]));
    return json_pack("{sI sI sf so}", "size", (json_int_t)tuning->sizes[size].size, "upper_bound",
                     (json_int_t)tuning->sizes[size].upper_bound, "seconds", seconds, "values",
                     values);
}

// The file may have been edited, and its values go into a header.
static bool are_candidates(const Tuning *tuning, const json_t *winners) {
    for (size_t size = 0; size < tuning->size_count; size++) {
        const json_t *own = json_array_get(winners, size), *values = json_object_get(own, "values");
        if (json_number_at(own, "size") != (double)tuning->sizes[size].size)
            return false;
        for (size_t i = 0; i < tuning->parameter_count; i++) {
            const char *setting = json_string_value(json_array_get(values, i));
            const char *value =
                setting ? text_after(setting, text_format("%s=", tuning->parameters[i].name))
                        : nullptr;
            if (!words_have(tuning->parameters[i].values, value))
                return false;
        }
    }
    return json_array_size(winners) == tuning->size_count;
}

bool is_same_device(TunedDevice left, TunedDevice right) {
    return left.name && right.name && is_same_text(left.name, right.name) &&
           (!*left.model || !*right.model || is_same_text(left.model, right.model));
}

static bool is_for(const json_t *result, const Tuning *tuning, TunedDevice device) {
    TunedDevice own = {json_text_at(result, "device"), json_text_at(result, "model")};
    return is_same_text(json_text_at(result, "name"), tuning->name) &&
           (!device.name || is_same_device(own, device));
}

json_t *results_find(const Tuning *tuning, ResultKey key) {
    json_t *results = json_object_get(read_file(tuning->results), "results"), *result;
    size_t index;
    json_array_foreach(results, index, result) {
        if (!is_for(result, tuning, key.device) ||
            !is_same_text(json_text_at(result, "source"), key.source) ||
            !is_same_text(json_text_at(result, "flags"), key.flags))
            continue;
        if (!are_candidates(tuning, json_object_get(result, "winners")))
            fail(EXIT_USAGE,
                 "%s: the winners of results[%zu] are not candidates of %s, one for each size, in "
                 "ascending order",
                 tuning->results, index, tuning->name);
        return result;
    }
    return nullptr;
}

void results_save(const Tuning *tuning, ResultKey key, json_t *winners) {
    // Several tunings may share one file. The lock is in the build tree, to keep the source clean.
    int lock = lock_take(path_join(path_parent(tuning->folder), "results.lock"), LOCK_PATIENTLY);
    json_t *file = read_file(tuning->results), *results = json_object_get(file, "results");
    json_t *result =
        json_pack("{ss so ss ss sO}", "name", tuning->name, "device", json_text(key.device.name),
                  "source", key.source, "flags", key.flags, "winners", winners);
    if (*key.device.model)
        json_object_set_new(result, "model", json_text(key.device.model));
    size_t index = 0;
    while (index < json_array_size(results) &&
           !is_for(json_array_get(results, index), tuning, key.device))
        index++;
    json_array_remove(results, index);
    json_array_insert_new(results, index, result);
    file_update(tuning->results, json_page(file));
    lock_drop(lock);
}

json_t *winners_of(const Search *search) {
    json_t *winners = json_array();
    for (size_t size = 0; size < search->tuning->size_count; size++)
        json_array_append_new(winners, winner(search->tuning, size, search_leader(search, size),
                                              search_best_seconds(search, size)));
    return winners;
}

json_t *winners_untuned(const Tuning *tuning) {
    json_t *winners = json_array();
    for (size_t size = 0; size < tuning->size_count; size++)
        json_array_append_new(winners, winner(tuning, size, 0, 0));
    return winners;
}

static Words values_of(const Tuning *tuning, const json_t *winners, size_t size) {
    const json_t *settings = json_object_get(json_array_get(winners, size), "values");
    Words values = {};
    for (size_t i = 0; i < tuning->parameter_count; i++)
        words_add(&values, strchr(json_string_value(json_array_get(settings, i)), '=') + 1);
    return values;
}

Bytes tuned_header(const Tuning *tuning, const json_t *winners, const char *device) {
    char *prefix = text_format("%s", tuning->name);
    for (char *at = prefix; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    size_t last = tuning->size_count - 1;
    Bytes header = {};
    bytes_format(&header,
                 "/* Written by forge-parallel. */\n#pragma once\n\n#define %s_TUNED %d\n"
                 "#define %s_TUNED_ON %s\n\n/* The winner at the largest size. */\n",
                 prefix, device != nullptr, prefix, quote_for_c(device ? device : ""));
    for (size_t i = 0; i < tuning->parameter_count; i++)
        bytes_format(&header, "#define %s_%s %s\n", prefix, tuning->parameters[i].name,
                     values_of(tuning, winners, last).items[i]);
    bytes_format(&header,
                 "\n/* A statement that expands CALL with the values that won at this size. */\n"
                 "#define %s_DISPATCH(size, CALL) \\\n    do { \\\n        %s(size); \\\n",
                 prefix, last ? "unsigned long long forge_size = " : "(void)");
    for (size_t size = 0; size <= last; size++) {
        const char *test = size < last ? text_format("if (forge_size <= %juULL) ",
                                                     (uintmax_t)tuning->sizes[size].upper_bound)
                                       : "";
        bytes_format(&header, "        %s%s{ CALL(%s); } \\\n", size ? "else " : "", test,
                     words_join(values_of(tuning, winners, size), ", "));
    }
    bytes_format(&header, "    } while (0)\n");
    return header;
}

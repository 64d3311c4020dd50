#include "base/path.h"
#include "base/units.h"
#include "cache/statistics.h"
#include "cache/store_size.h"
#include "commands/command.h"
#include "config/value.h"
#include "report/table.h"
#include "report/wording.h"

#include <stdlib.h>

static void add_reasons(Table *table, const char *stage, char *result, json_t *reasons) {
    const char *reason;
    json_t *count;
    json_object_foreach(reasons, reason, count) {
        TABLE_ROW(table, text_format("%.0f", json_number_value(count)),
                  (char *)stage_purpose(stage), result, (char *)reason_in_words(reason));
    }
}

static void print_statistics(json_t *totals) {
    printf("folder      %s\n", json_text_at(totals, "folder"));
    printf("size        %s of %s, in %.0f entries\n",
           format_size((uint64_t)json_number_at(totals, "bytes")),
           format_size((uint64_t)json_number_at(totals, "max_bytes")),
           json_number_at(totals, "entries"));
    printf("hits        %.0f\n", json_number_at(totals, "hits"));
    printf("misses      %.0f\n", json_number_at(totals, "misses"));
    printf("time saved  %s of compiling\n",
           format_duration(json_number_at(totals, "seconds_saved")));
    Table table = {nullptr, WORDS(">Count", "Work", "Result", "Reason"), {}};
    const char *stage;
    json_t *results;
    json_object_foreach(json_section(totals, "stages"), stage, results) {
        add_reasons(&table, stage, "hit", json_object_get(results, "hits"));
        add_reasons(&table, stage, "miss", json_object_get(results, "misses"));
    }
    sheet_table((Sheet){stdout, false}, &table);
}

[[noreturn]] static void reject() {
    fail(EXIT_USAGE, "usage: forge-parallel cache [clear | zero | trim SIZE] [DIR]");
}

// UINT64_MAX if nothing is to be removed. Moves past the size that follows "trim".
static uint64_t size_to_keep(const char *action, char ***operands) {
    uint64_t size = text_equal(action, "clear") ? 0 : UINT64_MAX;
    if (!text_equal(action, "trim"))
        return size;
    const char *text = *(*operands)++;
    if (!text)
        reject();
    const Setting *row = setting_find(SETTING_TABLE, "cache.max_size");
    Settings given = {};
    if (!text_equal(text, "0") && !value_from_text(row, &given, text, nullptr))
        fail(EXIT_USAGE, "the size to trim to must be %s, not \"%s\"", value_allowed(row), text);
    return given.cache_max_size;
}

int command_cache(const Invocation *invocation) {
    char **operands = invocation->operands.count ? invocation->operands.items : (char *[2]){};
    const char *action = TEXT_IS_ANY(*operands, "clear", "zero", "trim") ? *operands++ : nullptr;
    uint64_t size = size_to_keep(action, &operands);
    if (*operands && operands[1])
        reject();
    if (*operands && !action && !path_exists(*operands))
        fail(EXIT_USAGE, "\"%s\" is neither clear, zero, trim nor a folder", *operands);
    Project project =
        project_choose(*operands ? *operands : invocation_option(invocation, "build"));
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    const char *folder = settings_cache_dir(&settings, &project);
    Store store = store_at(folder, settings.cache_max_size);
    if (size < UINT64_MAX)
        store_trim(store, size);
    if (TEXT_IS_ANY(action, "clear", "zero"))
        statistics_clear(folder);
    StoreUsage usage = store_usage(store);
    if (!size && usage.entries)
        fail(EXIT_FAILURE, "could not remove all of %s", store.folder);
    json_t *totals = statistics_read(folder);
    json_object_update(totals,
                       json_pack("{so sI sI sI}", "folder", json_text(folder), "entries",
                                 (json_int_t)usage.entries, "bytes", (json_int_t)usage.bytes,
                                 "max_bytes", (json_int_t)store.max_size));
    if (invocation_option(invocation, "json"))
        json_print(totals);
    else
        print_statistics(totals);
    return EXIT_SUCCESS;
}

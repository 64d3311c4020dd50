#include "base/units.h"
#include "cache/statistics.h"
#include "cache/store.h"
#include "commands/command.h"

#include <stdlib.h>

static void print_reasons(const char *stage, const char *result, json_t *reasons) {
    const char *reason;
    json_t *count;
    json_object_foreach(reasons, reason, count) {
        printf("%8.0f  %-10s %-5s %s\n", json_number_value(count), stage, result, reason);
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
    const char *stage;
    json_t *results;
    json_object_foreach(json_section(totals, "stages"), stage, results) {
        print_reasons(stage, "hit", json_object_get(results, "hits"));
        print_reasons(stage, "miss", json_object_get(results, "misses"));
    }
}

int command_cache(const Invocation *invocation) {
    bool clears = text_equal(invocation_operand(invocation), "clear");
    size_t folders = invocation->operands.count - clears;
    if (folders > 1)
        fail(EXIT_USAGE, "usage: forge-parallel cache [clear] [DIR]");
    Project project = project_choose(folders ? invocation->operands.items[clears]
                                             : invocation_option(invocation, "build"));
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    const char *folder = settings_cache_dir(&settings, &project);
    Store store = store_at(folder, settings.cache_max_size);
    if (clears) {
        store_clear(store);
        statistics_clear(folder);
    }
    StoreUsage usage = store_usage(store);
    if (clears && usage.entries)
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

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "commands/command.h"
#include "log/log.h"
#include "probe/probe.h"
#include "probe/profile.h"
#include "tune/inputs.h"
#include "tune/trials.h"

#include <stdlib.h>

static void set_bounds(Search *search, const json_t *device) {
    const Tuning *tuning = search->tuning;
    ForgeRoofline roof = device_roofline(device, tuning->type);
    roof.compute_threshold = tuning->compute_threshold;
    roof.memory_threshold = tuning->memory_threshold;
    for (size_t i = 0; i < tuning->size_count && tuning->ops_per_item + tuning->bytes_per_item > 0;
         i++) {
        double items = (double)tuning->sizes[i].size;
        search->bounds[i] = forge_roofline_seconds(roof, tuning->ops_per_item * items,
                                                   tuning->bytes_per_item * items);
    }
}

static void print_table(const Search *search, const Settings *settings, double seconds) {
    const Tuning *tuning = search->tuning;
    Bytes logged = {0};
    printf(
        "%s: %zu timed, %zu dropped and %zu not compiled, of %zu, in %s\n%14s %12s %12s  winner\n",
        tuning->name, search_count(search, CANDIDATE_TIMED),
        search_count(search, CANDIDATE_DROPPED), search_count(search, CANDIDATE_UNTRIED),
        tuning->candidate_count, format_duration(seconds), "size", "time", "bound");
    for (size_t i = 0; i < tuning->size_count; i++) {
        const char *winner = words_join(candidate_settings(tuning, search_leader(search, i)), " ");
        const char *time = format_metric(search_best_seconds(search, i), "s");
        uintmax_t size = tuning->sizes[i].size;
        printf("%14ju %12s %12s  %s\n", size, time,
               search->bounds[i] > 0 ? format_metric(search->bounds[i], "s") : "none", winner);
        bytes_format(&logged, "[autotune] %s: size %ju: %s won with %s\n", tuning->name, size,
                     winner, time);
    }
    if (settings->autotune_log.level >= AUTOTUNE_MINIMAL)
        log_write(&settings->autotune_log, logged, 0);
}

static json_t *find_winners(Trials trials, const Tuning *tuning, const json_t *device) {
    double started = clock_now();
    Search search = search_start(tuning);
    if (!trials.is_exhaustive)
        set_bounds(&search, device);
    trials_run(trials, &search);
    if (!search_count(&search, CANDIDATE_TIMED))
        fail(EXIT_FAILURE, "every candidate of %s was dropped; the first because %s", tuning->name,
             search.candidates[0].reason);
    print_table(&search, trials.settings, clock_now() - started);
    return winners_of(&search);
}

int command_tune(const Invocation *invocation) {
    Project project = project_choose(invocation_option(invocation, "build"));
    Settings settings = settings_load(&project, LOAD_QUIETLY);
    Tuning tuning = tuning_read(&project, invocation_operand(invocation), settings.autotune_level);
    device_roofline(NULL, tuning.type);
    if (invocation_option(invocation, "check"))
        return EXIT_SUCCESS;

    // A saved profile says whose results to use, but not that such a device is here.
    Settings live = settings;
    live.probe_profile = NULL;
    ProbeRequest request = {.of_cpu = !tuning.is_for_gpu};
    const json_t *device = profile_device(probe_profile(&project, &settings, request), NULL);
    Words sources = tuning_sources(&project, &tuning);
    ResultKey key = tuning_key(&project, &tuning, sources, device);
    Trials trials = {&project, &settings, 0, invocation_option(invocation, "exhaustive") != NULL};
    bool refreshes = trials.is_exhaustive || invocation_option(invocation, "refresh");
    json_t *winners = refreshes ? NULL : results_find(&tuning, key);
    if (!winners) {
        if (settings.probe_profile)
            device = profile_device(probe_profile(&project, &live, request), NULL);
        trials.architecture = (int)json_number_at(device, "architecture");
        bool can_run =
            key.device &&
            text_equal(tuning_key(&project, &tuning, sources, device).device, key.device);
        if (can_run)
            results_save(&tuning, key, winners = find_winners(trials, &tuning, device));
        else if (refreshes)
            fail(EXIT_FAILURE, "%s cannot be tuned: the device is not here. %s", tuning.name,
                 json_text_at(device, "reason"));
        else
            note("%s is untuned and uses its first candidate: %s has no result for it, and the "
                 "device is not here",
                 tuning.name, tuning.results);
    }
    file_update(
        text_format("%s/%s_tuned.h", tuning.folder, tuning.name),
        tuned_header(&tuning, winners ? winners : winners_untuned(&tuning), winners != NULL));

    const char *stamp = path_join(tuning.folder, "tuned");
    words_add(&sources, tuning.results);
    words_add(&sources, settings.file);
    words_add(&sources, settings.probe_profile);
    file_update(text_format("%s.d", stamp), tuning_depfile(stamp, sources));
    if (!file_write(stamp, (Bytes){0}))
        fail_errno("write", stamp);
    return EXIT_SUCCESS;
}

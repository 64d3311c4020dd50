#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "commands/command.h"
#include "log/log.h"
#include "policy/budget.h"
#include "probe/probe.h"
#include "probe/profile.h"
#include "sched/ledger.h"
#include "tune/inputs.h"
#include "tune/trials.h"

#include <stdlib.h>
#include <unistd.h>

// A CPU is measured only now, and with every slot, so that this build does not keep it busy.
static const json_t *with_figures(Trials trials, const json_t *device) {
    if (!device_is_cpu(device) || device_is_measured(device))
        return device;
    int ticket =
        budget_hold_slots(trials.project, trials.settings, budget_threads(trials.settings));
    json_t *profile =
        probe_profile(trials.project, trials.settings, (ProbeRequest){.of_cpu = true});
    ledger_release(ticket, 0);
    return profile_device(profile, nullptr);
}

static void set_bounds(Search *search, const json_t *device) {
    const Tuning *tuning = search->tuning;
    const char *lack =
        roofline_lack(device, tuning->type, tuning->ops_per_item > 0, tuning->bytes_per_item > 0);
    if (lack) {
        note("warning: %s has no roofline to stop at, so every candidate is tried: %s",
             tuning->name, lack);
        return;
    }
    ForgeRoofline roof = device_roofline(device, tuning->type);
    roof.compute_threshold = tuning->compute_threshold;
    roof.memory_threshold = tuning->memory_threshold;
    for (size_t i = 0; i < tuning->size_count; i++) {
        double items = (double)tuning->sizes[i].size;
        search->bounds[i] = forge_roofline_seconds(roof, tuning->ops_per_item * items,
                                                   tuning->bytes_per_item * items);
    }
}

static void print_table(const Search *search, const Settings *settings, double seconds) {
    const Tuning *tuning = search->tuning;
    Bytes logged = {};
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

// Null if the device was busy.
static json_t *find_winners(Trials trials, const Tuning *tuning, const json_t *device) {
    double started = clock_now();
    Search search = search_start(tuning);
    if (!trials.is_exhaustive && tuning->ops_per_item + tuning->bytes_per_item > 0)
        set_bounds(&search, with_figures(trials, device));
    if (!trials_run(trials, &search))
        return nullptr;
    if (!search_count(&search, CANDIDATE_TIMED))
        fail(EXIT_FAILURE, "every candidate of %s was dropped; the first because %s", tuning->name,
             search.candidates[0].reason);
    print_table(&search, trials.settings, clock_now() - started);
    return winners_of(&search);
}

static const json_t *find_device(const Project *project, const Settings *settings,
                                 const Tuning *tuning) {
    ProbeRequest request = {.of_cpu = !tuning->is_for_gpu, .needs_no_figures = true};
    return profile_device(probe_profile(project, settings, request), nullptr);
}

typedef struct {
    json_t *winners;
    const char *why_untuned; // Null if they were timed on the device being built for
    bool is_busy;
} Choice;

static Choice tune_now(Trials trials, const Tuning *tuning, ResultKey key, const json_t *wanted) {
    // A saved profile says whose results to use, but not that such a device is here.
    Settings live = *trials.settings;
    live.probe_profile = nullptr;
    const json_t *device =
        trials.settings->probe_profile ? find_device(trials.project, &live, tuning) : wanted;
    if (!is_same_device(tuned_device(device), key.device))
        return (Choice){winners_untuned(tuning),
                        key.device.name ? text_format("%s is not here", key.device.name)
                                        : json_text_at(wanted, "reason"),
                        false};
    trials.architecture = (int)json_number_at(device, "architecture");
    json_t *winners = find_winners(trials, tuning, device_is_measured(wanted) ? wanted : device);
    if (!winners)
        return (Choice){winners_untuned(tuning), "the device is busy with other work", true};
    key.device = tuned_device(device);
    results_save(tuning, key, winners);
    return (Choice){.winners = winners};
}

static Choice choose(Trials trials, const Tuning *tuning, ResultKey key, const json_t *wanted,
                     bool refreshes) {
    json_t *stored = refreshes ? nullptr : results_find(tuning, key);
    if (stored && key.device.name)
        return (Choice){.winners = json_object_get(stored, "winners")};
    if (stored) {
        note("%s is untuned, and borrows the winners of %s: %s. To build for that device, name its "
             "profile in FORGE_DEVICE_PROFILE",
             tuning->name, json_text_at(stored, "device"), json_text_at(wanted, "reason"));
        return (Choice){json_object_get(stored, "winners"), "no device is known", false};
    }
    Choice choice = tune_now(trials, tuning, key, wanted);
    if (choice.why_untuned && refreshes)
        fail(EXIT_FAILURE, "%s cannot be tuned: %s", tuning->name, choice.why_untuned);
    if (choice.why_untuned)
        note("%s is untuned and uses its first candidate: %s has no result for it, and %s%s",
             tuning->name, tuning->results, choice.why_untuned,
             choice.is_busy ? ". The next build tries again" : "");
    return choice;
}

int command_tune(const Invocation *invocation) {
    Project project = project_choose(invocation_option(invocation, "build"));
    Settings settings = settings_load(&project, LOAD_QUIETLY);
    Tuning tuning = tuning_read(&project, invocation_operand(invocation), settings.autotune_level);
    device_roofline(nullptr, tuning.type);
    if (invocation_option(invocation, "check"))
        return EXIT_SUCCESS;

    const json_t *device = find_device(&project, &settings, &tuning);
    Words sources = tuning_sources(&project, &tuning);
    ResultKey key = tuning_key(&project, &tuning, sources, device);
    Trials trials = {&project, &settings, 0,
                     invocation_option(invocation, "exhaustive") != nullptr};
    Choice choice = choose(trials, &tuning, key, device,
                           trials.is_exhaustive || invocation_option(invocation, "refresh"));
    file_update(
        text_format("%s/%s_tuned.h", tuning.folder, tuning.name),
        tuned_header(&tuning, choice.winners, choice.why_untuned ? nullptr : key.device.name));

    const char *stamp = path_join(tuning.folder, "tuned");
    words_add(&sources, tuning.results);
    words_add(&sources, settings.file);
    words_add(&sources, settings.probe_profile);
    file_update(text_format("%s.d", stamp), tuning_depfile(stamp, sources));
    if (choice.is_busy)
        unlink(stamp);
    else if (!file_write(stamp, (Bytes){}))
        fail_errno("write", stamp);
    return EXIT_SUCCESS;
}

#include "probe/probe.h"

#include "base/file.h"
#include "base/path.h"
#include "host/child.h"
#include "host/events.h"
#include "policy/budget.h"
#include "probe/backends.h"
#include "probe/profile.h"
#include "probe/remembered.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/wait.h>

// Starting the driver takes up to seconds. While nothing has changed that decides which GPUs a
// process sees, the last answer stands. False where the driver does not show itself in /proc.
static bool fingerprint_gpus(Hash *key) {
    static const char *const VARIABLES[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                            "LD_LIBRARY_PATH", "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"};
    const char *driver = file_text("/proc/driver/nvidia/version");
    *key = remembered_key();
    hash_text(key, "driver", driver);
    hash_text(key, "boot", file_text("/proc/sys/kernel/random/boot_id"));
    hash_text(key, "cgroup, which may hide devices", file_text("/proc/self/cgroup"));
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++)
        hash_text(key, VARIABLES[i], getenv(VARIABLES[i]));
    glob_t found = {};
    glob("{/dev/nvidia[0-9]*,/proc/driver/nvidia/gpus/*}", GLOB_BRACE, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        hash_text(key, "device", found.gl_pathv[i]);
    globfree(&found);
    // A MIG slice can be made again, in another size, under the same names.
    bool has_slices =
        glob("/proc/driver/nvidia/capabilities/gpu*/mig/gi*", 0, nullptr, &found) == 0;
    globfree(&found);
    return *driver && !has_slices;
}

static char *nvcc_command(const Project *project, const char *chosen) {
    const char *nvcc = chosen ? chosen : project_fact(project, "nvcc");
    return words_quote(project_compiler(project, nvcc ? nvcc : "nvcc", true));
}

static json_t *measure_apart(const Project *project, const Settings *settings,
                             ProbeRequest request) {
    Words words = WORDS(path_self(), "measure", request.of_cpu ? "--workers" : "--nvcc",
                        request.of_cpu ? text_format("%ld", budget_threads(settings))
                                       : nvcc_command(project, request.nvcc),
                        request.refresh ? "--refresh" : nullptr);
    Child child = child_start((Command){.words = words});
    if (!child_finish_within(&child, settings->probe_timeout))
        return profile_unmeasured(text_format("the probe did not finish in %g s (probe.timeout)",
                                              settings->probe_timeout));
    Outcome outcome = child.outcome;
    if (events_interruption())
        events_exit_like(outcome.status);
    if (WIFSIGNALED(outcome.status))
        return profile_unmeasured(
            text_format("the probe crashed: %s", strsignal(WTERMSIG(outcome.status))));
    if (outcome.status)
        return profile_unmeasured(words_join(
            words_split(bytes_replace(outcome.err, "forge-parallel: ", "").data, "\n"), " "));
    json_t *profile = json_loads(bytes_text(outcome.out), 0, nullptr);
    const char *fault = profile ? profile_fault(profile) : "it is not JSON";
    return fault ? profile_unmeasured(text_format("the probe's output makes no sense: %s", fault))
                 : profile;
}

bool probe_gpu_is_busy(const Settings *settings) {
    Child child = child_start((Command){.words = WORDS(path_self(), "measure")});
    return child_finish_within(&child, settings->probe_timeout) &&
           text_equal(bytes_text(child.outcome.out), "busy\n");
}

// Its devices of the kind asked for. Null if that is the CPU, which can then be measured instead.
static json_t *saved_profile(const char *path, bool of_cpu) {
    json_t *profile = profile_read(path), *kept = json_array(), *device;
    size_t index;
    json_array_foreach(json_object_get(profile, "devices"), index, device) {
        if (device_is_cpu(device) == of_cpu)
            json_array_append(kept, device);
    }
    if (!json_array_size(kept) && !of_cpu)
        fail(EXIT_USAGE,
             "%s is the profile of a CPU, and a GPU's is needed. Name another in "
             "FORGE_DEVICE_PROFILE (probe.profile), or ask for the device \"cpu\"",
             path);
    json_object_set_new(profile, "devices", kept);
    return json_array_size(kept) ? profile : nullptr;
}

json_t *probe_profile(const Project *project, const Settings *settings, ProbeRequest request) {
    json_t *saved =
        settings->probe_profile ? saved_profile(settings->probe_profile, request.of_cpu) : nullptr;
    if (saved)
        return saved;
    if (project_fact(project, "cross_compiling"))
        return profile_unmeasured(
            "cross-compiling, and FORGE_DEVICE_PROFILE names no saved profile");
    if (request.of_cpu && request.needs_no_figures)
        return profile_of(json_pack("[o]", describe_cpu(budget_threads(settings))));
    Hash key;
    bool has_fingerprint = !request.of_cpu && fingerprint_gpus(&key);
    json_t *profile = has_fingerprint && !request.refresh ? remembered_profile(key) : nullptr;
    if (profile)
        return profile;
    profile = measure_apart(project, settings, request);
    // Taken again, as starting the driver can create its device files.
    if (has_fingerprint && fingerprint_gpus(&key))
        remember_profile(key, profile);
    return profile;
}

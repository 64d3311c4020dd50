#include "probe/probe.h"
#include "base/file.h"
#include "base/quote.h"
#include "base/units.h"
#include "commands/command.h"
#include "probe/backends.h"
#include "probe/baked.h"
#include "probe/profile.h"

#include <stdlib.h>

static void print_device(const json_t *device) {
    for (const Field *field = FIELDS; field < FIELDS + FIELD_COUNT; field++) {
        const json_t *value = json_object_get(device, field->key);
        const char *text = json_is_string(value) ? json_string_value(value)
                           : !value              ? ""
                           : field->unit ? format_metric(json_number_value(value), field->unit)
                                         : json_line(value).data;
        if (*text)
            printf("%-16s %s\n", field->key, text);
    }
}

int command_probe(const Invocation *invocation) {
    Project project = invocation_project(invocation);
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    const char *choice = invocation_option(invocation, "device"),
               *nvcc = invocation_option(invocation, "nvcc");
    const char *header = invocation_option(invocation, "header"),
               *cmake = invocation_option(invocation, "cmake");
    const char *index = TEXT_IS_ANY(choice, "cpu", "gpu") ? nullptr : choice;
    if (index && (!*index || index[strspn(index, "0123456789")]))
        fail(EXIT_USAGE, "--device must be cpu, gpu or the number of a GPU, not \"%s\"", index);
    ProbeRequest request = {.of_cpu = text_equal(choice, "cpu"),
                            .refresh = invocation_option(invocation, "refresh") != nullptr,
                            .nvcc = nvcc};
    json_t *profile = probe_profile(&project, &settings, request),
           *device = profile_device(profile, nullptr);
    if (device_is_known(device))
        device = profile_device(profile, index);
    if (!device_is_measured(device) && invocation_option(invocation, "required"))
        fail(EXIT_FAILURE, "the device was not measured: %s", json_text_at(device, "reason"));
    if (!device_is_measured(device))
        note("the device was not measured: %s", json_text_at(device, "reason"));

    if (header)
        file_update(header, baked_header(profile, device));
    if (cmake) {
        Bytes script = baked_cmake(profile, device);
        if (settings.probe_profile)
            bytes_format(&script,
                         "set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS %s)\n",
                         quote_for_cmake(settings.probe_profile));
        file_update(cmake, script);
    }
    const json_t *devices = json_object_get(profile, "devices");
    if (invocation_option(invocation, "json"))
        json_print(profile);
    else
        for (size_t i = 0; i < json_array_size(devices) && !header && !cmake; i++) {
            printf("%sdevice %zu\n", i ? "\n" : "", i);
            print_device(json_array_get(devices, i));
        }
    return EXIT_SUCCESS;
}

// With nothing to measure with, it only says whether the first GPU is busy.
int command_measure(const Invocation *invocation) {
    const char *nvcc = invocation_option(invocation, "nvcc");
    bool refresh = invocation_option(invocation, "refresh") != nullptr;
    if (!nvcc && !invocation_option(invocation, "workers")) {
        puts(first_gpu_is_busy() ? "busy" : "idle");
        return EXIT_SUCCESS;
    }
    json_print(profile_of(
        nvcc ? measure_gpus(nvcc, refresh)
             : measure_cpu((long)MAX(invocation_number(invocation, "workers", 1), 1), refresh)));
    return EXIT_SUCCESS;
}

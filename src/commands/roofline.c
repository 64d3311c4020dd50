#include "base/file.h"
#include "base/units.h"
#include "commands/command.h"
#include "probe/probe.h"
#include "probe/profile.h"
#include "probe/roofline_plot.h"

#include <stdlib.h>

static double threshold(const Invocation *invocation, const char *name) {
    double value = invocation_number(invocation, name, 1);
    if (value <= 0 || value > 1)
        fail(EXIT_USAGE, "--%s must be above 0 and at most 1", name);
    return value;
}

int command_roofline(const Invocation *invocation) {
    const char *path = invocation_option(invocation, "profile"),
               *type = invocation_option(invocation, "type");
    const char *svg = invocation_option(invocation, "svg");
    double operations = invocation_number(invocation, "ops", 0),
           bytes = invocation_number(invocation, "bytes", 0);
    if (!path || (!invocation_option(invocation, "ops") && !invocation_option(invocation, "bytes")))
        fail(EXIT_USAGE, "roofline needs --profile, and --ops or --bytes");
    const json_t *device =
        profile_device(profile_read(path), invocation_option(invocation, "device"));
    ForgeRoofline roof = device_roofline(device, type);
    roof.compute_threshold = threshold(invocation, "compute-threshold");
    roof.memory_threshold = threshold(invocation, "memory-threshold");
    const char *lack = roofline_lack(device, type, operations > 0 || type || svg, bytes > 0 || svg);
    if (lack)
        fail(EXIT_FAILURE, "%s gives no roofline: %s", path, lack);

    double compute = forge_roofline_term(operations, roof.peak, roof.compute_threshold);
    double memory = forge_roofline_term(bytes, roof.bandwidth, roof.memory_threshold);
    double seconds = forge_roofline_seconds(roof, operations, bytes);
    const char *bound = compute > memory ? "compute" : memory > 0 ? "memory" : "none";
    if (svg)
        file_update(svg, roofline_plot(text_format("%s, %s", json_text_at(device, "name"),
                                                   type ? type : "f32"),
                                       roof, operations, bytes));
    if (invocation_option(invocation, "json"))
        json_print(json_pack("{sf ss sf sf sf}", "seconds", seconds, "bound", bound,
                             "compute_seconds", compute, "memory_seconds", memory,
                             "launch_overhead", roof.launch_overhead));
    else
        printf("at least %s; bound: %s (compute %s, memory %s, launch %s)\n",
               format_metric(seconds, "s"), bound, format_metric(compute, "s"),
               format_metric(memory, "s"), format_metric(roof.launch_overhead, "s"));
    return EXIT_SUCCESS;
}

#include "probe/profile.h"

#include "base/units.h"
#include "probe/measure.h"

#include <ctype.h>
#include <limits.h>

constexpr int PROFILE_LIMIT = 1 << 20;
constexpr int LONGEST_TEXT = 1024;

const Field FIELDS[] = {
    {"name", "DEVICE_NAME", FIELD_TEXT, nullptr},
    {"kind", "DEVICE_KIND", FIELD_TEXT, nullptr},
    {"measured", "DEVICE_MEASURED", FIELD_SWITCH, nullptr},
    {"reason", "DEVICE_REASON", FIELD_TEXT, nullptr},
    {"architecture", "ARCHITECTURE", FIELD_WHOLE, nullptr},
    {"sm_count", "SM_COUNT", FIELD_WHOLE, nullptr},
    {"warp_size", "WARP_SIZE", FIELD_WHOLE, nullptr},
    {"block_size", "BLOCK_SIZE", FIELD_WHOLE, nullptr},
    {"grid_size", "GRID_SIZE", FIELD_WHOLE, nullptr},
    {"vector_bytes", "VECTOR_BYTES", FIELD_WHOLE, nullptr},
    {"peak_f64", "PEAK_F64", FIELD_FIGURE, "op/s"},
    {"peak_f32", "PEAK_F32", FIELD_FIGURE, "op/s"},
    {"peak_f16", "PEAK_F16", FIELD_FIGURE, "op/s"},
    {"peak_bf16", "PEAK_BF16", FIELD_FIGURE, "op/s"},
    {"peak_i32", "PEAK_I32", FIELD_FIGURE, "op/s"},
    {"tensor_f16", "TENSOR_F16", FIELD_FIGURE, "op/s"},
    {"tensor_bf16", "TENSOR_BF16", FIELD_FIGURE, "op/s"},
    {"tensor_tf32", "TENSOR_TF32", FIELD_FIGURE, "op/s"},
    {"tensor_int8", "TENSOR_INT8", FIELD_FIGURE, "op/s"},
    {"tensor_fp8", "TENSOR_FP8", FIELD_FIGURE, "op/s"},
    {"bandwidth_read", "BANDWIDTH_READ", FIELD_FIGURE, "B/s"},
    {"bandwidth_write", "BANDWIDTH_WRITE", FIELD_FIGURE, "B/s"},
    {"bandwidth_copy", "BANDWIDTH_COPY", FIELD_FIGURE, "B/s"},
    {"launch_overhead", "LAUNCH_OVERHEAD", FIELD_FIGURE, "s"},
};
const size_t FIELD_COUNT = COUNT_OF(FIELDS);

json_t *profile_of(json_t *devices) {
    return json_pack("{si so}", "version", PROFILE_FORMAT, "devices", devices);
}

json_t *profile_unmeasured(const char *reason) {
    DeviceLimits unknown = {.warp_size = 32, .most_threads = 1024, .most_blocks = INT_MAX};
    json_t *device = describe_device("unknown", "none", 0, unknown, baseline_launch(unknown));
    json_object_set_new(device, "reason", json_text(text_format("%.*s", LONGEST_TEXT, reason)));
    return profile_of(json_pack("[o]", device));
}

// Null if the value will do; else what it must be.
static const char *field_fault(const Field *field, const json_t *value) {
    double number = json_number_value(value);
    bool may_be_zero = TEXT_IS_ANY(field->key, "architecture");
    if (text_equal(field->key, "kind"))
        return json_is_string(value) && TEXT_IS_ANY(json_string_value(value), "gpu", "cpu", "none")
                   ? nullptr
                   : "\"gpu\", \"cpu\" or \"none\"";
    switch (field->kind) {
    case FIELD_TEXT:
        return json_is_string(value) && json_string_length(value) <= LONGEST_TEXT ? nullptr
                                                                                  : "a short text";
    case FIELD_SWITCH:
        return json_is_boolean(value) ? nullptr : "true or false";
    case FIELD_WHOLE:
        return json_is_number(value) && number >= !may_be_zero && number <= INT_MAX &&
                       number == (int)number
                   ? nullptr
                   : "a positive whole number";
    case FIELD_FIGURE:
        break;
    }
    bool is_absent =
        !value || json_is_null(value) || text_equal(json_string_value(value), "unsupported");
    return is_absent || (json_is_number(value) && number >= 0)
               ? nullptr
               : "a positive number or \"unsupported\"";
}

const char *profile_fault(const json_t *profile) {
    const json_t *devices = json_object_get(profile, "devices");
    if (json_is_string(json_object_get(profile, "version")))
        return "\"version\" must be a number, without quotes";
    if (json_number_at(profile, "version") != PROFILE_FORMAT)
        return "\"version\" must be 1; this is no device profile, or one of a later ForgeParallel";
    if (!json_array_size(devices))
        return "\"devices\" must be a list of at least one device";
    for (size_t i = 0; i < json_array_size(devices); i++) {
        for (const Field *field = FIELDS; field < FIELDS + FIELD_COUNT; field++) {
            const char *allowed =
                field_fault(field, json_object_get(json_array_get(devices, i), field->key));
            if (allowed)
                return text_format("devices[%zu].%s must be %s", i, field->key, allowed);
        }
    }
    return nullptr;
}

json_t *profile_read(const char *path) {
    json_t *profile = json_read_or_fail(path, PROFILE_LIMIT, EXIT_USAGE);
    json_t *device;
    size_t index;
    json_array_foreach(json_object_get(profile, "devices"), index, device) {
        char *kind = words_join(words_split(json_text_at(device, "kind"), " \t"), " ");
        for (char *at = kind; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        json_object_set_new(device, "kind", json_text(kind));
    }
    const char *fault = profile_fault(profile);
    if (fault)
        fail(EXIT_USAGE, "%s: %s", path, fault);
    return profile;
}

json_t *profile_device(const json_t *profile, const char *index) {
    const json_t *devices = json_object_get(profile, "devices");
    double number = 0;
    if (index && (!parse_number(index, &number) || number < 0 ||
                  number >= (double)json_array_size(devices) || number != (int)number))
        fail(EXIT_USAGE, "there is no device %s; the profile has devices 0 to %zu", index,
             json_array_size(devices) - 1);
    return json_array_get(devices, (size_t)number);
}

bool device_is_known(const json_t *device) {
    return !text_equal(json_text_at(device, "kind"), "none");
}

bool device_is_cpu(const json_t *device) {
    return text_equal(json_text_at(device, "kind"), "cpu");
}

bool device_is_measured(const json_t *device) {
    return json_is_true(json_object_get(device, "measured"));
}

bool profile_is_measured(const json_t *profile) {
    const json_t *devices = json_object_get(profile, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (!device_is_measured(json_array_get(devices, i)))
            return false;
    return true;
}

json_t *device_found_busy(json_t *device) {
    json_object_set_new(device, "reason", json_string("it is busy with other work"));
    return device;
}

double device_bandwidth(const json_t *device) {
    return MAX(
        json_number_at(device, "bandwidth_read"),
        MAX(json_number_at(device, "bandwidth_write"), json_number_at(device, "bandwidth_copy")));
}

ForgeRoofline device_roofline(const json_t *device, const char *type) {
    Words types = {};
    for (const Field *field = FIELDS; field < FIELDS + FIELD_COUNT; field++) {
        if (!text_equal(field->unit, "op/s"))
            continue;
        const char *name =
            text_starts(field->key, "peak_") ? text_after(field->key, "peak_") : field->key;
        if (text_equal(name, type ? type : "f32"))
            return (ForgeRoofline){json_number_at(device, field->key), device_bandwidth(device),
                                   json_number_at(device, "launch_overhead"), 1, 1};
        words_add(&types, name);
    }
    fail(EXIT_USAGE, "the type must be one of: %s; not \"%s\"", words_join(types, ", "), type);
}

const char *roofline_lack(const json_t *device, const char *type, bool computes,
                          bool moves_memory) {
    ForgeRoofline roof = device_roofline(device, type);
    const char *name = json_text_at(device, "name");
    if (!device_is_measured(device))
        return text_format("the device was not measured: %s", json_text_at(device, "reason"));
    if (computes && roof.peak <= 0)
        return text_format("no %s peak was measured on %s", type ? type : "f32", name);
    if (moves_memory && roof.bandwidth <= 0)
        return text_format("no bandwidth was measured on %s", name);
    return nullptr;
}

char *gencode_for(int architecture) {
    const char *target = text_format("%d%s", architecture, architecture == 90 ? "a" : "");
    return text_format("-gencode=arch=compute_%s,code=sm_%s", target, target);
}

#include "probe/baked.h"

#include "base/quote.h"
#include "base/units.h"
#include "probe/profile.h"

static const char HEADER_FUNCTIONS[] = {
#embed "../../plugin/probe/header_functions.h"
    , 0};

static void add_device(json_t *values, const char *prefix, const json_t *device) {
    static const struct {
        const char *name;
        int bytes;
    } TYPES[] = {{"F64", 8}, {"F32", 4}, {"F16", 2}, {"BF16", 2}, {"I32", 4}, {"I8", 1}};
    for (const Field *field = FIELDS; field < FIELDS + FIELD_COUNT; field++) {
        json_t *value = json_object_get(device, field->key);
        if (field->kind == FIELD_FIGURE)
            value = json_real(json_number_value(value));
        else if (field->kind != FIELD_TEXT)
            value = json_integer(json_is_true(value) + (json_int_t)json_number_value(value));
        json_object_set(values, text_format("%s%s", prefix, field->macro), value);
    }
    json_object_set_new(values, text_format("%sBANDWIDTH", prefix),
                        json_real(device_bandwidth(device)));
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        json_object_set_new(
            values, text_format("%sVECTOR_WIDTH_%s", prefix, TYPES[i].name),
            json_integer(MAX(1, (int)json_number_at(device, "vector_bytes") / TYPES[i].bytes)));
}

// By name, in order.
static json_t *baked_values(const json_t *profile, const json_t *device) {
    const json_t *devices = json_object_get(profile, "devices");
    json_t *values = json_object();
    add_device(values, "FORGE_", device);
    size_t count = device_is_known(device) ? json_array_size(devices) : 0;
    json_object_set_new(values, "FORGE_DEVICE_COUNT", json_integer((json_int_t)count));
    for (size_t i = 0; i < count; i++)
        add_device(values, text_format("FORGE_%zu_", i), json_array_get(devices, i));
    return values;
}

Bytes baked_header(const json_t *profile, const json_t *device) {
    Bytes header = {};
    bytes_format(&header,
                 "/* Written by forge-parallel. A figure of 0 is unsupported or not measured. */\n"
                 "#ifndef FORGE_DEVICE_H\n#define FORGE_DEVICE_H\n\n");
    json_t *values = baked_values(profile, device), *value;
    const char *name;
    json_object_foreach(values, name, value) {
        bytes_format(&header, "#define %s %s\n", name,
                     json_is_string(value) ? quote_for_c(json_string_value(value))
                                           : json_line(value).data);
    }
    bytes_format(&header, "\n%s\n#endif\n", HEADER_FUNCTIONS);
    return header;
}

Bytes baked_cmake(const json_t *profile, const json_t *device) {
    const json_t *devices = json_object_get(profile, "devices");
    Words architectures = {};
    for (size_t i = 0; i < json_array_size(devices); i++) {
        char *architecture =
            text_format("%.0f", json_number_at(json_array_get(devices, i), "architecture"));
        if (!text_equal(architecture, "0") && !words_have(architectures, architecture))
            words_add(&architectures, architecture);
    }
    json_t *values = baked_values(profile, device), *value;
    json_object_set_new(values, "FORGE_CUDA_ARCHITECTURES",
                        json_string(words_join(architectures, ";")));
    Bytes script = {};
    bytes_format(&script, "# Written by forge-parallel.\n");
    const char *name;
    json_object_foreach(values, name, value) {
        bytes_format(&script, "set(%s %s PARENT_SCOPE)\n", name,
                     json_is_string(value) ? quote_for_cmake(json_string_value(value))
                                           : json_line(value).data);
    }
    return script;
}

// A device profile: {"version", "devices": [DEVICE...]}. One table describes a device's fields.
#pragma once

#include "base/json.h"

#include <forge/roofline.h>

constexpr int PROFILE_FORMAT = 1;

typedef enum {
    FIELD_TEXT,
    FIELD_SWITCH,
    FIELD_WHOLE,
    FIELD_FIGURE // a number, or "unsupported"; missing if not measured
} FieldKind;

typedef struct {
    const char *key, *macro;
    FieldKind kind;
    const char *unit; // of a figure
} Field;

extern const Field FIELDS[];
extern const size_t FIELD_COUNT;

json_t *profile_of(json_t *devices);
// One device with the baseline launch parameters and no figures.
json_t *profile_unmeasured(const char *reason);
// What is wrong with it, or null.
const char *profile_fault(const json_t *profile);
// Exits with a usage error if the file is not a whole profile.
json_t *profile_read(const char *path);

// `index` is as the user gave it, or null for the first. Exits if there is no such device.
json_t *profile_device(const json_t *profile, const char *index);
// Whether its name, architecture and size are real, even if it was too busy to be measured.
bool device_is_known(const json_t *device);
bool device_is_cpu(const json_t *device);
bool device_is_measured(const json_t *device);
// Whether every one of its devices is.
bool profile_is_measured(const json_t *profile);
// Gives this as the reason why it was not measured, and returns it.
json_t *device_found_busy(json_t *device);
// The best of read, write and copy, or 0.
double device_bandwidth(const json_t *device);
// `type` is such as "f32" or "tensor_bf16"; null is f32. Exits with a usage error on any other.
ForgeRoofline device_roofline(const json_t *device, const char *type);
// Why the device has no roofline for such work, or null if it has.
const char *roofline_lack(const json_t *device, const char *type, bool computes, bool moves_memory);
// nvcc's flag for machine code that uses all of an architecture, such as wgmma on Hopper.
char *gencode_for(int architecture);

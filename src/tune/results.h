// The results file: {"version", "results": [{"name", "device", "source", "flags", "winners"}]}.
// A winner is {"size", "upper_bound", "seconds", "values": ["NAME=value"...]}. A result for a CPU
// may also have its "model".
#pragma once

#include "base/json.h"
#include "tune/search.h"

typedef struct {
    const char *name;  // Null if no device is known
    const char *model; // tells CPUs of one name apart; "" if not known
} TunedDevice;

// The two digests hold no path, so that a committed result serves every checkout.
typedef struct {
    TunedDevice device;
    const char *source, *flags;
} ResultKey;

bool is_same_device(TunedDevice left, TunedDevice right);

// The result for this key, or null. Without a device, the first of any device.
json_t *results_find(const Tuning *tuning, ResultKey key);
// Replaces this tuning's result for the device, and keeps all others.
void results_save(const Tuning *tuning, ResultKey key, json_t *winners);

json_t *winners_of(const Search *search);
// The first candidate for every size.
json_t *winners_untuned(const Tuning *tuning);
// `device` is the one being built for, if the winners were timed on it; else null.
Bytes tuned_header(const Tuning *tuning, const json_t *winners, const char *device);

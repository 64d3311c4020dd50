// The results file: {"version", "results": [{"name", "device", "source", "flags", "winners"}]}.
// A winner is {"size", "upper_bound", "seconds", "values": ["NAME=value"...]}.
#pragma once

#include "base/json.h"
#include "tune/search.h"

// The three digests hold no path, so that a committed result serves every checkout.
typedef struct {
    const char *device; // NULL if none is known
    const char *source, *flags;
} ResultKey;

// The winners for this key, or NULL. Without a device, those of any device will do.
json_t *results_find(const Tuning *tuning, ResultKey key);
// Replaces this tuning's result for the device, and keeps all others.
void results_save(const Tuning *tuning, ResultKey key, json_t *winners);

json_t *winners_of(const Search *search);
// The first candidate for every size.
json_t *winners_untuned(const Tuning *tuning);
Bytes tuned_header(const Tuning *tuning, const json_t *winners, bool is_tuned);

// What a tuning result depends on.
#pragma once

#include "tune/results.h"

// The source and the project's headers that it includes.
Words tuning_sources(const Project *project, const Tuning *tuning);
// `device` is of a profile, measured or not.
TunedDevice tuned_device(const json_t *device);
ResultKey tuning_key(const Project *project, const Tuning *tuning, Words sources,
                     const json_t *device);
// A depfile that makes the build tool run the tuning again when one of `files` changes.
Bytes tuning_depfile(const char *output, Words files);

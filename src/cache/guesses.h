// What an object's last compile had for its module id and its stub. The next one likely has the
// same.
#pragma once

#include "job/job.h"

typedef struct {
    Bytes module_id, stub; // empty if unknown
} Guesses;

// The stub is made to name the temporary files of `run_name`.
Guesses guesses_load(const JobContext *context, const char *run_name);
void guesses_save(const JobContext *context, const char *module_id_file, const char *stub_file);

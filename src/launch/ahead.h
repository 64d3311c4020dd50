// nvcc runs one file's stages in turn. While slots are idle, two of them are started early:
//
// - cicc, beside the preprocessing and cudafe++. It needs the module id, which is guessed to be the
//   last compile's.
// - The host compile, beside cicc. It needs a fatbin, for which an empty one will do, and cicc's
//   stub. That is guessed likewise, or comes from a key pass beside cudafe++, with a made-up id.
//
// They run through the stand-ins, on files of their own, and only fill the cache. nvcc's own stages
// then look there as always, by the keys of the real inputs. So a wrong guess costs only time.
#pragma once

#include "job/admit.h"

// In the job's folder: the link by which this program does that work.
extern const char AHEAD_PROGRAM[];
// Set for the stand-ins that it calls.
extern const char AHEAD_VARIABLE[];

// For the launcher, in nvcc's environment: before it runs `nvcc`, and after.
void ahead_begin(const JobContext *context, Words nvcc);
void ahead_end(Job *job);

// For nvcc's own stand-ins, after their stage has succeeded. `environment` is the one they were
// given.
void ahead_after_stage(const JobContext *context, const Work *work, Words environment);

// The program itself.
[[noreturn]] void ahead_run(const char *folder, char **arguments);

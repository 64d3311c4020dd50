// Lends idle slots to one stage, by the tools' own --split-compile.
//
// ptxas then makes the same instructions for every kernel, but lays its file out otherwise. So by
// default it splits only an object that this tree has built before, and a first build keeps plain
// nvcc's bytes. With compilation.split_compile it always may, and so may cicc, whose code changes.
#pragma once

#include "cache/lookup.h"

// Whether the object may hold what a split ptxas made.
bool splitting_suits_job(const JobContext *context);
// Whether the stage may split, and so whether it may be given a result that was made that way.
bool splitting_is_allowed(const JobContext *context, const Work *work);
// Adds the flag and the slots, if it is allowed and worth it.
void splitting_apply(const JobContext *context, Work *work);

// What is kept of a stage besides its result: dumps, sources for the debugger, and kernel sizes.
#pragma once

#include "job/admit.h"

// In the job's folder: lines as from kernels_in_cubin, and as from line_table_stamps.
extern const char KERNEL_SIZES[], SOURCE_STAMPS[];

void keep_by_products(const JobContext *context, const Work *work, bool succeeded);

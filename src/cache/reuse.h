// The cache, as a stand-in sees it.
#pragma once

#include "job/admit.h"

Outcome reuse_or_run(const JobContext *context, Work work);

// Running totals of the cache's hits and misses, by stage and reason.
#pragma once

#include "job/job.h"

void statistics_add_job(const JobContext *context);

// {"hits", "misses", "seconds_saved", "stages": {STAGE: {"hits": {REASON: N}, "misses": {...}}}}
json_t *statistics_read(const char *cache_dir);
void statistics_clear(const char *cache_dir);

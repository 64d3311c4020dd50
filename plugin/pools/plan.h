// Which sources are heavy, which get a fixed flag, and how deep the pools are.
#pragma once

#include "config/settings.h"
#include "policy/pools.h"
#include "pools/targets.h"

extern const char COMPILE_POOL_NAME[], HEAVY_POOL_NAME[], LINK_POOL_NAME[];

typedef struct {
    Targets targets;
    Pools pools;
    long threads;
    bool has_source_pools; // from CMake 4.2; before, a pool takes whole targets
} Plan;

Plan plan_make(const Project *project, const Settings *settings);
const char *plan_target_pool(const Plan *plan, const Settings *settings, const Target *target);
const char *plan_source_pool(const Plan *plan, const Target *target, const Source *source,
                             const char *target_pool);
// An object of depths by pool name.
json_t *plan_pool_depths(Pools pools);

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
} Plan;

Plan plan_make(const Project *project, const Settings *settings);
const char *plan_target_pool(const Plan *plan, const Target *target);
const char *plan_source_pool(const Target *target, const Source *source, const char *target_pool);
// An object of depths by pool name.
json_t *plan_pool_depths(Pools pools);

// FORGE_STAGE_LAUNCHER: another program, such as sccache, runs cicc and ptxas.
#pragma once

#include "cache/lookup.h"

Finished hand_off_or_run(const Lookup *lookup);

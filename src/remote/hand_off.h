// FORGE_STAGE_LAUNCHER: another program, such as sccache, runs cicc and ptxas.
#pragma once

#include "job/admit.h"
#include "nvcc/tool_call.h"

Finished hand_off_or_run(const JobContext *context, Work work, const ToolCall *call);

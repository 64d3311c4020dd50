// FORGE_REMOTE: lets a stage run on a node of the allocation, on copies of its files.
//
// NVIDIA's tools are trusted there on the terms on which the cache trusts a stored result: the same
// tool by content, and only flags that are in the table. The host compiler reads much more, so the
// node traces it, and its object is used only if all that it read is the same here.
#pragma once

#include "cache/lookup.h"

typedef struct {
    Courier courier;
    const Lookup *lookup;
    const ToolCall *call;
    Words added;
    Bytes other_inputs; // once a host compile has run on a node, as cache/inputs.h lists them
} RemoteStage;

// Gives `work` a courier, if the stage is fit to travel and worth it. `work` runs `call`, perhaps
// with more flags at the end.
RemoteStage *remote_stage_offer(const Lookup *lookup, const ToolCall *call, Work *work);

// For both ends. What the tool takes from the machine without reading it: the working folder, and
// the times and sizes of the sources that line tables name.
Hash remote_stage_view(StageKind kind, const ToolCall *call);

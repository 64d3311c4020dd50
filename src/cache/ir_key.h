// The key for device code: its IR before the optimiser, which cicc writes when given -lto.
#pragma once

#include "cache/lookup.h"

// What cicc reads.
typedef struct {
    Bytes text, module_id;
} DeviceInput;

// What it writes. The stub is as from stub_without_names.
typedef struct {
    bool succeeded;
    Bytes code, stub, module_id;
    Finished finished;
} DeviceOutput;

typedef enum { PASS_KEY, PASS_FULL } DevicePass;

// Runs the lookup's cicc command on another input, in a scratch folder.
DeviceOutput device_pass_run(const Lookup *lookup, DeviceInput input, DevicePass pass);
Hash ir_key(const Lookup *lookup, const DeviceOutput *key_pass);

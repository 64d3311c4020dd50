// cicc's results in the store. Each is under the key of its text. With line tables, the positions
// in the files that the PTX names are part of that key, and those in other files are not.
#pragma once

#include "cache/ir_key.h"

enum { RESULT_PTX, RESULT_STUB, RESULT_MESSAGES, RESULT_EXACT_INPUT, RESULT_MODULE_ID };

// Finds the result of the text that has these tokens, and the positions that `text` has.
bool ptx_result_find(const Lookup *lookup, Hash text_key, Bytes text, Hash *key, Entry *result);
bool ptx_result_put(const Lookup *lookup, Hash text_key, Bytes text, Hash *key,
                    const Entry *result);

// From the files of a compile that has just ended. False if it cannot be stored.
bool ptx_result_collect(const Lookup *lookup, const Finished *finished, Entry *result);
// Writes the stage's files.
bool ptx_result_deliver(const Lookup *lookup, const Entry *result);

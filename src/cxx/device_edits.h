// A guess at whether an edit changed the device code, to save looking for a result that cannot
// exist.
#pragma once

#include "cxx/outline.h"

// True if a kernel or device function was changed or removed, and is either in the main file
// or named in the old PTX.
bool edit_reaches_device_code(const Outline *before, const Outline *after, Bytes old_ptx);

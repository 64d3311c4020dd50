// fatbinary writes the device code as a C file: a block of assembler data, and a few declarations.
// The host compiler only passes that data on, so new data can be put into a finished object.
#pragma once

#include "base/text.h"

typedef struct {
    Bytes frame; // the file, less the data and its length
    Bytes data;
    const char *section;
} Fatbin;

// False if the file is not of that form.
bool fatbin_read(Bytes text, Fatbin *fatbin);

// What the host compile reads from nvcc: cudafe++'s text, which includes cicc's stub, which
// includes the fatbin.
#pragma once

#include "cache/lookup.h"
#include "nvcc/fatbin.h"

typedef struct {
    const Lookup *lookup;
    Bytes text, stub; // as the compiler sees them, less the names of temporary files
    Fatbin fatbin;
    bool keeps_lines;
    Hash context; // all of the key but the text; the fatbin's data is no part of it
    Hash exact;   // all that a message could show
} HostInput;

// The text, the stub and the fatbin; or none, if they are not as expected.
Words host_input_files(const Lookup *lookup);
// False if the files are not as expected.
bool host_input_read(const Lookup *lookup, HostInput *input);

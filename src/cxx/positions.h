// Where the positions of tokens can reach an object.
#pragma once

#include "base/hash.h"
#include "cxx/lexer.h"

// Whether the text asks the compiler for the position of its own calls.
bool observes_lines(Bytes text);

// A kernel's launch stub is marked with the lines of its name and of its two braces.
typedef struct {
    bool is_in_head;
    long depth; // of braces, in its body
} KernelFrame;

// Call it for every token in order. True from __global__ up to the body, and for the body's braces.
bool kernel_frame_holds(KernelFrame *frame, Token token);

// The tokens of the given files, with their positions. Files are told apart by their last name
// alone, since line tables spell folders in their own way. `folder` is hashed for a relative one.
Hash positions_in_files(Bytes text, Words files, const char *folder);

// Lines at the foot of the terminal that are drawn again and again, and leave no trace.
#pragma once

#include "base/text.h"

// Replaces the last frame. What does not fit the window is cut off. A background job draws nothing.
void frame_draw(Words lines);
// To be called before anything else is printed.
void frame_erase();
// Whether this byte of UTF-8 goes on with a character, so that text cannot be cut before it.
bool is_inside_character(char byte);

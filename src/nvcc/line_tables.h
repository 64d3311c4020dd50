// Device line tables name each source with its size and its modification time, which ptxas looks
// up. A result is reused for a source that was only touched by putting the new time in.
#pragma once

#include "base/text.h"

// The sources that the PTX's .file lines name. False if a name is not plain enough to look up.
bool line_table_sources(Bytes ptx, Words *sources);

// One line for each source that exists: its time, its size and its path.
Bytes line_table_stamps(Words sources);

// Changes `code`, which was made when `stamps` held, to have today's times. False if one of them
// cannot be put in, as where the code is compressed.
bool line_table_retime(Bytes code, Bytes stamps);

// The three loggers.
#pragma once

#include "config/settings.h"

// Writes whole lines in one piece to each of the logger's places, or to stderr if it names none.
// `streams_of` is the process whose stdout and stderr are meant, or 0 for this one.
void log_write(const Logger *logger, Bytes lines, int streams_of);

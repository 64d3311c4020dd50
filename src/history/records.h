// Files of JSON records, one on each line, that begin with their version. Damage costs only the
// record that it touches, even if it is a run of zeros or takes a line's end with it.
#pragma once

#include "base/json.h"

// One write, so that parallel writers do not interleave.
void records_append(const char *path, const json_t *record);
// Takes the first record off `rest`. It ends where the next begins. False if there is none.
bool records_next(Bytes *rest, Bytes *record);
// The text of each record, oldest first. Some may be broken.
Words records_read(const char *path);
// Null if it is broken.
json_t *record_parse(const char *text);

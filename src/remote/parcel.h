// Fields in a row, as they travel to a node and back.
#pragma once

#include "base/text.h"

void parcel_add(Bytes *parcel, Bytes field);
void parcel_add_words(Bytes *parcel, Words words);
// A view of the next field, which a NUL follows. Its `data` is null past the end.
Bytes parcel_take(Bytes *rest);
Words parcel_take_words(Bytes *rest);
// False unless the next field has exactly this size.
bool parcel_take_into(Bytes *rest, void *record, size_t size);

// Compressed and checksummed.
Bytes parcel_seal(Bytes parcel);
// False if it is cut short or damaged. Whatever follows it is ignored.
bool parcel_open(Bytes sealed, Bytes *parcel);

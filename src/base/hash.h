// 128-bit keys (XXH3), built from labelled fields. A zeroed Hash is the start of a key.
#pragma once

#include "base/text.h"

#include <stdint.h>

typedef struct {
    uint64_t low, high;
} Hash;

void hash_bytes(Hash *hash, const char *label, Bytes bytes);
// Null differs from every string.
void hash_text(Hash *hash, const char *label, const char *text);
void hash_nest(Hash *hash, const char *label, Hash inner);
// Tells one installed file from another by real path, size and modification time.
void hash_file_identity(Hash *hash, const char *label, const char *path);
bool hash_equal(Hash left, Hash right);
char *hash_hex(Hash hash);
// A view of the hash, for storing; and back. False if the bytes are not one.
Bytes hash_as_bytes(const Hash *hash);
bool hash_from_bytes(Bytes bytes, Hash *hash);

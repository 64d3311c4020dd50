// The cache's files: compressed, checksummed, and bounded in size. Anything that goes wrong,
// from a damaged entry to a full disk, is a miss.
#pragma once

#include "base/hash.h"

constexpr int ENTRY_PARTS = 9;

typedef struct {
    const char *folder;
    uint64_t max_size;
} Store;

typedef struct {
    Bytes parts[ENTRY_PARTS];
    double seconds; // what making it took
} Entry;

Store store_at(const char *cache_dir, uint64_t max_size);
bool store_get(Store store, Hash key, Entry *entry);
bool store_put(Store store, Hash key, const Entry *entry);
// The file that holds the entry, if there is one.
char *store_path(Store store, Hash key);

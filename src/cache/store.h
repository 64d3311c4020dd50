// The cache's files: compressed, checksummed, and bounded in size. Anything that goes wrong,
// from a damaged entry to a full disk, is a miss.
#pragma once

#include "base/hash.h"

enum { ENTRY_PARTS = 6 };

typedef struct {
    const char *folder;
    uint64_t max_size;
} Store;

typedef struct {
    Bytes parts[ENTRY_PARTS];
    double seconds; // what making it took
} Entry;

typedef struct {
    size_t entries;
    uint64_t bytes;
} StoreUsage;

Store store_at(const char *cache_dir, uint64_t max_size);
bool store_get(Store store, Hash key, Entry *entry);
bool store_put(Store store, Hash key, const Entry *entry);
StoreUsage store_usage(Store store);
void store_clear(Store store);

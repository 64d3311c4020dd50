// Keeps the store inside its size. Its entries are spread over folders, each with a running total,
// so that making room never has to list them all.
#pragma once

#include "cache/store.h"

constexpr int STORE_SHARDS = 256;

typedef struct {
    size_t entries;
    uint64_t bytes;
} StoreUsage;

// For a file of `added` bytes in that shard, in place of one of `removed`. False if it cannot fit.
bool store_make_room(Store store, unsigned shard, uint64_t added, uint64_t removed);

StoreUsage store_usage(Store store);
// Removes the least recently used entries, until at most `size` bytes are left.
void store_trim(Store store, uint64_t size);

#include "cache/store_size.h"

#include "base/path.h"
#include "base/units.h"
#include "host/lock.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// Keys are random, so the oldest of a few thousand entries are among the oldest of all.
constexpr int DISK_BLOCK = 4096;
constexpr int SAMPLE_ENTRIES = 2000;

typedef struct {
    uint64_t bytes[STORE_SHARDS];
    uint64_t next_shard; // to take a sample from
} Totals;

typedef struct {
    const char *path;
    unsigned shard;
    uint64_t bytes;
    double used;
} Stored;

typedef struct {
    Stored *items;
    size_t count, capacity;
    uint64_t bytes;
} Listing;

static uint64_t on_disk(uint64_t bytes) {
    return (bytes + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
}

// Returns the shard's size. It includes files that a kill left half written; being old, they go
// first.
static uint64_t list_shard(Store store, unsigned shard, Listing *listing) {
    const char *folder = text_format("%s/%02x", store.folder, shard);
    uint64_t before = listing->bytes;
    DIR *files = opendir(folder);
    struct stat status;
    int descriptor = files ? dirfd(files) : -1;
    for (const struct dirent *file; descriptor >= 0 && (file = readdir(files));) {
        if (fstatat(descriptor, file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        Stored entry = {path_join(folder, file->d_name), shard, on_disk((uint64_t)status.st_size),
                        (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec * 1e-9};
        listing->items =
            arena_grow(listing->items, &listing->capacity, listing->count + 1, sizeof entry);
        listing->items[listing->count++] = entry;
        listing->bytes += entry.bytes;
    }
    if (files)
        closedir(files);
    return listing->bytes - before;
}

static int by_last_use(const void *left, const void *right) {
    const Stored *a = left, *b = right;
    return (a->used > b->used) - (a->used < b->used);
}

static uint64_t sum_of(const Totals *totals) {
    uint64_t sum = 0;
    for (size_t i = 0; i < STORE_SHARDS; i++)
        sum += totals->bytes[i];
    return sum;
}

static void remove_oldest(Listing *listing, uint64_t bytes, Totals *totals) {
    if (listing->count)
        qsort(listing->items, listing->count, sizeof(Stored), by_last_use);
    uint64_t freed = 0;
    for (const Stored *entry = listing->items;
         freed < bytes && entry < listing->items + listing->count; entry++) {
        if (unlink(entry->path) != 0)
            continue;
        freed += entry->bytes;
        totals->bytes[entry->shard] -= entry->bytes;
    }
}

// Frees a fifth of a sample, or the sample's share of the excess. A large store that is far over
// its size gets there over many calls, none of which is slow. Listing a shard also corrects its
// total.
static void shrink_towards(Store store, Totals *totals, uint64_t target) {
    ArenaMark mark = arena_mark();
    Listing sample = {};
    unsigned shards = 0;
    for (; shards < STORE_SHARDS && sample.count < SAMPLE_ENTRIES; shards++) {
        unsigned shard = (unsigned)(totals->next_shard++ % STORE_SHARDS);
        totals->bytes[shard] = list_shard(store, shard, &sample);
    }
    uint64_t excess = sum_of(totals) - MIN(sum_of(totals), target);
    if (excess)
        remove_oldest(&sample, MAX(sample.bytes / 5, (excess / STORE_SHARDS + 1) * shards), totals);
    arena_release(mark);
}

static StoreUsage count_all(Store store, Totals *totals) {
    StoreUsage usage = {};
    for (unsigned shard = 0; shard < STORE_SHARDS; shard++) {
        ArenaMark mark = arena_mark();
        Listing listing = {};
        usage.bytes += totals->bytes[shard] = list_shard(store, shard, &listing);
        usage.entries += listing.count;
        arena_release(mark);
    }
    return usage;
}

// The lock, or -1.
static int lock_totals(Store store, Totals *totals) {
    int lock = lock_take(path_join(store.folder, "sizes"), LOCK_BRIEFLY);
    if (lock >= 0 && pread(lock, totals, sizeof *totals, 0) != sizeof *totals)
        count_all(store, totals);
    return lock;
}

static bool unlock_totals(int lock, const Totals *totals) {
    bool is_written = lock >= 0 && pwrite(lock, totals, sizeof *totals, 0) == sizeof *totals;
    lock_drop(lock);
    return is_written;
}

bool store_make_room(Store store, unsigned shard, uint64_t added, uint64_t removed) {
    Totals totals = {};
    int lock = on_disk(added) <= store.max_size ? lock_totals(store, &totals) : -1;
    totals.bytes[shard] -= MIN(totals.bytes[shard], on_disk(removed));
    if (lock >= 0 && sum_of(&totals) + on_disk(added) > store.max_size)
        shrink_towards(store, &totals, store.max_size - on_disk(added));
    totals.bytes[shard] += on_disk(added);
    return unlock_totals(lock, &totals);
}

StoreUsage store_usage(Store store) {
    return count_all(store, &(Totals){});
}

// It holds no lock meanwhile, so that builds go on.
void store_trim(Store store, uint64_t size) {
    Totals totals = {};
    Listing all = {};
    for (unsigned shard = 0; shard < STORE_SHARDS; shard++)
        totals.bytes[shard] = list_shard(store, shard, &all);
    remove_oldest(&all, all.bytes - MIN(all.bytes, size), &totals);
    if (all.count)
        unlock_totals(lock_take(path_join(store.folder, "sizes"), LOCK_BRIEFLY), &totals);
}

#include "cache/store.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "host/lock.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

// In the folder's name. Raise it when the layout or the meaning of any key changes.
enum { STORE_FORMAT = 1, COMPRESSION_LEVEL = 1, DISK_BLOCK = 4096 };

// Followed by one zstd frame for each part.
typedef struct {
    Hash checksum; // of the key and all that follows
    double seconds;
    uint64_t packed_sizes[ENTRY_PARTS];
} Header;

typedef struct {
    const char *path;
    uint64_t bytes;
    double used;
} Stored;

Store store_at(const char *cache_dir, uint64_t max_size) {
    return (Store){text_format("%s/store-%d", cache_dir, STORE_FORMAT), max_size};
}

static char *entry_path(Store store, Hash key) {
    const char *name = hash_hex(key);
    return text_format("%s/%.1s/%s", store.folder, name, name + 1);
}

static Hash checksum_of(Hash key, Bytes file) {
    hash_bytes(&key, "entry", (Bytes){file.data + sizeof(Hash), file.size - sizeof(Hash), 0});
    return key;
}

static bool unpack(const char *frame, size_t packed_size, Bytes *part) {
    unsigned long long size = ZSTD_getFrameContentSize(frame, packed_size);
    if (size >= ZSTD_CONTENTSIZE_ERROR)
        return false;
    *part = (Bytes){arena_alloc(size + 1), size, size + 1};
    return ZSTD_decompress(part->data, size, frame, packed_size) == size;
}

bool store_get(Store store, Hash key, Entry *entry) {
    const char *path = entry_path(store, key);
    Bytes file;
    Header header;
    if (!file_read(path, &file) || file.size < sizeof header)
        return false;
    memcpy(&header, file.data, sizeof header);
    if (!hash_equal(header.checksum, checksum_of(key, file)))
        return false;
    *entry = (Entry){.seconds = header.seconds};
    size_t at = sizeof header;
    for (size_t i = 0; i < ENTRY_PARTS; i++) {
        size_t size = header.packed_sizes[i];
        if (size > file.size - at || (size && !unpack(file.data + at, size, &entry->parts[i])))
            return false;
        at += size;
    }
    utimensat(AT_FDCWD, path, NULL, 0); // marks it as recently used
    return true;
}

static uint64_t on_disk(uint64_t bytes) {
    return (bytes + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
}

// Includes files that a kill left half written; being old, they go first.
static Stored *list_entries(Store store, StoreUsage *usage) {
    glob_t found = {0};
    Bytes folder = bytes_view(store.folder);
    for (const char *special = "\\*?["; *special; special++)
        folder = bytes_replace(folder, text_format("%c", *special), text_format("\\%c", *special));
    glob(text_format("%s/?/*", folder.data), GLOB_NOSORT, NULL, &found);
    Stored *entries = arena_alloc(found.gl_pathc * sizeof *entries);
    *usage = (StoreUsage){0};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        if (stat(found.gl_pathv[i], &status) != 0)
            continue;
        Stored entry = {text_format("%s", found.gl_pathv[i]), on_disk((uint64_t)status.st_size),
                        (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec * 1e-9};
        entries[usage->entries++] = entry;
        usage->bytes += entry.bytes;
    }
    globfree(&found);
    return entries;
}

static int by_last_use(const void *left, const void *right) {
    const Stored *a = left, *b = right;
    return (a->used > b->used) - (a->used < b->used);
}

// Returns the size that is left.
static uint64_t shrink_to(Store store, uint64_t target) {
    StoreUsage usage;
    Stored *entries = list_entries(store, &usage);
    qsort(entries, usage.entries, sizeof *entries, by_last_use);
    for (size_t i = 0; i < usage.entries && usage.bytes > target; i++)
        if (unlink(entries[i].path) == 0)
            usage.bytes -= entries[i].bytes;
    return usage.bytes;
}

// The running total only ever errs upwards, and is counted afresh when it reaches the limit.
static bool make_room(Store store, int ledger, uint64_t bytes) {
    uint64_t total, comfortable = store.max_size - store.max_size / 5;
    if (pread(ledger, &total, sizeof total, 0) != sizeof total || total > store.max_size - bytes)
        total = shrink_to(store, MIN(comfortable, store.max_size - bytes));
    total += bytes;
    return pwrite(ledger, &total, sizeof total, 0) == sizeof total;
}

static Bytes pack(Hash key, const Entry *entry) {
    Header header = {.seconds = entry->seconds};
    size_t room = sizeof header;
    for (size_t i = 0; i < ENTRY_PARTS; i++)
        room += ZSTD_compressBound(entry->parts[i].size);
    Bytes file = {arena_alloc(room), sizeof header, room};
    for (size_t i = 0; i < ENTRY_PARTS; i++) {
        if (!entry->parts[i].size)
            continue;
        size_t size = ZSTD_compress(file.data + file.size, room - file.size, entry->parts[i].data,
                                    entry->parts[i].size, COMPRESSION_LEVEL);
        if (ZSTD_isError(size))
            return (Bytes){0};
        file.size += header.packed_sizes[i] = size;
    }
    memcpy(file.data, &header, sizeof header);
    header.checksum = checksum_of(key, file);
    memcpy(file.data, &header, sizeof header);
    return file;
}

bool store_put(Store store, Hash key, const Entry *entry) {
    ArenaMark mark = arena_mark();
    Bytes file = pack(key, entry);
    bool fits = file.size && on_disk(file.size) <= store.max_size;
    int ledger = fits ? lock_take(path_join(store.folder, "size"), LOCK_BRIEFLY) : -1;
    bool stored = ledger >= 0 && make_room(store, ledger, on_disk(file.size)) &&
                  file_write(entry_path(store, key), file);
    lock_drop(ledger);
    arena_release(mark);
    return stored;
}

StoreUsage store_usage(Store store) {
    StoreUsage usage;
    list_entries(store, &usage);
    return usage;
}

void store_clear(Store store) {
    folder_remove(store.folder);
}

#include "cache/store.h"

#include "base/file.h"
#include "cache/store_size.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

// In the folder's name. Raise it when the layout or the meaning of any key changes.
constexpr int STORE_FORMAT = 3;
constexpr int COMPRESSION_LEVEL = 1;

// Followed by one zstd frame for each part.
typedef struct {
    Hash checksum; // of the key and all that follows
    double seconds;
    uint64_t packed_sizes[ENTRY_PARTS];
} Header;

static unsigned shard_of(Hash key) {
    return (unsigned)(key.low % STORE_SHARDS);
}

Store store_at(const char *cache_dir, uint64_t max_size) {
    return (Store){text_format("%s/store-%d", cache_dir, STORE_FORMAT), max_size};
}

char *store_path(Store store, Hash key) {
    return text_format("%s/%02x/%s", store.folder, shard_of(key), hash_hex(key));
}

static Hash checksum_of(Hash key, Bytes file) {
    hash_bytes(&key, "entry", (Bytes){file.data + sizeof(Hash), file.size - sizeof(Hash), 0});
    return key;
}

static bool unpack(const char *frame, size_t packed_size, Bytes *part) {
    unsigned long long size = ZSTD_getFrameContentSize(frame, packed_size);
    if (size >= ZSTD_CONTENTSIZE_ERROR)
        return false;
    static ZSTD_DCtx *unpacker;
    unpacker = unpacker ? unpacker : ZSTD_createDCtx();
    *part = (Bytes){arena_alloc(size + 1), size, size + 1};
    return unpacker && ZSTD_decompressDCtx(unpacker, part->data, size, frame, packed_size) == size;
}

bool store_get(Store store, Hash key, Entry *entry) {
    const char *path = store_path(store, key);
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
    utimensat(AT_FDCWD, path, nullptr, 0); // marks it as recently used
    return true;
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
            return (Bytes){};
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
    const char *path = store_path(store, key);
    // Removed first, since ext4 flushes a file that is renamed over another.
    uint64_t replaced = file_size(path);
    bool stored = file.size &&
                  store_make_room(store, shard_of(key), file.size,
                                  replaced && unlink(path) == 0 ? replaced : 0) &&
                  file_write(path, file);
    arena_release(mark);
    return stored;
}

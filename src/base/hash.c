#include "base/hash.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void hash_nest(Hash *hash, const char *label, Hash inner) {
    uint64_t parts[] = {hash->low, hash->high, inner.low, inner.high,
                        XXH3_64bits(label, strlen(label))};
    XXH128_hash_t mixed = XXH3_128bits(parts, sizeof parts);
    *hash = (Hash){mixed.low64, mixed.high64};
}

void hash_bytes(Hash *hash, const char *label, Bytes bytes) {
    XXH128_hash_t inner = XXH3_128bits(bytes_text(bytes), bytes.size);
    hash_nest(hash, label, (Hash){inner.low64, inner.high64});
}

void hash_text(Hash *hash, const char *label, const char *text) {
    if (text)
        hash_bytes(hash, label, bytes_view(text));
    else
        hash_nest(hash, label, (Hash){});
}

void hash_file_identity(Hash *hash, const char *label, const char *path) {
    char real[PATH_MAX];
    struct stat status;
    const char *identity = nullptr;
    if (realpath(path, real) && stat(real, &status) == 0)
        identity = text_format("%s %jd %jd.%ld", real, (intmax_t)status.st_size,
                               (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    hash_text(hash, label, identity);
}

bool hash_equal(Hash left, Hash right) {
    return left.low == right.low && left.high == right.high;
}

char *hash_hex(Hash hash) {
    return text_format("%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
}

Bytes hash_as_bytes(const Hash *hash) {
    return (Bytes){(char *)hash, sizeof *hash, 0};
}

bool hash_from_bytes(Bytes bytes, Hash *hash) {
    if (bytes.size == sizeof *hash)
        memcpy(hash, bytes.data, sizeof *hash);
    return bytes.size == sizeof *hash;
}

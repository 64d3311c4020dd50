#include "remote/parcel.h"

#include <stdint.h>
#include <stdlib.h>
#include <zstd.h>

// The sender is the machine that is short of time.
constexpr int COMPRESSION_LEVEL = 1;
static const unsigned long long LARGEST_PARCEL = 1ULL << 32;

void parcel_add(Bytes *parcel, Bytes field) {
    uint64_t size = field.size;
    bytes_append(parcel, &size, sizeof size);
    bytes_append(parcel, bytes_text(field), field.size);
    bytes_append(parcel, "", 1);
}

void parcel_add_words(Bytes *parcel, Words words) {
    Bytes inner = {};
    for (size_t i = 0; i < words.count; i++)
        parcel_add(&inner, bytes_view(words.items[i]));
    parcel_add(parcel, inner);
}

Bytes parcel_take(Bytes *rest) {
    uint64_t size;
    if (rest->size <= sizeof size)
        return (Bytes){};
    memcpy(&size, rest->data, sizeof size);
    if (size >= rest->size - sizeof size || rest->data[sizeof size + size])
        return (Bytes){};
    Bytes field = {rest->data + sizeof size, size, 0};
    *rest = (Bytes){field.data + size + 1, rest->size - sizeof size - size - 1, 0};
    return field;
}

Words parcel_take_words(Bytes *rest) {
    Words words = {};
    Bytes inner = parcel_take(rest);
    for (Bytes word; (word = parcel_take(&inner)).data;)
        words_add(&words, word.data);
    return words;
}

bool parcel_take_into(Bytes *rest, void *record, size_t size) {
    Bytes field = parcel_take(rest);
    if (!field.data || field.size != size)
        return false;
    memcpy(record, field.data, size);
    return true;
}

Bytes parcel_seal(Bytes parcel) {
    size_t room = ZSTD_compressBound(parcel.size);
    Bytes sealed = {arena_alloc(room + 1), 0, room + 1};
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    if (!packer)
        fail(EXIT_FAILURE, "out of memory");
    ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1);
    sealed.size = ZSTD_compress2(packer, sealed.data, room, parcel.data, parcel.size);
    ZSTD_freeCCtx(packer);
    return ZSTD_isError(sealed.size) ? (Bytes){} : sealed;
}

bool parcel_open(Bytes sealed, Bytes *parcel) {
    size_t sealed_size = ZSTD_findFrameCompressedSize(bytes_text(sealed), sealed.size);
    unsigned long long size = ZSTD_getFrameContentSize(bytes_text(sealed), sealed.size);
    if (ZSTD_isError(sealed_size) || size > LARGEST_PARCEL)
        return false;
    *parcel = (Bytes){arena_alloc(size + 1), size, size + 1};
    return ZSTD_decompress(parcel->data, size, sealed.data, sealed_size) == size;
}

#include "base/arena.h"

#include "base/fail.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
constexpr int CHUNK_BYTES = 0; // a chunk for each allocation, so that overruns show
#else
constexpr int CHUNK_BYTES = 64 << 10;
#endif
constexpr int ALIGNMENT = 16;

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
    size_t capacity;
    alignas(ALIGNMENT) char data[];
} ArenaChunk;

static ArenaMark top;

void *arena_alloc(size_t size) {
    size = size ? (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    if (top.chunk && size <= top.chunk->capacity - top.used) {
        top.used += size;
        return memset(top.chunk->data + top.used - size, 0, size);
    }
    size_t capacity = size > CHUNK_BYTES ? size : CHUNK_BYTES;
    ArenaChunk *chunk = calloc(1, sizeof *chunk + capacity);
    if (!chunk)
        fail(EXIT_FAILURE, "out of memory");
    chunk->previous = top.chunk;
    chunk->capacity = capacity;
    top = (ArenaMark){chunk, size};
    return chunk->data;
}

void *arena_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (items && needed <= *capacity)
        return items;
    size_t larger = needed > 2 * *capacity + 8 ? needed : 2 * *capacity + 8;
    void *copy = arena_alloc(larger * item_size);
    if (items)
        memcpy(copy, items, *capacity * item_size);
    *capacity = larger;
    return copy;
}

ArenaMark arena_mark() {
    return top;
}

void arena_release(ArenaMark mark) {
    while (top.chunk != mark.chunk) {
        ArenaChunk *previous = top.chunk->previous;
        free(top.chunk);
        top.chunk = previous;
    }
    top = mark;
}

static void keep(void *) {
}

void arena_adopt_json() {
    json_set_alloc_funcs(arena_alloc, keep);
}

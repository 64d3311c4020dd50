// The one owner of heap memory. Nothing is freed singly; loops release back to a mark.
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    struct ArenaChunk *chunk;
    size_t used;
} ArenaMark;

// Zeroed memory. Exits if there is none.
[[gnu::returns_nonnull]] void *arena_alloc(size_t size);

// Returns `items`, or a larger copy, with room for `needed` items. Updates `capacity`.
[[gnu::returns_nonnull]] void *arena_grow(void *items, size_t *capacity, size_t needed,
                                          size_t item_size);

ArenaMark arena_mark();
void arena_release(ArenaMark mark);

// Makes jansson allocate here, so that JSON values need no json_decref.
void arena_adopt_json();

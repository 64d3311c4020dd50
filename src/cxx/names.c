#include "cxx/names.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 1 << 16 };

static Name *slot_for(const Names *names, uint64_t hash) {
    size_t index = hash & (names->capacity - 1);
    while (names->slots[index].hash && names->slots[index].hash != hash)
        index = (index + 1) & (names->capacity - 1);
    return &names->slots[index];
}

static void grow(Names *names) {
    Names larger = {.capacity = names->capacity ? 4 * names->capacity : FIRST_CAPACITY,
                    .used = names->used};
    larger.slots = arena_alloc(larger.capacity * sizeof(Name));
    for (size_t i = 0; i < names->capacity; i++)
        if (names->slots[i].hash)
            *slot_for(&larger, names->slots[i].hash) = names->slots[i];
    *names = larger;
}

Name *names_find(Names *names, Token name) {
    if (4 * names->used >= 3 * names->capacity)
        grow(names);
    uint64_t hash = XXH3_64bits(name.text, name.size) | (uint64_t)1 << 63;
    Name *slot = slot_for(names, hash);
    names->used += !slot->hash;
    slot->hash = hash;
    return slot;
}

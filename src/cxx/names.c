#include "cxx/names.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

constexpr int FIRST_CAPACITY = 1 << 10;

// Never 0, which is an empty slot's.
static uint64_t hash_of(Token name) {
    return XXH3_64bits(name.text, name.size) | (uint64_t)1 << 63;
}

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

void names_mark(Names *names, Token name, unsigned marks) {
    if (2 * names->used >= names->capacity)
        grow(names);
    uint64_t hash = hash_of(name);
    Name *slot = slot_for(names, hash);
    names->used += !slot->hash;
    *slot = (Name){hash, slot->marks | marks};
}

unsigned names_marks(const Names *names, Token name) {
    return names->capacity ? slot_for(names, hash_of(name))->marks : 0;
}

#include "cxx/unused.h"

// The language, or nvcc's launch code, looks these up without the program naming them.
static bool is_implicit(Token name) {
    return *name.text == '_' || token_starts(name, "cuda") || token_is(name, "begin") ||
           token_is(name, "end") || token_is(name, "get") || token_is(name, "main");
}

void removables_add(Removables *list, Declaration declaration, const PlainDeclaration *plain,
                    size_t start, size_t end) {
    for (size_t i = 0; i < plain->declared_count; i++)
        if (is_implicit(*plain->declared[i]))
            return;
    const Token *first = declaration.tokens, *last = first + declaration.count - 1;
    Removable item = {
        .source = {(char *)first->text, (size_t)(last->text - first->text) + last->size, 0},
        .names = arena_alloc((plain->declared_count + declaration.count) * sizeof(Token)),
        .declared_count = plain->declared_count,
        .start = start,
        .end = end};
    for (size_t i = 0; i < plain->declared_count; i++)
        item.names[item.name_count++] = *plain->declared[i];
    for (const Token *token = first; token <= last; token++)
        if (token->kind == TOKEN_NAME)
            item.names[item.name_count++] = *token;
    list->items = arena_grow(list->items, &list->capacity, list->count + 1, sizeof item);
    list->items[list->count++] = item;
}

static void set_used(Removable *item, Names *names, bool is_used) {
    item->is_used = is_used;
    for (size_t i = item->declared_count; i < item->name_count; i++)
        names_find(names, item->names[i])->count += is_used ? 1 : UINT32_MAX;
}

static bool is_named(const Removable *item, Names *names) {
    for (size_t i = 0; i < item->declared_count; i++)
        if (names_find(names, item->names[i])->count)
            return true;
    return false;
}

// Backwards, as a declaration mostly uses earlier ones.
static void spread_use(Removables *list, Names *names) {
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (size_t i = list->count; i-- > 0;) {
            if (!list->items[i].is_used && is_named(&list->items[i], names)) {
                set_used(&list->items[i], names, true);
                has_spread = true;
            }
        }
    }
}

void removables_find_used(Removables *list, Names *names, Bytes witness) {
    for (size_t i = 0; i < list->count; i++)
        set_used(&list->items[i], names, false);
    spread_use(list, names);
    const char *seen = bytes_text(witness), *end = seen + witness.size;
    for (Removable *item = list->items; item < list->items + list->count; item++) {
        if (item->is_used)
            continue;
        const char *found =
            memmem(seen, (size_t)(end - seen), item->source.data, item->source.size);
        if (found)
            seen = found + item->source.size;
        else
            set_used(item, names, true);
    }
    spread_use(list, names);
}

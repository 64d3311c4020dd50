#include "cxx/difference.h"

#include <stdlib.h>

constexpr int MOST_CHANGES = 256;

static int compare_hashes(const void *left, const void *right) {
    return memcmp(left, right, sizeof(Hash));
}

// Marks the pieces from `first` to the end of the opening that the other version's does not have.
static size_t mark_changes(Version *version, const Version *other, size_t first) {
    size_t count = other->opening - first, changes = 0;
    Hash *hashes = arena_alloc(count * sizeof *hashes);
    for (size_t i = 0; i < count; i++)
        hashes[i] = other->outline.pieces[first + i].hash;
    qsort(hashes, count, sizeof *hashes, compare_hashes);
    for (size_t i = first; i < version->opening; i++) {
        Piece *piece = &version->outline.pieces[i];
        piece->is_changed = piece->kind == PIECE_DECLARATION &&
                            !bsearch(&piece->hash, hashes, count, sizeof *hashes, compare_hashes);
        changes += piece->is_changed;
    }
    return changes;
}

static Hash key_of_the_rest(const Outline *outline) {
    Hash key = {};
    for (size_t i = 0; i < outline->count; i++)
        if (!outline->pieces[i].is_changed)
            hash_nest(&key, "piece", outline->pieces[i].hash);
    return key;
}

static void note_changes(Difference *difference, const Version *version, Names *changed) {
    for (size_t i = 0; i < version->opening; i++) {
        const Piece *piece = &version->outline.pieces[i];
        if (!piece->is_changed)
            continue;
        difference->touches_main_file |= piece->in_main_file;
        difference->has_braces |= bytes_contain(piece->text, "{");
        for (Walk walk = walk_start(piece); walk_on(&walk);)
            if (walk.token.kind == TOKEN_NAME)
                names_mark(changed, walk.token, true);
    }
}

// Words in strings and directives count too: an alias or a pragma can name a function.
static void note_mentions(Difference *difference, Bytes text, const Names *changed) {
    const char *end = bytes_text(text) + text.size;
    for (const char *at = bytes_text(text); at < end; at++) {
        Token word = {TOKEN_NAME, at, 0};
        while (at < end && is_name_part(*at))
            at++;
        word.size = (size_t)(at - word.text);
        if (word.size && names_marks(changed, word))
            names_mark(&difference->shared_names, word, true);
    }
}

bool difference_find(Outline before, Outline after, Bytes other_text, Difference *difference) {
    size_t first, last;
    outlines_common_ends(&before, &after, &first, &last);
    *difference =
        (Difference){.versions = {{before, before.count - last}, {after, after.count - last}}};
    Version *versions = difference->versions;
    size_t changes = mark_changes(&versions[0], &versions[1], first) +
                     mark_changes(&versions[1], &versions[0], first);
    if (!changes || changes > MOST_CHANGES ||
        !hash_equal(key_of_the_rest(&before), key_of_the_rest(&after)))
        return false;
    Names changed = {};
    note_changes(difference, &versions[0], &changed);
    note_changes(difference, &versions[1], &changed);
    for (size_t i = 0; i < after.count; i++)
        if (!after.pieces[i].is_changed)
            note_mentions(difference, after.pieces[i].text, &changed);
    note_mentions(difference, other_text, &changed);
    return true;
}

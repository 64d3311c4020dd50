#include "base/spelling.h"

#include "base/units.h"

#include <ctype.h>

constexpr int LONGEST_COMPARED = 64;

// The fewest letters to add, drop or change.
static size_t distance(const char *word, const char *name) {
    size_t row[LONGEST_COMPARED + 1], length = strnlen(name, LONGEST_COMPARED);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *word; word++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t changed =
                diagonal + (tolower((unsigned char)*word) != tolower((unsigned char)name[j - 1]));
            diagonal = row[j];
            row[j] = MIN(changed, 1 + MIN(row[j], row[j - 1]));
        }
    }
    return row[length];
}

Spelling spelling_nearest(const char *word, Words names) {
    Spelling nearest = {};
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < names.count; i++) {
        size_t edits = distance(word, names.items[i]);
        // A shortened name, or one with a word in front, is nearer than its edits say.
        bool overlaps =
            strlen(word) + edits == strlen(names.items[i]) || text_ends(word, names.items[i]);
        size_t cost = overlaps ? edits : 2 * edits;
        if (cost < least)
            nearest = (Spelling){names.items[i], edits <= (strlen(word) > 4 ? 2 : 1)};
        least = MIN(least, cost);
    }
    return nearest;
}

#include "nvcc/fatbin.h"

#include <stdint.h>
#include <stdlib.h>

static const char SECTION[] = "\".section ", ROW[] = "\".quad ", ROW_END[] = "\\n\"\n",
                  ARRAY[] = "fatbinData[";

// Returns what follows the rows, or null.
static const char *read_rows(const char *at, Bytes *data) {
    while (text_starts(at, ROW)) {
        char *end = (char *)at + strlen(ROW) - 1;
        do {
            uint64_t word = strtoull(end + 1, &end, 16);
            bytes_append(data, &word, sizeof word);
        } while (*end == ',');
        if (!(at = text_after(end, ROW_END)))
            return nullptr;
    }
    return at;
}

bool fatbin_read(Bytes text, Fatbin *fatbin) {
    *fatbin = (Fatbin){};
    const char *start = bytes_text(text), *section = strstr(start, SECTION);
    const char *rows = section ? strstr(section, ROW) : nullptr,
               *rest = rows ? read_rows(rows, &fatbin->data) : nullptr;
    const char *length = rest && !strstr(rest, ROW) ? strstr(rest, ARRAY) : nullptr;
    if (!length)
        return false;
    section += strlen(SECTION);
    length += strlen(ARRAY);
    fatbin->section = text_copy(section, strcspn(section, ","));
    bytes_format(&fatbin->frame, "%.*s%.*s%s", (int)(rows - start), start, (int)(length - rest),
                 rest, length + strspn(length, "0123456789"));
    return true;
}

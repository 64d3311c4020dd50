#include "history/records.h"

#include "base/file.h"

// It cannot occur inside a string, where its quotes would be escaped.
static const char OPENING[] = "{\"version\":";

void records_append(const char *path, const json_t *record) {
    // The newline goes first, to end a line that a kill cut short.
    file_append(path, bytes_view(text_format("\n%s", json_line(record).data)));
}

Words records_read(const char *path) {
    Words records = {0};
    Bytes file;
    if (!file_read(path, &file))
        return records;
    char *end = file.data + file.size;
    for (char *at = file.data; (at = memmem(at, (size_t)(end - at), OPENING, strlen(OPENING)));) {
        // A record ends where the next begins. With a newline between them, it needs no copy.
        char **previous = records.count ? &records.items[records.count - 1] : NULL;
        if (previous && at[-1] == '\n')
            at[-1] = '\0';
        else if (previous)
            *previous = text_copy(*previous, (size_t)(at - *previous));
        words_add(&records, at++);
    }
    return records;
}

json_t *record_parse(const char *text) {
    return json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);
}

#include "history/records.h"

#include "base/file.h"

// It cannot occur inside a string, where its quotes would be escaped.
static const char OPENING[] = "{\"version\":";

void records_append(const char *path, const json_t *record) {
    // The newline goes first, to end a line that a kill cut short.
    file_append(path, bytes_view(text_format("\n%s", json_line(record).data)));
}

bool records_next(Bytes *rest, Bytes *record) {
    char *start = memmem(rest->data, rest->size, OPENING, strlen(OPENING));
    if (!start)
        return false;
    size_t size = rest->size - (size_t)(start - rest->data);
    char *next = memmem(start + 1, size - 1, OPENING, strlen(OPENING));
    *record = (Bytes){start, next ? (size_t)(next - start) : size, 0};
    *rest = (Bytes){start + record->size, size - record->size, 0};
    return true;
}

Words records_read(const char *path) {
    Words records = {};
    Bytes rest, record;
    if (!file_read(path, &rest))
        return records;
    while (records_next(&rest, &record)) {
        // With a newline between it and the next, it needs no copy.
        if (rest.size && rest.data[-1] == '\n')
            rest.data[-1] = '\0';
        else if (rest.size)
            record.data = text_copy(record.data, record.size);
        words_add(&records, record.data);
    }
    return records;
}

json_t *record_parse(const char *text) {
    return json_loads(text, JSON_DISABLE_EOF_CHECK, nullptr);
}

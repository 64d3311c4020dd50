#include "report/saved.h"

#include "report/analysis.h"

#include <errno.h>
#include <limits.h>

// The next character that starts or ends a value, which is left unread. Also passes a UTF-8 mark.
static int peek(FILE *file) {
    int next = getc(file);
    while (next > 0 && strchr(" \t\r\n,:\xEF\xBB\xBF", next))
        next = getc(file);
    return next == EOF ? EOF : ungetc(next, file);
}

static bool take(FILE *file, int wanted) {
    return peek(file) == wanted && getc(file) == wanted;
}

static json_t *read_value(FILE *file) {
    peek(file);
    return json_loadf(file, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, nullptr);
}

static bool read_files(FILE *file, json_t *seconds_by_object) {
    bool is_whole = take(file, '[');
    while (is_whole && !take(file, ']')) {
        char object[PATH_MAX];
        ArenaMark mark = arena_mark();
        const json_t *entry = read_value(file);
        double seconds = json_number_at(entry, "seconds");
        is_whole = entry != nullptr;
        TEXT_STORE(object, json_text_at(entry, "object"));
        arena_release(mark);
        json_object_set_new(seconds_by_object, object,
                            json_real(seconds + json_number_at(seconds_by_object, object)));
    }
    return is_whole;
}

static bool read_members(FILE *file, const SavedReport *saved) {
    bool is_whole = take(file, '{');
    while (is_whole && !take(file, '}')) {
        const char *key = json_string_value(read_value(file));
        if (text_equal(key, "files")) {
            is_whole = read_files(file, saved->seconds);
            continue;
        }
        json_t *value = key ? read_value(file) : nullptr;
        is_whole = value && json_object_set_new(saved->head, key, value) == 0;
        // jansson takes the character after a number too, which may be the last brace.
        if (json_is_number(value) && peek(file) == EOF)
            break;
    }
    return is_whole;
}

SavedReport saved_report_read(const char *path) {
    SavedReport saved = {json_object(), json_object()};
    FILE *file = fopen(path, "re");
    bool is_whole = file && read_members(file, &saved);
    if (!file || ferror(file))
        fail(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
    fclose(file);
    if (!is_whole)
        fail(EXIT_USAGE, "%s is cut short, or is not a JSON object in UTF-8", path);
    if (json_number_at(saved.head, "version") != REPORT_FORMAT ||
        !json_is_object(json_object_get(saved.head, "totals")))
        fail(EXIT_USAGE, "%s is not from forge-parallel report --json (version %d)", path,
             REPORT_FORMAT);
    return saved;
}

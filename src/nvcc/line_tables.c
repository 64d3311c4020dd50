#include "nvcc/line_tables.h"

#include "base/path.h"

#include <inttypes.h>
#include <sys/stat.h>

bool line_table_sources(Bytes ptx, Words *sources) {
    for (const char *at = bytes_text(ptx); (at = strstr(at, "\t.file\t")); at++) {
        const char *name = at + strcspn(at, "\"\n");
        size_t size = *name == '"' ? strcspn(++name, "\"\\\n") : 0;
        if (name[size] != '"')
            return false;
        words_add(sources, text_copy(name, size));
    }
    return true;
}

Bytes line_table_stamps(Words sources) {
    Bytes stamps = {};
    struct stat status;
    for (size_t i = 0; i < sources.count; i++)
        if (stat(sources.items[i], &status) == 0)
            bytes_format(&stamps, "%jd %jd %s\n", (intmax_t)status.st_mtime,
                         (intmax_t)status.st_size, sources.items[i]);
    return stamps;
}

// As DWARF writes them: seven bits to a byte.
static Bytes encode_stamp(uintmax_t time, uintmax_t size) {
    Bytes encoded = {};
    uintmax_t numbers[] = {time, size};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        do {
            unsigned char byte =
                (unsigned char)((numbers[i] & 0x7f) | (numbers[i] > 0x7f ? 0x80 : 0));
            bytes_append(&encoded, &byte, 1);
        } while (numbers[i] >>= 7);
    }
    return encoded;
}

// An entry is the file's last name, a NUL, the number of its folder, and the stamp.
static bool replace_stamp(Bytes code, const char *name, Bytes old_stamp, Bytes new_stamp) {
    size_t replaced = 0, skipped = strlen(name) + 2;
    const char *end = code.data + code.size;
    for (char *at = code.data; (at = memmem(at, (size_t)(end - at), name, skipped - 1)); at++) {
        if ((size_t)(end - at) < skipped + old_stamp.size ||
            memcmp(at + skipped, old_stamp.data, old_stamp.size) != 0)
            continue;
        memcpy(at + skipped, new_stamp.data, new_stamp.size);
        replaced++;
    }
    return replaced > 0;
}

bool line_table_retime(Bytes code, Bytes stamps) {
    Words lines = words_split(bytes_text(stamps), "\n"), seen = {}, paths = {};
    bool is_whole = true, has_changed = false, has_twins = false;
    for (size_t i = 0; i < lines.count; i++) {
        char *path;
        uintmax_t time = strtoumax(lines.items[i], &path, 10), size = strtoumax(path, &path, 10);
        struct stat status;
        if (words_have(paths, ++path))
            continue;
        words_add(&paths, path);
        // The entries of two such files could not be told apart.
        const char *entry = text_format("%ju %s", size, path_name(path));
        has_twins |= words_have(seen, entry);
        words_add(&seen, entry);
        if (stat(path, &status) != 0 || (uintmax_t)status.st_size != size)
            return false;
        if ((uintmax_t)status.st_mtime == time)
            continue;
        has_changed = true;
        Bytes old_stamp = encode_stamp(time, size),
              new_stamp = encode_stamp((uintmax_t)status.st_mtime, size);
        is_whole &= old_stamp.size == new_stamp.size &&
                    replace_stamp(code, path_name(path), old_stamp, new_stamp);
    }
    return is_whole && !(has_changed && has_twins);
}

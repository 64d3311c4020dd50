#include "cache/inputs.h"

#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "cache/digest.h"
#include "preload/events.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum {
    INPUT_FILE,
    INPUT_PRESENT,
    INPUT_LISTING,
    INPUT_ABSENT, // a folder, then paths that must not exist, each of which it is the last part of
    INPUT_VARIABLE,
    INPUT_FOLDER
} InputKind;

// Followed by `size` bytes of names, each with its NUL.
typedef struct {
    uint32_t kind, size;
    Hash value;
    Hash signature; // while the file has this one, there is no need to look closer
} Record;

typedef struct {
    const Observation *observation;
    Inputs *inputs;
    const char *working_folder;
    json_t *seen, *written, *absent, *homes;
    bool has_source;
} Reading;

static const char CHANGED_MEANWHILE[] = "an input changed during the compile";

static Hash value_of_listing(const char *folder) {
    struct dirent **entries;
    Hash value = {};
    int count = scandir(folder, &entries, nullptr, alphasort);
    for (int i = 0; i < count; i++) {
        hash_text(&value, "entry", entries[i]->d_name);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return value;
}

static Hash value_now(Store store, InputKind kind, const char *name) {
    Hash value = {};
    struct stat status;
    if (kind == INPUT_FILE)
        return digest_file(store, name, &value, &status) ? value : (Hash){};
    if (kind == INPUT_PRESENT)
        return (Hash){stat(name, &status) == 0 ? status.st_mode & S_IFMT : 0, 0};
    if (kind == INPUT_LISTING)
        return value_of_listing(name);
    hash_text(&value, "text", kind == INPUT_VARIABLE ? getenv(name) : path_absolute(".", nullptr));
    return value;
}

static void add_record(Inputs *inputs, Record record, Bytes names) {
    record.size = (uint32_t)names.size + 1;
    bytes_append(&inputs->list, &record, sizeof record);
    bytes_append(&inputs->list, names.data, record.size);
}

static void add_value(Reading *reading, InputKind kind, const char *name) {
    add_record(reading->inputs,
               (Record){kind, .value = value_now(reading->observation->store, kind, name)},
               bytes_view(name));
}

void inputs_add_folder(Inputs *inputs) {
    const char *name = "the working folder";
    add_record(inputs, (Record){INPUT_FOLDER, .value = value_now((Store){}, INPUT_FOLDER, name)},
               bytes_view(name));
}

// `opened` is the change time that the compiler saw, or -1 for a program.
static const char *add_file(Reading *reading, const char *path, long long opened) {
    const Observation *observation = reading->observation;
    Record record = {.kind = INPUT_FILE};
    struct stat status;
    if (!digest_file(observation->store, path, &record.value, &status))
        return path_exists(path) ? "an input is not an ordinary file" : CHANGED_MEANWHILE;
    if (opened < 0 ? !is_an_earlier_tick(status.st_ctim, observation->started)
                   : opened != in_nanoseconds(status.st_ctim))
        return CHANGED_MEANWHILE;
    const char *extension = strrchr(path_name(path), '.');
    if (TEXT_IS_ANY(extension, ".gch", ".pch") || strstr(path, ".gch/"))
        return "a precompiled header";
    if (TEXT_IS_ANY(extension, ".gcm", ".pcm"))
        return "C++ modules";
    reading->has_source |= text_equal(path, observation->source);
    reading->inputs->has_relative_paths |= *path != '/';
    record.signature = file_signature(&status);
    add_record(reading->inputs, record, bytes_view(path));
    return nullptr;
}

// The nearest folder above the path that exists. Nothing can appear at the path without changing
// that folder, unless the way leads through a broken link; then it is "", which never has a
// signature.
static const char *home_of(Reading *reading, const char *path) {
    const char *parent = path_parent(path),
               *home = json_string_value(json_object_get(reading->homes, parent));
    struct stat status;
    if (!home) {
        bool is_folder = stat(parent, &status) == 0 && S_ISDIR(status.st_mode);
        home = is_folder ? parent : text_equal(parent, path) ? "" : home_of(reading, parent);
        json_object_set_new_nocheck(reading->homes, parent, json_string_nocheck(home));
    }
    return text_equal(home, parent) && lstat(path, &status) == 0 ? "" : home;
}

static void note_absent(Reading *reading, const char *path) {
    const char *home = home_of(reading, path);
    if (!json_object_get(reading->absent, home))
        json_object_set_new_nocheck(reading->absent, home, json_array());
    json_array_append_new(json_object_get(reading->absent, home), json_string_nocheck(path));
}

static void add_absent(Reading *reading) {
    const char *folder;
    json_t *paths;
    json_object_foreach(reading->absent, folder, paths) {
        Record record = {.kind = INPUT_ABSENT};
        struct stat status;
        if (stat(folder, &status) == 0 &&
            is_an_earlier_tick(status.st_ctim, reading->observation->started))
            record.signature = file_signature(&status);
        Bytes names = bytes_view(folder);
        for (size_t i = 0; i < json_array_size(paths); i++)
            bytes_format(&names, "%c%s", '\0', json_string_value(json_array_get(paths, i)));
        add_record(reading->inputs, record, names);
    }
}

static bool is_within(const char *path, const char *folder) {
    const char *rest = text_after(path, folder);
    return rest && (!*rest || *rest == '/');
}

static bool is_ignored(const Reading *reading, const char *path) {
    const Words *folders = &reading->observation->ignored_folders;
    for (size_t i = 0; i < folders->count; i++)
        if (is_within(path, folders->items[i]))
            return true;
    // /proc/self/cwd is how cache.base_dir names the working folder.
    return (text_starts(path, "/proc/") && !text_starts(path, "/proc/self/cwd/")) ||
           text_starts(path, "/sys/") ||
           TEXT_IS_ANY(path, "/dev/null", "/dev/urandom", "/dev/tty") ||
           text_starts(path_name(path), "tmpxft_");
}

// These say where things are, or who is building. What they lead to is in the trace.
static bool is_incidental(const char *variable) {
    return TEXT_IS_ANY(variable, "PATH", "PWD", "TMPDIR", "TMP", "TEMP", "TEMPDIR", "MAKEFLAGS",
                       "TERM", "LD_PRELOAD") ||
           text_starts(variable, "FORGE_");
}

static const char *read_event(Reading *reading, EventKind kind, char *text) {
    if (kind == EVENT_DOUBT)
        return text;
    if (kind == EVENT_VARIABLE) {
        if (!is_incidental(text))
            add_value(reading, INPUT_VARIABLE, text);
        return nullptr;
    }
    long long opened = kind == EVENT_READ ? strtoll(text, &text, 10) : -1;
    const char *path = text + (kind == EVENT_READ && *text);
    if (is_ignored(reading, path) || json_object_get(reading->written, path))
        return nullptr;
    if (kind == EVENT_READ || kind == EVENT_PROGRAM)
        return add_file(reading, path, opened);
    const char *temporaries = getenv("TMPDIR");
    if (kind == EVENT_ABSENT)
        note_absent(reading, path);
    else if (kind == EVENT_FOUND && !path_exists(path))
        return CHANGED_MEANWHILE;
    else if (!is_within(reading->working_folder, path) &&
             !TEXT_IS_ANY(path, "/tmp", temporaries ? temporaries : ""))
        add_value(reading, kind == EVENT_LISTED ? INPUT_LISTING : INPUT_PRESENT, path);
    return nullptr;
}

Observation observation_start(Store store, const char *source) {
    Observation observation = {
        .store = store, .source = source, .ignored_folders = WORDS(path_parent(store.folder))};
    clock_gettime(CLOCK_REALTIME_COARSE, &observation.started);
    return observation;
}

const char *inputs_from_events(const Observation *observation, Bytes events, Inputs *inputs) {
    *inputs = (Inputs){};
    Reading reading = {observation,
                       inputs,
                       path_absolute(".", nullptr),
                       json_object(),
                       json_object(),
                       json_object(),
                       json_object(),
                       !observation->source && events.size};
    const char *end = bytes_text(events) + events.size;
    for (char *event = (char *)bytes_text(events); event < end; event += strlen(event) + 1) {
        if (*event != EVENT_WRITTEN || is_ignored(&reading, event + 1) ||
            json_object_get(reading.written, event + 1))
            continue;
        json_object_set_new_nocheck(reading.written, event + 1, json_true());
        if (path_exists(event + 1))
            words_add(&inputs->written, event + 1);
    }
    for (char *event = (char *)bytes_text(events); event < end; event += strlen(event) + 1) {
        if (!*event || *event == EVENT_WRITTEN || json_object_get(reading.seen, event))
            continue;
        json_object_set_new_nocheck(reading.seen, event, json_true());
        const char *obstacle = read_event(&reading, (EventKind)*event, event + 1);
        if (obstacle)
            return obstacle;
    }
    add_absent(&reading);
    return reading.has_source ? nullptr : "the compiler does not show what it reads";
}

static const char *first_present(const char *names, const char *end) {
    struct stat status;
    for (const char *path = names + strlen(names) + 1; path < end; path += strlen(path) + 1)
        if (stat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR))
            return path;
    return nullptr;
}

// Moves `at` past one record. Returns its names, or null at the end.
static const char *next_record(Bytes list, size_t *at, Record *record) {
    if (*at + sizeof *record >= list.size)
        return nullptr;
    memcpy(record, list.data + *at, sizeof *record);
    *at += sizeof *record + record->size;
    return list.data + *at - record->size;
}

static const char *look_closer(Store store, const Record *record, const char *name) {
    if (record->kind == INPUT_ABSENT)
        return first_present(name, name + record->size);
    return hash_equal(record->value, value_now(store, record->kind, name)) ? nullptr : name;
}

const char *inputs_adopt(Store store, Bytes list) {
    Record record;
    const char *name, *differs = nullptr;
    for (size_t at = 0; !differs && (name = next_record(list, &at, &record));) {
        struct stat status;
        // An absent path may have a nearer folder here than the one that it is listed under.
        bool is_signed =
            record.kind == INPUT_FILE && stat(name, &status) == 0 && file_has_settled(&status);
        record.signature = is_signed ? file_signature(&status) : (Hash){};
        memcpy((char *)name - sizeof record, &record, sizeof record);
        differs = look_closer(store, &record, name);
    }
    return differs;
}

const char *inputs_changed(Store store, Bytes list) {
    Record record;
    const char *name, *changed = nullptr;
    for (size_t at = 0; !changed && (name = next_record(list, &at, &record));) {
        struct stat status;
        if (!hash_equal(record.signature, (Hash){}) && stat(name, &status) == 0 &&
            hash_equal(record.signature, file_signature(&status)))
            continue;
        changed = look_closer(store, &record, name);
    }
    return changed;
}

bool inputs_have_file_in(Bytes list, const char *folder) {
    Record record;
    const char *name;
    for (size_t at = 0; (name = next_record(list, &at, &record));)
        if (record.kind == INPUT_FILE && is_within(name, folder))
            return true;
    return false;
}

Bytes inputs_text(Bytes list, const char *ending) {
    Bytes text = bytes_view("");
    Record record;
    const char *name;
    for (size_t at = 0; (name = next_record(list, &at, &record));)
        if (record.kind == INPUT_FILE && text_ends(name, ending))
            bytes_format(&text, "\n%s", file_text(name));
    return text;
}

#include "cache/plain_stage.h"

#include "base/file.h"
#include "cache/host_key.h"

enum { PART_STDOUT, PART_STDERR, FIRST_FILE_PART };

// Copies the stage's outputs to or from an entry.
static bool transfer_outputs(const ToolCall *call, Entry *entry, bool from_entry) {
    size_t part = FIRST_FILE_PART;
    for (const ToolFile *file = call->files; file < call->files + call->file_count; file++) {
        if (file->role != FILE_OUTPUT)
            continue;
        if (part == ENTRY_PARTS || !(from_entry ? file_write(file->path, entry->parts[part])
                                                : file_read(file->path, &entry->parts[part])))
            return false;
        part++;
    }
    return true;
}

// Messages are replayed only if the key fixes the lines that they name.
static Outcome reuse_with_key(const Lookup *lookup, Hash key, bool replays_messages) {
    Entry entry;
    if (store_get(lookup->store, key, &entry) && transfer_outputs(&lookup->call, &entry, true)) {
        lookup_count_hit(lookup, replays_messages ? "same input" : "same tokens", entry.seconds);
        return (Outcome){.out = entry.parts[PART_STDOUT], .err = entry.parts[PART_STDERR]};
    }
    Finished finished = lookup_miss(lookup, "new input or flags");
    const Outcome *outcome = &finished.outcome;
    entry = (Entry){{outcome->out, outcome->err}, finished.seconds};
    bool is_silent = !outcome->out.size && !outcome->err.size;
    if (!outcome->status && (is_silent || replays_messages) &&
        transfer_outputs(&lookup->call, &entry, false))
        store_put(lookup->store, key, &entry);
    return *outcome;
}

// ptxas copies the size and time of each source that a .file line names into the line tables.
// False if a name is not plain enough to look up.
static bool add_named_sources(Hash *key, Bytes ptx) {
    for (const char *at = bytes_text(ptx); (at = strstr(at, "\t.file\t")); at++) {
        const char *name = at + strcspn(at, "\"\n");
        size_t size = *name == '"' ? strcspn(++name, "\"\\\n") : 0;
        if (name[size] != '"')
            return false;
        hash_file_identity(key, "source", text_copy(name, size));
    }
    return true;
}

Outcome plain_stage_reuse_or_run(const Lookup *lookup) {
    const ToolCall *call = &lookup->call;
    Hash key = lookup_key(lookup, "whole input");
    ArenaMark mark = arena_mark();
    for (const ToolFile *file = call->files; file < call->files + call->file_count; file++) {
        Bytes contents = {0};
        if (file->role == FILE_INPUT && !file_read(file->path, &contents))
            return lookup_miss(lookup, "unreadable input").outcome;
        if (lookup->work.kind == STAGE_PTXAS && !add_named_sources(&key, contents))
            return lookup_miss(lookup, "line tables with an unusual file name").outcome;
        hash_bytes(&key, "file", contents);
        arena_release(mark);
    }
    return reuse_with_key(lookup, key, true);
}

Outcome host_stage_reuse_or_run(const Lookup *lookup) {
    Hash key;
    ArenaMark mark = arena_mark();
    const char *obstacle = host_key(lookup, &key);
    arena_release(mark);
    return obstacle ? lookup_miss(lookup, obstacle).outcome : reuse_with_key(lookup, key, false);
}

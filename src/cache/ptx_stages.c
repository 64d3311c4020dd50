#include "cache/ptx_stages.h"

#include "base/file.h"
#include "cache/splitting.h"
#include "nvcc/line_tables.h"

enum { PART_STDOUT, PART_STDERR, PART_STAMPS, FIRST_FILE_PART };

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

// Null, or why there is no key.
static const char *add_inputs(const Lookup *lookup, Hash *key, Words *sources) {
    const ToolCall *call = &lookup->call;
    for (const ToolFile *file = call->files; file < call->files + call->file_count; file++) {
        Bytes contents = {};
        if (file->role == FILE_INPUT && !file_read(file->path, &contents))
            return "unreadable input";
        if (lookup->work.kind == STAGE_PTXAS && !line_table_sources(contents, sources))
            return "line tables (-lineinfo) with an unusual file name";
        hash_bytes(key, "file", contents);
    }
    for (size_t i = 0; i < sources->count; i++)
        hash_text(key, "size", text_format("%ju", (uintmax_t)file_size(sources->items[i])));
    return nullptr;
}

static bool reuse(const Lookup *lookup, Hash key, Outcome *outcome) {
    Entry entry;
    if (!store_get(lookup->store, key, &entry) ||
        (entry.parts[FIRST_FILE_PART].size &&
         !line_table_retime(entry.parts[FIRST_FILE_PART], entry.parts[PART_STAMPS])) ||
        !transfer_outputs(&lookup->call, &entry, true))
        return false;
    lookup_count_hit(lookup, "same input", entry.seconds);
    *outcome = (Outcome){.out = entry.parts[PART_STDOUT], .err = entry.parts[PART_STDERR]};
    return true;
}

Outcome ptx_stage_reuse_or_run(const Lookup *lookup) {
    const JobContext *context = lookup->context;
    Hash key = lookup_key(lookup, "whole input");
    Words sources = {};
    Outcome outcome;
    const char *obstacle = add_inputs(lookup, &key, &sources);
    if (obstacle)
        return lookup_bypass(lookup, obstacle).outcome;
    Hash split_key = key;
    hash_text(&split_key, "split", "");
    if (reuse(lookup, key, &outcome))
        return outcome;
    if (splitting_is_allowed(context, &lookup->work) && reuse(lookup, split_key, &outcome)) {
        context->job->has_split_cubin = true;
        return outcome;
    }
    Bytes stamps = line_table_stamps(sources);
    Finished finished = lookup_miss(lookup, "new input or flags");
    Entry entry = {{finished.outcome.out, finished.outcome.err, stamps}, finished.seconds};
    bool may_be_split = lookup->work.kind == STAGE_PTXAS && context->job->has_split_cubin;
    if (!finished.outcome.status && bytes_equal(stamps, line_table_stamps(sources)) &&
        transfer_outputs(&lookup->call, &entry, false))
        store_put(lookup->store, may_be_split ? split_key : key, &entry);
    return finished.outcome;
}

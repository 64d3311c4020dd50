// The command line of one stage, taken apart by a table of the flags known to be safe to cache.
#pragma once

#include "base/hash.h"
#include "sched/stage.h"

typedef enum {
    FILE_INPUT,
    FILE_OUTPUT,
    FILE_STUB,       // cicc's host-side launch code
    FILE_BY_PRODUCT, // written by cicc, read by nothing
    FILE_MODULE_ID,  // cicc reads it, or writes it if `writes_module_id`
    FILE_FATBIN_NAME // no file yet: a name for the stub to include
} FileRole;

typedef struct {
    FileRole role;
    size_t word, offset; // where the path starts
    const char *path;
} ToolFile;

typedef struct {
    Words words;
    const char *bypass; // why it cannot be cached, or null
    Hash flags;         // everything but the names of its files, and:
    Hash source;        // the name and the random seed of the file that is being compiled
    bool has_line_info, writes_module_id;
    ToolFile *files;
    size_t file_count, file_capacity;
} ToolCall;

ToolCall tool_call_parse(StageKind kind, Words words);
// The first file with this role, or null.
const char *tool_call_path(const ToolCall *call, FileRole role);
// Whether a file with this role is an input, or an output that a later stage needs.
bool tool_call_reads(const ToolCall *call, FileRole role);
bool tool_call_makes(const ToolCall *call, FileRole role);
// The same call on files of the same names in `folder`.
ToolCall tool_call_in(const ToolCall *call, const char *folder);
// The same call on files in `folder` that always have the same names. "" gives relative names.
ToolCall tool_call_moved(const ToolCall *call, const char *folder);

// A stub names itself and the fatbin. These swap the names of one run for placeholders, and back.
Bytes stub_without_names(const ToolCall *call, Bytes stub);
Bytes stub_with_names(const ToolCall *call, Bytes stub);
// Reads the stub, without names. It is empty if the call makes none.
bool tool_call_read_stub(const ToolCall *call, Bytes *stub);

// For a stage that does not run under the trace: tells the trace what it would have seen.
void tool_call_note_in_trace(const ToolCall *call);
// Whether ptxas could take long on this file. A smaller one takes it about a second, or less.
bool is_large_ptx(const char *path);
// The library that cicc loads.
const char *tool_call_libdevice();

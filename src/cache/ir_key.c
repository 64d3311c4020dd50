#include "cache/ir_key.h"

#include "base/file.h"
#include "cache/lexer.h"

#include <stdlib.h>

enum { LINE_ALIGNMENT = 2048 };

static bool in_project_file(const Lexer *lexer, const char *toolkit_folder) {
    return !lexer->in_system_header && lexer->file.size &&
           !(toolkit_folder && text_starts(lexer->file.text + 1, toolkit_folder));
}

Bytes pad_to_stable_lines(Bytes text, const char *toolkit_folder) {
    char newlines[LINE_ALIGNMENT];
    memset(newlines, '\n', sizeof newlines);
    Bytes padded = {0};
    padded.data = arena_grow(NULL, &padded.capacity, text.size + text.size / 4 + 1, 1);
    Lexer lexer = lexer_start(text), before = lexer;
    const char *copied = lexer.at;
    long added = 0;
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_MARKER)
            continue;
        if (!tokens_equal(before.file, lexer.file) &&
            (in_project_file(&before, toolkit_folder) || in_project_file(&lexer, toolkit_folder))) {
            long missing =
                (LINE_ALIGNMENT - (lexer.physical_line + added) % LINE_ALIGNMENT) % LINE_ALIGNMENT;
            bytes_append(&padded, copied, (size_t)(lexer.line_start - copied));
            bytes_append(&padded, newlines, (size_t)missing);
            copied = lexer.line_start;
            added += missing;
        }
        before = lexer;
    }
    bytes_append(&padded, copied, (size_t)(lexer.end - copied));
    return padded;
}

static bool write_inputs(const ToolCall *call, DeviceInput input, DevicePass pass) {
    ArenaMark mark = arena_mark();
    Bytes text = pass == PASS_KEY ? pad_to_stable_lines(input.text, getenv("TOP")) : input.text;
    bool written = file_append(tool_call_path(call, FILE_INPUT), text) &&
                   (call->writes_module_id ||
                    file_append(tool_call_path(call, FILE_MODULE_ID), input.module_id));
    arena_release(mark);
    return written;
}

DeviceOutput device_pass_run(const Lookup *lookup, DeviceInput input, DevicePass pass) {
    DeviceOutput output = {0};
    const char *folder = lookup_scratch_folder(lookup);
    if (!folder)
        return output;
    ToolCall call = tool_call_moved(&lookup->call, folder);
    Work work = lookup->work;
    work.kind = STAGE_KEY;
    work.command.words = call.words;
    if (pass == PASS_KEY)
        words_add(&work.command.words, "-lto");
    if (write_inputs(&call, input, pass)) {
        output.finished = admit_and_run(lookup->context, work);
        output.succeeded = !output.finished.outcome.status &&
                           file_read(tool_call_path(&call, FILE_OUTPUT), &output.code) &&
                           output.code.size &&
                           file_read(tool_call_path(&call, FILE_STUB), &output.stub) &&
                           file_read(tool_call_path(&call, FILE_MODULE_ID), &output.module_id);
        output.stub = stub_without_names(&call, output.stub);
    }
    folder_remove(folder);
    return output;
}

Hash ir_key(const Lookup *lookup, const DeviceOutput *key_pass) {
    Hash key = lookup_key(lookup, "device IR");
    hash_bytes(&key, "IR", key_pass->code);
    return key;
}

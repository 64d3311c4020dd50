#include "cache/ir_key.h"

#include "base/file.h"
#include "cxx/key_input.h"
#include "cxx/positions.h"

#include <stdlib.h>

static bool write_inputs(const ToolCall *call, DeviceInput input, DevicePass pass) {
    ArenaMark mark = arena_mark();
    Bytes text = pass == PASS_KEY ? pad_to_stable_lines(input.text, getenv("TOP")) : input.text;
    bool written = file_append(tool_call_path(call, FILE_INPUT), text) &&
                   (call->writes_module_id ||
                    file_append(tool_call_path(call, FILE_MODULE_ID), input.module_id));
    arena_release(mark);
    return written;
}

static DeviceOutput run_pass(const Lookup *lookup, DeviceInput input, DevicePass pass) {
    DeviceOutput output = {0};
    const char *folder = job_scratch_folder(lookup->context->job);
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

static DeviceOutput run_unnumbered_pass(const Lookup *lookup, DeviceInput input) {
    Unnumbered source = unnumber_lines(input.text, getenv("TOP"));
    DeviceOutput output = run_pass(lookup, (DeviceInput){source.text, input.module_id}, PASS_KEY);
    output.succeeded = output.succeeded && !output.finished.outcome.err.size &&
                       renumber_stub(&source, &output.stub);
    return output;
}

// Line numbers stay where the code, or a message, could show them.
DeviceOutput device_pass_run(const Lookup *lookup, DeviceInput input, DevicePass pass) {
    if (pass == PASS_KEY && *lookup->context->job->silent_host_input &&
        !lookup->call.has_line_info && !observes_lines(input.text)) {
        DeviceOutput output = run_unnumbered_pass(lookup, input);
        if (output.succeeded || output.finished.outcome.status)
            return output;
    }
    return run_pass(lookup, input, pass);
}

Hash ir_key(const Lookup *lookup, const DeviceOutput *key_pass) {
    Hash key = lookup_key(lookup, "device IR");
    hash_bytes(&key, "IR", key_pass->code);
    return key;
}

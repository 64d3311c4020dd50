#include "cache/ir_key.h"

#include "base/file.h"
#include "cache/remote_stage.h"
#include "cxx/key_input.h"
#include "cxx/positions.h"

#include <stdlib.h>

static DeviceOutput run_pass(const Lookup *lookup, DeviceInput input, DevicePass pass) {
    DeviceOutput output = {};
    ToolCall call;
    Bytes text = pass == PASS_KEY ? pad_to_stable_lines(input.text, getenv("TOP")) : input.text;
    const char *folder = lookup_stage_elsewhere(lookup, text, input.module_id, &call);
    if (!folder)
        return output;
    Work work = lookup->work;
    work.kind = STAGE_KEY;
    work.command.words = call.words;
    if (pass == PASS_KEY)
        words_add(&work.command.words, "-lto");
    remote_stage_offer(lookup, &call, &work);
    output.finished = admit_and_run(lookup->context, work);
    output.succeeded = !output.finished.outcome.status &&
                       file_read(tool_call_path(&call, FILE_OUTPUT), &output.code) &&
                       output.code.size && tool_call_read_stub(&call, &output.stub);
    file_read(tool_call_path(&call, FILE_MODULE_ID), &output.module_id);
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
    if (pass == PASS_KEY && !lookup->context->job->host_pass_had_messages &&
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

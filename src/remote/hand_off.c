#include "remote/hand_off.h"

#include "base/file.h"
#include "base/path.h"
#include "cxx/lexer.h"

#include <sys/wait.h>
#include <unistd.h>

static bool link_inputs(const ToolCall *call, const ToolCall *moved) {
    for (size_t i = 0; i < call->file_count; i++)
        if (tool_call_reads(call, call->files[i].role) &&
            link(call->files[i].path, moved->files[i].path) != 0)
            return false;
    return true;
}

static bool fetch_outputs(const ToolCall *call, const ToolCall *moved, const ToolCall *relative) {
    for (size_t i = 0; i < call->file_count; i++) {
        FileRole role = call->files[i].role;
        Bytes contents;
        if (!tool_call_makes(call, role))
            continue;
        if (!file_read(moved->files[i].path, &contents))
            return false;
        if (role == FILE_STUB)
            contents = stub_with_names(call, stub_without_names(relative, contents));
        if (!file_write(call->files[i].path, contents))
            return false;
    }
    return true;
}

// Line tables name such a source by the folder that cicc runs in.
static bool must_stay_in_this_folder(const ToolCall *call) {
    Bytes text;
    if (!call->has_line_info || !file_read(tool_call_path(call, FILE_INPUT), &text))
        return false;
    Words files = marked_files(text, true);
    for (size_t i = 0; i < files.count; i++)
        if (!strchr("/<", *files.items[i]))
            return true;
    return false;
}

// nvcc's temporary names hold a process id, which would make every call look new to another
// cache. So the stage runs in a folder of its own, on files that always have the same names.
Finished hand_off_or_run(const JobContext *context, Work work, const ToolCall *call) {
    const char *launcher = context->settings.stage_launcher;
    if (!launcher || (work.kind != STAGE_CICC && work.kind != STAGE_PTXAS) || call->bypass ||
        context->job->keeps_intermediates || must_stay_in_this_folder(call))
        return admit_and_run(context, work);
    const char *folder = job_scratch_folder(context->job);
    ToolCall moved = tool_call_moved(call, folder ? folder : "");
    if (!folder || !link_inputs(call, &moved))
        return admit_and_run(context, work);

    ToolCall relative = tool_call_moved(call, "");
    work.command.words = words_split_quoted(launcher);
    if (work.command.words.count)
        work.command.words.items[0] = (char *)path_expand_home(work.command.words.items[0]);
    words_add_all(&work.command.words, relative.words.items);
    work.command.folder = folder;
    work.command.may_start_daemon = true;
    tool_call_note_in_trace(call);
    job_prepare_for_server(context->job);
    Finished finished = admit_and_run(context, work);
    if (!finished.outcome.status && !fetch_outputs(call, &moved, &relative)) {
        bytes_format(&finished.outcome.err,
                     "forge-parallel: FORGE_STAGE_LAUNCHER (%s) left no output of %s\n", launcher,
                     stage_name(work.kind));
        finished.outcome.status = W_EXITCODE(1, 0);
    }
    return finished;
}

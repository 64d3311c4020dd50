#include "cache/remote_stage.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "cache/host_input.h"
#include "cache/host_stage.h"
#include "cache/inputs.h"
#include "nvcc/line_tables.h"
#include "remote/parcel.h"
#include "remote/slurm.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

// A step costs about a tenth of a second. Smaller PTX takes ptxas no longer than that.
static const double LEAST_SECONDS = 0.25;
// fatbinary is slow only when it compresses as hard as it can.
constexpr int LEAST_PTX = 32 << 10;
constexpr int LEAST_TO_SQUEEZE = 2 << 20;

Hash remote_stage_view(StageKind kind, const ToolCall *call) {
    Hash view = {};
    Words sources = {};
    const char *source = words_value(call->words, "--orig_src_path_name");
    if (call->has_line_info || (source && *source != '/')) {
        char *folder = get_current_dir_name();
        hash_text(&view, "folder", folder);
        free(folder);
    }
    if (kind == STAGE_PTXAS)
        line_table_sources(bytes_view(file_text(tool_call_path(call, FILE_INPUT))), &sources);
    hash_bytes(&view, "stamps", line_table_stamps(sources));
    hash_text(&view, "assembler",
              kind == STAGE_HOST ? path_find_program("as", getenv("PATH")) : "");
    return view;
}

// With the cache off, the digests of large tools are kept only for this job.
static Store digest_store(const Lookup *lookup) {
    const JobContext *context = lookup->context;
    return context->settings.cache_enabled ? lookup->store : store_at(context->job->folder, GIB);
}

static Words input_paths(const RemoteStage *stage) {
    const ToolCall *call = stage->call;
    if (stage->lookup->work.kind == STAGE_HOST)
        return host_input_files(stage->lookup);
    Words paths = {};
    for (size_t i = 0; i < call->file_count; i++)
        if (tool_call_reads(call, call->files[i].role))
            words_add(&paths, call->files[i].path);
    return paths;
}

// -1 if it cannot be made.
static int write_order(const RemoteStage *stage, ToolMemory memory) {
    const Lookup *lookup = stage->lookup;
    StageKind kind = lookup->work.kind;
    Store store = digest_store(lookup);
    Order order = {.terms = {kind, lookup->context->job->on_terminal,
                             lookup_tool(store, kind, stage->call->words),
                             remote_stage_view(kind, stage->call), store.max_size, memory},
                   .folder = path_absolute(".", nullptr),
                   .store = store.folder,
                   .words = stage->call->words,
                   .added = stage->added,
                   .environment = slurm_stage_environment()};
    Words paths = input_paths(stage);
    for (size_t i = 0; i < paths.count; i++) {
        Bytes contents;
        if (!file_read(paths.items[i], &contents))
            return -1;
        parcel_add(&order.files, bytes_view(path_name(paths.items[i])));
        parcel_add(&order.files, contents);
    }
    return paths.count ? slurm_hold_order(&order) : -1;
}

static bool write_outputs(const ToolCall *call, Bytes files) {
    for (const ToolFile *file = call->files; file < call->files + call->file_count; file++) {
        if (!tool_call_makes(call, file->role))
            continue;
        Bytes contents = parcel_take(&files);
        if (file->role == FILE_MODULE_ID && !contents.size)
            continue; // a PTX target has none
        if (!contents.data ||
            !file_write(file->path,
                        file->role == FILE_STUB ? stub_with_names(call, contents) : contents))
            return false;
    }
    return true;
}

static StepEnd give_up(const Step *step, StepEnd end, const char *reason) {
    TEXT_STORE(step->run->loss, reason);
    return end;
}

static StepEnd run_on_node(Courier *courier, Step *step, Outcome *outcome) {
    RemoteStage *stage = (RemoteStage *)courier;
    ArenaMark mark = arena_mark();
    int order = write_order(stage, step->memory);
    arena_release(mark); // hundreds of steps may be in flight, so none holds megabytes meanwhile
    if (order < 0)
        return give_up(step, STEP_FAILED, "its input cannot be read");
    Reply reply = {};
    StepEnd end = slurm_run_step(step, order, &reply);
    // Also after a failure, which a header that the node lacks would explain.
    const char *differs = inputs_adopt(digest_store(stage->lookup), reply.other_inputs);
    if (differs)
        return give_up(step, STEP_MISMATCH, text_format("the node has another %s", differs));
    if (end != STEP_DONE)
        return end;
    if (!write_outputs(stage->call, reply.files) ||
        (reply.other_inputs.size &&
         !file_append(path_join(step->job->folder, HOST_INPUTS), reply.other_inputs)))
        return give_up(step, STEP_FAILED, text_format("its output: %s", strerror(errno)));
    tool_call_note_in_trace(stage->call);
    stage->other_inputs = reply.other_inputs;
    *outcome = (Outcome){.out = reply.out, .err = reply.err};
    return STEP_DONE;
}

static bool is_worth_a_step(const Job *job, const Work *work, const ToolCall *call) {
    Estimate last = history_estimate(&job->history, work->kind, work->arch);
    if (last.is_current)
        return last.seconds >= LEAST_SECONDS;
    uint64_t size = 0;
    for (size_t i = 0; i < call->file_count; i++)
        size += call->files[i].role == FILE_INPUT ? file_size(call->files[i].path) : 0;
    if (work->kind == STAGE_FATBINARY)
        return size >= LEAST_TO_SQUEEZE && words_have(call->words, "--compress-mode=size");
    return work->kind != STAGE_PTXAS || size >= LEAST_PTX;
}

static bool is_fit_to_travel(const Lookup *lookup, const ToolCall *call) {
    const JobContext *context = lookup->context;
    const Job *job = context->job;
    StageKind kind = lookup->work.kind;
    if (call->bypass || context->is_ahead || job->is_verifying || job->keeps_intermediates)
        return false;
    if (kind == STAGE_HOST)
        return !job->host_is_wrapped;
    if (kind == STAGE_PTXAS && job->has_line_tables &&
        !line_table_sources(bytes_view(file_text(tool_call_path(call, FILE_INPUT))), &(Words){}))
        return false;
    return !context->settings.stage_launcher || (kind != STAGE_CICC && kind != STAGE_PTXAS);
}

RemoteStage *remote_stage_offer(const Lookup *lookup, const ToolCall *call, Work *work) {
    const Job *job = lookup->context->job;
    ArenaMark mark = arena_mark();
    bool travels = allocation_slots(&job->allocation) && is_fit_to_travel(lookup, call) &&
                   is_worth_a_step(job, work, call);
    arena_release(mark);
    RemoteStage *stage = arena_alloc(sizeof *stage);
    *stage = (RemoteStage){.courier = {run_on_node}, .lookup = lookup, .call = call};
    words_add_all(&stage->added, work->command.words.items + call->words.count);
    work->courier = travels ? &stage->courier : nullptr;
    return stage;
}

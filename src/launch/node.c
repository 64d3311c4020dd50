#include "launch/node.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "cache/inputs.h"
#include "cache/remote_stage.h"
#include "host/events.h"
#include "job/failure.h"
#include "remote/order.h"
#include "remote/parcel.h"
#include "trace/trace.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const double SAMPLE_SECONDS = 0.05, BEAT_SECONDS = 1;

typedef struct {
    const char *node, *folder;
    Store store;
    Order order;
    ToolCall call;    // on the files in `folder`
    const char *home; // where the client has them
    Reply reply;
} Visit;

static StepEnd give_up(Visit *visit, StepEnd end, const char *reason) {
    TEXT_STORE(visit->reply.run.loss, reason);
    return end;
}

static bool unpack_files(const Visit *visit) {
    Bytes files = visit->order.files;
    for (Bytes name; (name = parcel_take(&files)).data;)
        if (!file_write(path_join(visit->folder, path_name(name.data)), parcel_take(&files)))
            return false;
    return true;
}

static void enter_environment(const Visit *visit) {
    clearenv();
    for (size_t i = 0; i < visit->order.environment.count; i++)
        putenv(visit->order.environment.items[i]);
    setenv("TMPDIR", visit->folder, 1);
    // Where the folder matters, its absence shows in the view or the trace.
    if (chdir(visit->order.folder) != 0 && chdir(visit->folder) != 0)
        fail_errno("enter", visit->folder);
}

static Outcome run_tool(Visit *visit) {
    Run *run = &visit->reply.run;
    Words words = words_from(visit->call.words.items);
    for (size_t i = 0; i < visit->order.added.count; i++)
        words_add(&words, visit->order.added.items[i]);
    *run = run_new(visit->order.terms.kind, "");
    run->started = clock_now();
    Child child = child_start(
        (Command){.words = words,
                  .environment = trace_tool_environment(visit->order.terms.memory),
                  .output = visit->order.terms.on_terminal ? OUTPUT_TERMINAL : OUTPUT_SEPARATE});
    for (double beaten = run->started; !child_wait(&child, SAMPLE_SECONDS);) {
        uint64_t resident = process_tree_memory(child.pid).resident;
        run_note_size(run, resident);
        if (clock_now() - beaten >= BEAT_SECONDS) {
            file_send(STDOUT_FILENO, beat_line(visit->node, resident));
            beaten = clock_now();
        }
    }
    if (child.outcome.status)
        child_stop(&child, SIGTERM);
    run->peak = MAX(run->peak, child.outcome.peak);
    run->cpu_seconds = child.outcome.cpu_seconds;
    return child.outcome;
}

// Null, or why the client could not check what it read. NVIDIA's tools read only what they were
// sent, and are traced for the sake of the huge pages.
static const char *run_traced(Visit *visit, Outcome *outcome) {
    Observation observation = observation_start(visit->store, nullptr);
    words_add(&observation.ignored_folders, visit->folder);
    Trace trace = trace_start();
    *outcome = run_tool(visit);
    Bytes events = trace_finish(&trace);
    if (visit->order.terms.kind != STAGE_HOST)
        return trace_got_in_the_way(&trace, events, outcome) ? "the node cannot preload a library"
                                                             : nullptr;
    Inputs inputs;
    const char *obstacle = inputs_from_events(&observation, events, &inputs);
    visit->reply.other_inputs = inputs.list;
    return inputs.written.count ? "the compiler writes files of its own" : obstacle;
}

static StepEnd pack_outputs(Visit *visit) {
    const ToolCall *call = &visit->call;
    for (const ToolFile *file = call->files; file < call->files + call->file_count; file++) {
        Bytes contents = {};
        if (!tool_call_makes(call, file->role))
            continue;
        if (!(file->role == FILE_STUB ? tool_call_read_stub(call, &contents)
                                      : file_read(file->path, &contents)) &&
            file->role != FILE_MODULE_ID)
            return give_up(visit, STEP_FAILED, "the tool left no output");
        if (bytes_contain(contents, visit->folder))
            return give_up(visit, STEP_FAILED, "the output names the node's folder");
        parcel_add(&visit->reply.files, contents);
    }
    return STEP_DONE;
}

static StepEnd serve(Visit *visit) {
    const Order *order = &visit->order;
    StageKind kind = order->terms.kind;
    if (!unpack_files(visit))
        return give_up(visit, STEP_LOST, text_format("%s: %s", visit->folder, strerror(errno)));
    enter_environment(visit);
    // Another host compiler, or processor, is no reason to keep NVIDIA's tools from the node.
    if (!hash_equal(lookup_tool(visit->store, kind, order->words), order->terms.tool))
        return give_up(visit, kind == STAGE_HOST ? STEP_MISMATCH : STEP_LOST,
                       text_format("the node has another %s", order->words.items[0]));
    if (!hash_equal(remote_stage_view(kind, &visit->call), order->terms.view))
        return give_up(visit, STEP_MISMATCH, "the node does not see the same sources or folder");
    Outcome outcome;
    const char *obstacle = run_traced(visit, &outcome);
    if (outcome.status)
        return was_killed(outcome.status) || reports_kill(outcome.err)
                   ? give_up(visit, STEP_KILLED, "the tool was killed")
                   : give_up(visit, STEP_FAILED, "the tool failed");
    // Such a message quotes a line, which only the client can read under that name.
    if (obstacle || (kind == STAGE_HOST && bytes_contain(outcome.err, visit->home)))
        return give_up(visit, STEP_FAILED,
                       obstacle ? obstacle : "a message names a temporary file");
    visit->reply.out = bytes_replace(outcome.out, visit->folder, visit->home);
    visit->reply.err = bytes_replace(outcome.err, visit->folder, visit->home);
    return pack_outputs(visit);
}

void node_run_step() {
    const char *node = getenv("SLURMD_NODENAME");
    Visit visit = {.node = text_format("%s", node ? node : "unnamed")};
    Bytes sealed = {};
    file_send(STDOUT_FILENO, beat_line(visit.node, 0));
    file_drain(STDIN_FILENO, SIZE_MAX, &sealed);
    if (!order_open(sealed, &visit.order))
        fail(EXIT_FAILURE,
             "the order was cut off, or the node has another release of this program");
    ToolCall call = tool_call_parse(visit.order.terms.kind, visit.order.words);
    if (call.bypass)
        fail(EXIT_FAILURE, "the node cannot run this stage: %s", call.bypass);
    events_start();
    folder_sweep_temporaries(); // which steps that were killed have left
    if (!(visit.folder = folder_make_temporary()))
        fail_errno("make a folder in", folder_for_temporaries());
    visit.store = path_exists(visit.order.store)
                      ? (Store){visit.order.store, visit.order.terms.store_size}
                      : store_at(visit.folder, GIB);
    visit.call = tool_call_in(&call, visit.folder);
    visit.home = path_parent(tool_call_path(&call, FILE_INPUT));
    visit.reply.end = serve(&visit);
    folder_remove(visit.folder);
    if (events_interruption())
        events_exit_like(0);
    events_let_through(true);
    exit(file_send(STDOUT_FILENO, reply_seal(&visit.reply)) ? EXIT_SUCCESS : EXIT_FAILURE);
}

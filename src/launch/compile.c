#include "launch/compile.h"

#include "base/path.h"
#include "base/units.h"
#include "cache/verify.h"
#include "cache/whole_flags.h"
#include "config/bare_project.h"
#include "host/events.h"
#include "launch/by_products.h"
#include "launch/driver.h"
#include "launch/relocate.h"
#include "nvcc/call.h"
#include "nvcc/wrapper.h"
#include "trace/trace.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    JobContext *context;
    Launch launch;
    NvccOptions options; // none unless it is nvcc
    Compile compile;
    Relocation relocation;
    bool is_script, is_cacheable;
} Making;

// An nvcc whose stages we cannot see holds a slot for each thread that the project asked for. If
// that is over the budget, the flag goes: a number of ours would spoil another cache's keys.
static void fit_threads(const Making *making, Work *work) {
    const NvccOptions *options = &making->options;
    const NvccOption *asked = nvcc_find(options, FLAG_THREADS);
    if (!asked)
        return;
    long threads = strtol(asked->value, nullptr, 10), width = nvcc_call_width(options);
    work->slots = (int)(threads > 0 ? MIN(threads, width) : width);
    if (work->slots <= making->context->job->budget.threads)
        return;
    NvccOptions rest = nvcc_call_without(options, 1U << FLAG_THREADS);
    work->slots = 1;
    work->command.words = words_from(work->command.words.items);
    work->command.words.count = making->launch.compiler + 1;
    words_add_all(&work->command.words, nvcc_call_write(&rest, folder_beside_build()).items);
}

static Outcome run_untouched(const Making *making) {
    const Launch *launch = &making->launch;
    bool is_link = !launch->request.source;
    Work work = {.kind = is_link                             ? STAGE_LINK
                         : launch->request.only_preprocesses ? STAGE_PREPROCESS
                                                             : STAGE_COMPILE,
                 .arch = "",
                 .command = {.words = launch->words,
                             .output = output_style_of_this_process(),
                             .may_start_daemon =
                                 launch->compiler > 0 || making->is_script ||
                                 (launch->is_nvcc && is_script(making->compile.host_compiler))},
                 .is_unrepeatable =
                     launch->request.reads_input || (is_link && !words_have(launch->words, "-o"))};
    fit_threads(making, &work);
    Outcome outcome = admit_and_run(making->context, work).outcome;
    if (work.kind == STAGE_COMPILE)
        keep_by_products(making->context, &work, !outcome.status);
    return outcome;
}

// Null if nothing stands between us and the compiler.
static const char *what_is_in_front(const Making *making) {
    const Launch *launch = &making->launch;
    const char *name = path_name(launch->words.items[0]);
    if (launch->request.obstacle)
        return launch->request.obstacle;
    if (launch->compiler == launch->words.count)
        return text_format("not a C, C++ or CUDA compiler: %s", name);
    if (launch->compiler > 0)
        return text_format("another launcher is in front of the compiler: %s", name);
    return making->is_script ? text_format("the compiler is a script: %s", name) : nullptr;
}

static void note_fallback(const Making *making, const char *reason) {
    job_add_reuse(making->context->job, (Reuse){.kind = STAGE_COMPILE, .is_fallback = true},
                  reason);
}

// Leaves the environment as it found it.
static Outcome run_compiler(const Making *making, StageNotes *notes) {
    const Launch *launch = &making->launch;
    Words environment = words_from(environ);
    Outcome outcome;
    const char *fallback = launch->request.source && !launch->request.only_preprocesses
                               ? what_is_in_front(making)
                               : nullptr;
    bool has_stages = launch->is_nvcc && launch->request.source &&
                      !launch->request.only_preprocesses && !fallback;
    if (!has_stages || (fallback = driver_run(making->context, launch->words.items[0],
                                              &making->options, &outcome, notes)))
        outcome = run_untouched(making);
    if (fallback && !making->context->job->is_verifying)
        note_fallback(making, fallback);
    clearenv();
    for (size_t i = 0; i < environment.count; i++)
        putenv(environment.items[i]);
    return outcome;
}

// Null if it is safe to preload the trace's library. A server would keep it.
static const char *obstacle_to_tracing(const Making *making) {
    const char *program = making->launch.words.items[0], *host = making->compile.host_compiler;
    if (!is_known_compiler(program))
        return text_format("the compiler is not GCC, Clang or nvcc: %s", path_name(program));
    return host && !is_known_compiler(wrapper_skip(WORDS((char *)host)).items[0])
               ? WRAPPED_HOST_COMPILER
               : nullptr;
}

static Outcome fetch_or_compile(const Making *making) {
    JobContext *context = making->context;
    StageNotes notes = {};
    Outcome outcome;
    Whole whole = {.obstacle = ""};
    if (making->is_cacheable &&
        (whole = whole_start(context, making->compile), whole_fetch(&whole, &outcome)))
        return outcome;
    admit_open_ledger(context->project.build_dir, making->launch.words);
    job_load_history(context);
    Bytes events = {};
    if (whole.obstacle || (whole.obstacle = obstacle_to_tracing(making))) {
        outcome = run_compiler(making, &notes);
    } else {
        Trace trace = trace_start();
        outcome = run_compiler(making, &notes);
        events = trace_finish(&trace);
        if (trace_got_in_the_way(&trace, events, &outcome) && !events_interruption() &&
            !context->job->is_called_off) {
            context->job->failure = 0;
            outcome = run_compiler(making, &notes);
            events.size = 0;
        }
    }
    if (making->is_cacheable && !events_interruption())
        whole_finish(&whole, &outcome, events, notes);
    return outcome;
}

static json_t *snapshot_of(const Making *making, const Outcome *outcome) {
    return verify_snapshot(outcome, making->compile.object,
                           flags_depfile(making->compile.flags, making->compile.object));
}

static Outcome verify_hits(const Making *making, Outcome reused) {
    bool has_hits = false;
    Job *job = making->context->job;
    for (Reuse *reuse = job->reuses; reuse < job_reuses_end(job); reuse++) {
        has_hits |= reuse->is_hit;
        reuse->saved_seconds = 0;
    }
    if (!has_hits || events_interruption() || job->is_called_off || !ledger_open())
        return reused;
    job->is_verifying = true;
    job_load_history(making->context);
    json_t *snapshots[3] = {snapshot_of(making, &reused)};
    const char *difference = "";
    for (size_t i = 1; i < COUNT_OF(snapshots) && difference; i++) {
        making->context->job->failure = 0;
        Outcome fresh = run_compiler(making, &(StageNotes){});
        if (events_interruption() || making->context->job->is_called_off)
            return fresh;
        snapshots[i] = snapshot_of(making, &fresh);
        difference = verify_difference(snapshots[0], snapshots[1], snapshots[2]);
    }
    if (!difference)
        return reused;
    unlink(making->compile.object);
    Outcome failure = {.status = W_EXITCODE(EXIT_FAILURE, 0)};
    bytes_format(
        &failure.err,
        "forge-parallel: cache.verify: for %s, the cache and a fresh compile differ in %s. "
        "Build with FORGE_CACHE=0, and please report this.\n",
        making->context->job->source, difference);
    return failure;
}

// As nvcc chooses it, unless its profile does.
static const char *host_compiler_of(const NvccOptions *options) {
    const NvccOption *flag = nvcc_find(options, FLAG_HOST_COMPILER);
    const char *name = flag ? flag->value : getenv("NVCC_CCBIN");
    if (!name || !*name)
        return "gcc";
    return strchr(name, '/') && path_exists(path_join(name, ".")) ? path_join(name, "gcc") : name;
}

static void read_command(Making *making) {
    const Launch *launch = &making->launch;
    Compile *compile = &making->compile;
    *compile = (Compile){launch->words, flags_of_compiler(launch->words),
                         relocate_path(&making->relocation, launch->request.source),
                         relocate_path(&making->relocation, launch->request.object), nullptr};
    if (!launch->is_nvcc)
        return;
    making->options = nvcc_call_options(launch->words.items + launch->compiler + 1, nullptr);
    NvccOptions steady = nvcc_call_without(&making->options, 1U << FLAG_THREADS);
    compile->flags = flags_of_nvcc(&steady);
    compile->command = WORDS(launch->words.items[0]);
    for (const NvccOption *option = steady.items; option < steady.items + steady.count; option++)
        if (!option->is_removed)
            option_add_to(&compile->command, option);
    compile->host_compiler = host_compiler_of(&making->options);
}

Outcome compile_run(JobContext *context, Launch launch) {
    Making making = {.context = context, .launch = launch};
    bool makes_object =
        launch.request.source || (launch.is_nvcc && (words_have(launch.words, "-dlink") ||
                                                     words_have(launch.words, "--device-link")));
    if (makes_object && launch.compiler == 0)
        making.launch.words = wrapper_replace(launch.words);
    making.is_script = is_script(making.launch.words.items[0]);
    making.is_cacheable = makes_object && context->settings.cache_enabled &&
                          !launch.request.outer_launcher && !launch.request.only_preprocesses &&
                          *launch.request.object && !what_is_in_front(&making);
    if (making.is_cacheable) {
        making.relocation =
            relocation_start(&context->project, &context->settings, making.launch.words);
        making.launch.words =
            relocate_command(&making.relocation, making.launch.words, launch.is_nvcc);
    }
    read_command(&making);
    job_begin(context, launch.request.source, launch.request.object, making.compile.command);
    context->job->has_relative_paths = making.relocation.base != nullptr;

    Outcome outcome = fetch_or_compile(&making);
    if (context->settings.cache_verify)
        outcome = verify_hits(&making, outcome);
    relocation_restore_depfile(&making.relocation,
                               flags_depfile(making.compile.flags, making.compile.object),
                               launch.request);
    outcome.err = relocation_restore_messages(&making.relocation, outcome.err);
    return outcome;
}

#include "launch/ahead.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "cache/guesses.h"
#include "host/lock.h"
#include "job/idle.h"
#include "nvcc/dry_run.h"
#include "nvcc/tool_call.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

const char AHEAD_PROGRAM[] = ".ahead", AHEAD_VARIABLE[] = "FORGE_AHEAD";

static const char NVCC_COMMAND[] = ".command";
// The first holds the path of a stub that was made for the module id below. The second is locked
// until then.
static const char EARLY_STUB[] = ".early-stub", EARLY_STUB_LOCK[] = ".early-stub.lock";
static const char ANY_MODULE_ID[] = "_00000000_9_any_id_cu_00000000";
static const char STUB_FLAG[] = "--stub_file_name", MODULE_ID_FLAG[] = "--module_id_file_name";

// A file is worth it if it is larger than cuda_runtime.h by a good deal, or has been slow.
static const uint64_t LARGE_HOST_TEXT = 5 * MIB / 2;
static const double SLOW_SECONDS = 1;

static void start(const Job *job, Words arguments, Words environment) {
    char **own = environ;
    Words words = WORDS(path_join(job->folder, AHEAD_PROGRAM));
    words_add_all(&words, arguments.items);
    environ = environment.items;
    // Nobody waits for it, so it must not hold nvcc's pipes. ahead_end sees that it ends.
    child_start((Command){.words = words, .output = OUTPUT_MERGED, .may_start_daemon = true});
    environ = own;
}

void ahead_begin(const JobContext *context, Words nvcc) {
    Job *job = context->job;
    const Settings *settings = &context->settings;
    job->looks_ahead =
        settings->cache_enabled && !settings->stage_launcher && !job->host_is_wrapped &&
        !job->is_verifying && !job->keeps_intermediates && !job->has_full_debug_info &&
        job->budget.threads > 1 &&
        file_append(path_join(job->folder, NVCC_COMMAND), bytes_view(words_quote(nvcc))) &&
        symlink(path_self(), path_join(job->folder, AHEAD_PROGRAM)) == 0;
    job->has_host_ahead = false;
    if (job->looks_ahead && guesses_load(context, "").module_id.size &&
        idle_beside(job, 1).slots > 0)
        start(job, WORDS("device"), words_from(environ));
}

void ahead_end(Job *job) {
    if (job->looks_ahead)
        child_stop(&(Child){.out = -1, .err = -1, .stream = -1}, SIGTERM);
    int kept = 0;
    for (const Reuse *reuse = job->reuses; reuse < job_reuses_end(job); reuse++)
        if (!reuse->is_ahead)
            job->reuses[kept++] = *reuse;
    job->reuse_count = kept;
}

static bool is_worth_it(const Job *job, const char *host_text) {
    return file_size(host_text) >= LARGE_HOST_TEXT || job_cudafe_seconds(job) >= SLOW_SECONDS ||
           history_estimate(&job->history, STAGE_HOST, "").seconds >= SLOW_SECONDS;
}

// After cicc nothing is guessed, so it is as good a use of a slot as any other stage.
static bool has_room_for_host(const Job *job, const char *stage_output) {
    Idle idle = idle_beside(job, job->architectures);
    return idle.slots > 0 || (idle.is_near_the_end && is_large_ptx(stage_output));
}

void ahead_after_stage(const JobContext *context, const Work *work, Words environment) {
    Job *job = context->job;
    const char *stub = words_value(work->command.words, STUB_FLAG),
               *output = words_value(work->command.words, "-o");
    // nvcc names the host pass's preprocessed text so.
    if (job->looks_ahead && work->kind == STAGE_PREPROCESS && output &&
        text_ends(output, ".cpp4.ii") && file_size(output) >= LARGE_HOST_TEXT &&
        !guesses_load(context, "").stub.size && idle_beside(job, job->architectures).slots > 0)
        start(job, WORDS("stub"), environment);
    if (!job->looks_ahead || !stub || !text_ends(stub, ".stub.c"))
        return;
    // With several architectures, only one has the stub that the host text includes.
    const char *stem = path_join(
        job->folder, text_copy(path_name(stub), strlen(path_name(stub)) - strlen(".stub.c")));
    const char *host_text = text_format("%s.cpp", stem);
    if (!path_exists(host_text) || !is_worth_it(job, host_text))
        return;
    if (work->kind == STAGE_CICC)
        guesses_save(context, words_value(work->command.words, MODULE_ID_FLAG), stub);
    if (!job->has_host_ahead && has_room_for_host(job, output) &&
        !atomic_exchange(&job->has_host_ahead, true))
        start(job,
              WORDS("host", (char *)host_text,
                    (char *)words_value(work->command.words, MODULE_ID_FLAG),
                    work->kind == STAGE_CICC ? (char *)stub : nullptr),
              environment);
}

static bool run_stage(const Job *job, Words words) {
    if (!words.count)
        return false;
    words.items[0] = path_join(job->folder, path_name(words.items[0]));
    return !child_run((Command){.words = words, .may_start_daemon = true}).status;
}

static bool preprocess_for(const Job *job, const DryRun *plan, Words cicc) {
    for (size_t i = 1; i < cicc.count; i++)
        if (text_ends(cicc.items[i], ".ii"))
            return run_stage(job, dry_run_find(plan, &(size_t){}, cicc.items[i]));
    return false;
}

static Words next_cicc(const DryRun *plan, size_t *next) {
    return dry_run_find(plan, next, "--include_file_name");
}

static void run_device_stages(const JobContext *context, const DryRun *plan) {
    const Job *job = context->job;
    Bytes module_id = guesses_load(context, "").module_id;
    Words cicc;
    size_t next = 0;
    for (long idle = idle_beside(job, 1).slots; idle > 0 && (cicc = next_cicc(plan, &next)).count;
         idle--) {
        if (words_have(cicc, "--gen_module_id_file") ||
            !file_write(words_value(cicc, MODULE_ID_FLAG), module_id))
            break;
        if (fork() == 0)
            _exit(!(preprocess_for(job, plan, cicc) && run_stage(job, cicc)));
    }
    while (wait(nullptr) > 0)
        continue;
}

static bool copy_for_this_run(const char *from, const char *to) {
    Bytes text;
    return file_read(from, &text) &&
           file_write(to, bytes_replace(text, nvcc_run_name(from), nvcc_run_name(to)));
}

static bool run_key_pass(const Job *job, const DryRun *plan, const char *stub, Bytes module_id) {
    Words cicc = dry_run_find(plan, &(size_t){}, stub);
    if (!cicc.count || !file_write(words_value(cicc, MODULE_ID_FLAG), module_id) ||
        !preprocess_for(job, plan, cicc))
        return false;
    words_add(&cicc, "-lto");
    return run_stage(job, cicc);
}

static void make_early_stub(const Job *job, const DryRun *plan) {
    const char *name = words_value(dry_run_find(plan, &(size_t){}, "cudafe++"), STUB_FLAG),
               *stub = name ? path_join(job->folder, name) : nullptr;
    if (stub && run_key_pass(job, plan, stub, bytes_view(ANY_MODULE_ID)))
        file_write(path_join(job->folder, EARLY_STUB), bytes_view(stub));
}

// The id names two namespaces, and a mangled name starts with its length.
static Bytes with_module_id(Bytes stub, const char *module_id) {
    static const char *const NAMESPACES[] = {"_GLOBAL__N_", "_INTERNAL"};
    for (size_t i = 0; i < COUNT_OF(NAMESPACES); i++) {
        const char *any = text_format("%s%s", NAMESPACES[i], ANY_MODULE_ID),
                   *real = text_format("%s%s", NAMESPACES[i], module_id);
        stub = bytes_replace(stub, text_format("%zu%s", strlen(any), any),
                             text_format("%zu%s", strlen(real), real));
    }
    return stub;
}

static bool adopt_early_stub(const Job *job, const char *stub, const char *module_id) {
    lock_drop(lock_take(path_join(job->folder, EARLY_STUB_LOCK), LOCK_PATIENTLY));
    if (!copy_for_this_run(file_text(path_join(job->folder, EARLY_STUB)), stub))
        return false;
    Bytes text = with_module_id(bytes_view(file_text(stub)), module_id);
    return !bytes_contain(text, ANY_MODULE_ID) && file_write(stub, text);
}

// In files apart from those of an early cicc, which is from another dry run.
static bool make_stub(const JobContext *context, const DryRun *plan, const char *stub,
                      char **real_files) {
    const char *module_id = file_text(real_files[0]), *real_stub = real_files[1];
    if (real_stub)
        return copy_for_this_run(real_stub, stub);
    Bytes guess = guesses_load(context, nvcc_run_name(stub)).stub;
    if (guess.size)
        return file_write(stub, guess);
    return adopt_early_stub(context->job, stub, module_id) ||
           run_key_pass(context->job, plan, stub, bytes_view(module_id));
}

static bool make_empty_fatbin(const Job *job, const DryRun *plan) {
    Words fatbinary = dry_run_find(plan, &(size_t){}, "fatbinary"), empty = {};
    for (size_t i = 0; i < fatbinary.count; i++)
        if (!text_starts(fatbinary.items[i], "--image"))
            words_add(&empty, fatbinary.items[i]);
    return run_stage(job, empty);
}

// `real_files` are the host text, the module id, and the stub if cicc has written it.
static void run_host_stage(const JobContext *context, const DryRun *plan, char **real_files) {
    const Job *job = context->job;
    Words cudafe = dry_run_find(plan, &(size_t){}, "cudafe++");
    const char *text = words_value(cudafe, "--gen_c_file_name"),
               *stub = words_value(cudafe, STUB_FLAG);
    Words host =
        text ? words_split_quoted(plan->commands.items[plan->commands.count - 1]) : (Words){};
    if (!stub || host.count < 2 || !words_have(host, text) ||
        !text_equal(host.items[host.count - 2], "-o") || tool_call_parse(STAGE_HOST, host).bypass)
        return;
    host.items[host.count - 1] = text_format("%s.o", text);
    if (copy_for_this_run(real_files[0], text) &&
        make_stub(context, plan, path_join(job->folder, stub), real_files + 1) &&
        make_empty_fatbin(job, plan))
        run_stage(job, host);
}

void ahead_run(const char *folder, char **arguments) {
    closefrom(STDERR_FILENO + 1);
    if (text_equal(arguments[0], "stub"))
        lock_take(path_join(folder, EARLY_STUB_LOCK), LOCK_BRIEFLY);
    JobContext context = job_join(folder);
    Words nvcc = words_split_quoted(file_text(path_join(folder, NVCC_COMMAND)));
    words_add(&nvcc, "--dryrun");
    Outcome listing = child_run((Command){.words = nvcc, .may_start_daemon = true});
    DryRun plan = dry_run_read(listing.status ? "" : bytes_text(listing.err));
    setenv(AHEAD_VARIABLE, "1", 1);
    if (text_equal(arguments[0], "host"))
        run_host_stage(&context, &plan, arguments + 1);
    else if (text_equal(arguments[0], "stub"))
        make_early_stub(context.job, &plan);
    else if (ledger_open())
        run_device_stages(&context, &plan);
    exit(EXIT_SUCCESS);
}

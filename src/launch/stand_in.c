#include "launch/stand_in.h"

#include "base/file.h"
#include "base/path.h"
#include "cache/reuse.h"
#include "host/events.h"
#include "launch/ahead.h"
#include "launch/by_products.h"
#include "launch/driver.h"
#include "nvcc/wrapper.h"
#include "preload/events.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

// Puts back what the driver changed to reach us, and returns the real program.
static char *leave_environment(const char *folder, const char *name) {
    char *real = nullptr;
    Words tools = words_split(file_text(path_join(folder, REAL_TOOLS)), "\n");
    for (size_t i = 0; i < tools.count; i++) {
        if (text_equal(path_name(tools.items[i]), name))
            real = tools.items[i];
        if (text_equal(path_name(tools.items[i]), "cicc"))
            setenv("CICC_PATH", path_parent(tools.items[i]), 1);
    }
    if (!real)
        fail(EXIT_FAILURE, "the job in %s names no tool %s", folder, name);
    const char *search_path = getenv("PATH");
    Bytes others =
        bytes_replace(bytes_view(search_path ? search_path : ""), text_format("%s:", folder), "");
    setenv("PATH", others.data, 1);
    unsetenv(JOB_VARIABLE);
    return real;
}

// STAGE_KINDS for nvcc's brief questions to the host compiler.
static StageKind kind_of(const char *name, Words words) {
    StageKind kind = stage_named(name);
    if (kind != STAGE_KINDS || !words_have(words, "-x"))
        return kind;
    return words_have(words, "-E") ? STAGE_PREPROCESS : STAGE_HOST;
}

static const char *architecture_of(StageKind kind, Words words) {
    for (size_t i = 1; i < words.count && kind != STAGE_HOST; i++) {
        const char *word = words.items[i], *macro = text_after(word, "-D__CUDA_ARCH__=");
        if (macro && *macro)
            return text_copy(macro, strlen(macro) - 1);
        if (text_equal(word, "-arch") && i + 1 < words.count)
            word = words.items[i + 1];
        else if (!text_starts(word, "-arch="))
            continue;
        return strchr(word, '_') ? strchr(word, '_') + 1 : "";
    }
    return "";
}

// --split-compile gives one stage threads of its own. 0 means every CPU.
static int slots_of(Words words) {
    const char *flag = strstr(words_join(words, "\n"), "\n-split-compile");
    const char *separator = flag ? strpbrk(flag + 1, "=\n") : nullptr;
    long count = separator ? strtol(separator + 1, nullptr, 10) : 1;
    return count > 0 && count < MOST_THREADS ? (int)count : MOST_THREADS;
}

// Only the first failure is shown, as without --threads. The launcher prints it, since nvcc might
// stop reading at another stage that failed only because of this one.
static void deliver(Job *job, Outcome *outcome) {
    int none = 0;
    if (events_interruption())
        return;
    if (!outcome->status && !job->failure) {
        outcome_print(outcome);
    } else if (outcome->status &&
               atomic_compare_exchange_strong(&job->failure, &none, outcome->status)) {
        if (file_append(path_join(job->folder, FAILURE_OUTPUT), outcome->err))
            outcome->err.size = 0;
        outcome_print(outcome);
    }
}

void stand_in_run_if_called(char **arguments) {
    const char *folder = getenv(JOB_VARIABLE);
    const char *called = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    if (!folder || !called || !text_equal(path_parent(called), folder))
        return;
    folder = text_format("%s", folder);
    if (text_equal(path_name(called), AHEAD_PROGRAM))
        ahead_run(folder, arguments + 1);
    Words environment = words_from(environ);
    Words words = WORDS(leave_environment(folder, path_name(called)));
    words_add_all(&words, arguments + 1);
    StageKind kind = kind_of(path_name(called), words);
    JobContext context = job_join(folder);
    context.is_ahead = getenv(AHEAD_VARIABLE) != nullptr;
    if (context.is_ahead && text_equal(words.items[words.count - 1], "-lto"))
        kind = STAGE_KEY;
    bool is_host_compiler = stage_named(path_name(called)) == STAGE_KINDS;
    bool is_wrapper = is_host_compiler && context.job->host_is_wrapped;
    if (is_wrapper)
        job_prepare_for_server(context.job);
    else if (is_host_compiler)
        words = wrapper_skip(words);
    if (kind == STAGE_KINDS || !ledger_open())
        exec_untouched(words);

    events_start();
    OutputStyle output = context.job->on_terminal ? OUTPUT_TERMINAL : OUTPUT_SEPARATE;
    Work work = {.kind = kind,
                 .arch = kind == STAGE_KEY ? "stub" : architecture_of(kind, words),
                 .command = {.words = words, .output = output, .may_start_daemon = is_wrapper},
                 .slots = slots_of(words)};
    Outcome outcome = reuse_or_run(&context, work);
    if (context.is_ahead)
        exit(outcome.status ? EXIT_FAILURE : EXIT_SUCCESS);
    keep_by_products(&context, &work, !outcome.status);
    if (!outcome.status)
        ahead_after_stage(&context, &work, environment);
    deliver(context.job, &outcome);
    events_exit_like(outcome.status);
}

#include "launch/ccache.h"

#include "base/path.h"
#include "host/child.h"
#include "host/events.h"
#include "job/record.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char CONTEXT_VARIABLE[] = "FORGE_BEHIND_CCACHE";

enum { BUILD_DIR, SOURCE, OBJECT, CCACHE, OWN_PREFIX, OWN_PREFIX_CPP, CONTEXT_WORDS };

// Also when it is a link named after the compiler.
static const char *find_ccache(Words command, size_t compiler) {
    char real[PATH_MAX];
    for (size_t i = 0; i < compiler && i < command.count; i++)
        if (text_equal(path_name(command.items[i]), "ccache"))
            return command.items[i];
    if (compiler < command.count && realpath(command.items[compiler], real) &&
        text_equal(path_name(real), "ccache"))
        return text_format("%s", real);
    return nullptr;
}

static char *swap_variable(const char *name, const char *value) {
    char *previous = text_format("%s", getenv(name) ? getenv(name) : "");
    if (*value)
        setenv(name, value, 1);
    else
        unsetenv(name);
    return previous;
}

// ccache calls us back for all that it runs, and that call wakes this process. Without one, it had
// the result.
[[noreturn]] static void run_ccache(JobContext *context, const LaunchRequest *request,
                                    Words command) {
    job_begin(context, request->source, request->object, command);
    Outcome outcome = child_run(
        (Command){.words = command, .output = OUTPUT_INHERITED, .may_start_daemon = true});
    events_wait(0, -1);
    if (!outcome.status && !events_take_wake()) {
        job_add_reuse(context->job, (Reuse){.kind = STAGE_COMPILE, .is_hit = true},
                      "found by ccache");
        job_record(context, 0, false);
    }
    events_exit_like(outcome.status);
}

void ccache_run_if_in_front(JobContext *context, const LaunchRequest *request, Words command,
                            size_t compiler) {
    const char *ccache = find_ccache(command, compiler);
    if (!ccache)
        return;
    for (size_t i = 0; i < compiler; i++)
        if (text_starts(command.items[i], "CCACHE_PREFIX"))
            return; // it would replace ours
    // ccache splits its prefix at spaces. This name has none, wherever we are installed.
    const char *self = text_format("/proc/%d/exe", getpid());
    Words saved =
        WORDS((char *)request->build_dir, (char *)request->source, (char *)request->object,
              (char *)ccache, swap_variable("CCACHE_PREFIX", self),
              swap_variable("CCACHE_PREFIX_CPP", self));
    setenv(CONTEXT_VARIABLE, words_quote(saved), 1);
    run_ccache(context, request, command);
}

bool ccache_resume(char **arguments, LaunchRequest *request, Words *command) {
    const char *saved = getenv(CONTEXT_VARIABLE);
    Words context = words_split_quoted(saved ? saved : "");
    if (context.count != CONTEXT_WORDS || !arguments[1] || !text_starts(arguments[0], "/proc/"))
        return false;
    unsetenv(CONTEXT_VARIABLE);
    swap_variable("CCACHE_PREFIX", context.items[OWN_PREFIX]);
    swap_variable("CCACHE_PREFIX_CPP", context.items[OWN_PREFIX_CPP]);
    *request =
        (LaunchRequest){context.items[BUILD_DIR], context.items[SOURCE], context.items[OBJECT],
                        (int)strtol(arguments[0] + strlen("/proc/"), nullptr, 10),
                        .only_preprocesses = words_have(words_from(arguments), "-E")};
    events_wake(request->outer_launcher);
    char *key = request->only_preprocesses ? "prefix_command_cpp" : "prefix_command";
    Outcome own = child_run((Command){.words = WORDS(context.items[CCACHE], "--get-config", key)});
    *command = words_split(own.status ? "" : bytes_text(own.out), " \n");
    words_add_all(command, arguments + 1);
    return true;
}

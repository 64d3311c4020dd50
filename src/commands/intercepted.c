// A program that forge-parallel run or build has intercepted: a compiler, or Ninja, whose -j is
// ours to choose unless the build asked for a number of its own.
#include "commands/intercepted.h"

#include "base/path.h"
#include "commands/supervise.h"
#include "config/bare_project.h"
#include "config/load.h"
#include "host/child.h"
#include "host/events.h"
#include "nvcc/compilers.h"
#include "policy/budget.h"
#include "policy/window.h"
#include "prefix/prefix.h"
#include "sched/ledger.h"
#include "trace/interception.h"

#include <stdlib.h>

static const char COMMAND_MARK[] = "\037";

// The command less any -j that came from forge-parallel run. False if it is not a plain build.
static bool without_our_count(Words command, Words *rest) {
    const char *jobserver = getenv("MAKEFLAGS");
    *rest = WORDS(command.items[0]);
    for (char **word = command.items + 1; *word; word++) {
        const char *count = text_after(*word, "-j");
        if (count && text_equal(*count ? count : word[1], getenv("FORGE_THREADS")))
            word += !*count;
        else if (**word != '-' || TEXT_IS_ANY(*word, "-v", "--verbose") ||
                 ((*word)[1] && strchr("Cfkl", (*word)[1])))
            words_add(rest, *word);
        else
            return false;
    }
    return !jobserver || !strstr(jobserver, "--jobserver");
}

static Words with_options(Words command, Words options) {
    Words words = WORDS(command.items[0]);
    words_add_all(&words, options.items);
    words_add_all(&words, command.items + 1);
    return words;
}

static bool is_held_back(const char *line) {
    Words steps = words_split(line, "&");
    if (strpbrk(line, ";|`") || strstr(line, "$("))
        return false;
    for (size_t i = 0; i < steps.count; i++) {
        Words words = words_split_quoted(steps.items[i]);
        if (words.count && !text_equal(words.items[0], ":") && !prefix_holds_back(words))
            return false;
    }
    return true;
}

// A dry run lists what is out of date. If that is the manifest itself, it lists nothing else.
static bool may_start_wide(Words ninja, long ordinary) {
    Words words = WORDS("env", text_format("NINJA_STATUS=%s", COMMAND_MARK));
    words_add_all(&words, with_options(ninja, WORDS("-n", "-v")).items);
    Outcome listing = child_run((Command){.words = words});
    Words lines = words_split(listing.status ? "" : bytes_text(listing.out), "\n");
    long held = 0, unheld = 0;
    for (size_t i = 0; i < lines.count && unheld <= ordinary; i++) {
        const char *line = text_after(lines.items[i], COMMAND_MARK);
        ArenaMark mark = arena_mark();
        if (line)
            ++*(is_held_back(line) ? &held : &unheld);
        arena_release(mark);
    }
    return unheld <= ordinary && held + unheld > ordinary;
}

[[noreturn]] static void run_ninja(Words command) {
    Words ninja;
    const char *tree = getenv(PROJECT_VARIABLE);
    interception_narrow(COMPILER_NAMES);
    if (!tree || !project_exists(tree) || !without_our_count(command, &ninja) ||
        budget_is_held_above())
        exec_untouched(command);
    Project project = project_open(tree);
    Settings settings = settings_load(&project, LOAD_QUIETLY);
    long ordinary = window_ordinary(budget_threads(&settings));
    if (!ledger_open() || !may_start_wide(ninja, ordinary))
        exec_untouched(with_options(ninja, WORDS(text_format("-j%ld", budget_threads(&settings)))));
    Supervisor supervisor = supervisor_start(&project);
    supervisor.progress.on_terminal = false;
    supervisor.is_ninja = true;
    supervisor.failures_left = window_failures_allowed(true, ninja);
    window_announce((Window){.is_wide = true, .stops_at_failure = supervisor.failures_left == 1});
    Words wide = WORDS(text_format("-j%ld", supervisor_wide_window(&settings)));
    events_exit_like(supervisor_run(&supervisor, with_options(ninja, wide), nullptr));
}

void run_intercepted(char **arguments) {
    if (!*arguments)
        fail(EXIT_USAGE, "usage: intercepted COMMAND...");
    Words command = words_from(arguments);
    // The kernel had no need of the PATH to find it.
    if (!strchr(*arguments, '/'))
        command.items[0] = path_join(".", *arguments);
    if (!is_named_compiler(*arguments))
        run_ninja(command);
    interception_leave();
    prefix_run(command);
}

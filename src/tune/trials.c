#include "tune/trials.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "host/child.h"
#include "host/events.h"
#include "host/lock.h"
#include "log/log.h"
#include "policy/budget.h"
#include "probe/probe.h"
#include "probe/profile.h"
#include "sched/ledger.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TRIES_ON_A_BUSY_CPU = 3 };

Words trial_compiler(const Project *project, const Tuning *tuning, size_t candidate) {
    Words words =
        project_compiler(project, project_fact(project, tuning->language), tuning->is_for_gpu);
    if (tuning->is_for_gpu)
        words_add(&words, "-forward-unknown-to-host-compiler");
    words_add_all(&words, tuning->flags.items);
    words_add_all(&words, tuning->include_flags.items);
    Words settings = candidate_settings(tuning, candidate);
    for (size_t i = 0; i < settings.count; i++)
        words_add(&words, text_format("-D%s", settings.items[i]));
    return words;
}

static char *program_of(const Tuning *tuning, size_t candidate) {
    return text_format("%s/candidate-%zu", tuning->folder, candidate);
}

static void report(Trials trials, const Search *search, size_t index, const char *text) {
    const Tuning *tuning = search->tuning;
    size_t done = search_count(search, CANDIDATE_TIMED) + search_count(search, CANDIDATE_DROPPED);
    const char *line =
        text_format("%s [%zu/%zu] %s: %s\n", tuning->name, done, tuning->candidate_count,
                    words_join(candidate_settings(tuning, index), " "), text);
    fputs(line, stdout);
    fflush(stdout);
    if (trials.settings->autotune_log.level == AUTOTUNE_FULL)
        log_write(&trials.settings->autotune_log, bytes_view(text_format("[autotune] %s", line)),
                  0);
}

static void drop(Trials trials, Search *search, size_t index, const char *reason) {
    if (events_interruption())
        events_exit_like(0);
    search->candidates[index].state = CANDIDATE_DROPPED;
    search->candidates[index].reason = reason;
    report(trials, search, index, text_format("dropped: %s", reason));
}

static const char *first_line_with(Bytes text, const char *word) {
    Words lines = words_split(bytes_text(text), "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (strstr(lines.items[i], word))
            return lines.items[i];
    return NULL;
}

// Through the launcher, and so inside the budget and with the cache.
static Child start_compile(Trials trials, const Tuning *tuning, size_t candidate) {
    char *program = program_of(tuning, candidate), *source = (char *)tuning->source;
    Words words = WORDS(path_self(), "launch", (char *)trials.project->build_dir, source, program);
    words_add_all(&words, trial_compiler(trials.project, tuning, candidate).items);
    words_add(&words, tuning->is_for_gpu ? gencode_for(trials.architecture) : "-pthread");
    words_add_all(&words, WORDS(source, "-o", program, "-lm").items);
    return child_start((Command){.words = words, .output = OUTPUT_MERGED});
}

static void compile_batch(Trials trials, Search *search) {
    size_t room = (size_t)budget_threads(trials.settings), count = 0;
    size_t *indices = arena_alloc(room * sizeof *indices);
    Child *compiles = arena_alloc(room * sizeof *compiles);
    for (;
         count < room && (indices[count] = search_next(search, CANDIDATE_UNTRIED)) != NO_CANDIDATE;
         count++) {
        search->candidates[indices[count]].state = CANDIDATE_COMPILED;
        compiles[count] = start_compile(trials, search->tuning, indices[count]);
    }
    for (size_t i = 0; i < count; i++) {
        while (!child_wait(&compiles[i], -1))
            continue;
        Outcome outcome = compiles[i].outcome;
        // That says nothing of the candidate, and a search without it must not be saved.
        if (outcome.status == W_EXITCODE(EXIT_CALLED_OFF, 0))
            budget_exit_called_off(search->tuning->name);
        const char *error = first_line_with(outcome.err, "error");
        if (outcome.status)
            drop(trials, search, indices[i],
                 text_format("it does not compile: %.300s",
                             error ? error : bytes_text(outcome.err)));
    }
}

// One kernel at a time runs, of all this user's builds.
static int take_turn(void) {
    return ledger_open() ? lock_take(path_join(ledger_folder(), "timing"), LOCK_PATIENTLY) : -1;
}

static bool gpu_is_taken(Trials trials, const Tuning *tuning) {
    if (!tuning->is_for_gpu)
        return false;
    int turn = take_turn();
    bool is_taken = probe_gpu_is_busy(trials.settings);
    lock_drop(turn);
    return is_taken;
}

// Of the whole machine: all of /proc/stat's first eight columns but idle and iowait.
static double machine_cpu_seconds(void) {
    Words columns = words_split(file_text("/proc/stat"), " \n");
    double ticks = 0;
    for (size_t i = 1; i <= 8 && i < columns.count; i++)
        ticks += i == 4 || i == 5 ? 0 : strtod(columns.items[i], NULL);
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

typedef struct {
    Outcome outcome;
    bool has_ended, is_disturbed;
} Timing;

// A kernel for the CPU also takes every slot.
static Timing run_alone(Trials trials, const Tuning *tuning, Words words) {
    int turn = take_turn();
    int ticket = tuning->is_for_gpu ? NO_TICKET
                                    : budget_hold_slots(trials.project, trials.settings,
                                                        budget_threads(trials.settings));
    double started = clock_now(), used = machine_cpu_seconds();
    Child child = child_start((Command){.words = words});
    bool has_ended = child_finish_within(&child, trials.settings->probe_timeout);
    double by_others = machine_cpu_seconds() - used - child.outcome.cpu_seconds;
    // On an idle machine, a kernel can still wait for a CPU that its own threads have.
    bool is_disturbed = bytes_contain(child.outcome.out, "forge-tune waited") &&
                        by_others > (clock_now() - started) / 4;
    ledger_release(ticket, 0);
    lock_drop(turn);
    return (Timing){child.outcome, has_ended, is_disturbed};
}

// Why it is dropped, or NULL.
static const char *read_times(const Search *search, Candidate *candidate, Outcome outcome,
                              Words *shown) {
    const Tuning *tuning = search->tuning;
    const char *failure = first_line_with(outcome.out, "forge-tune failed ");
    if (failure)
        return strstr(failure, "failed ") + strlen("failed ");
    if (outcome.status)
        return WIFSIGNALED(outcome.status)
                   ? text_format("it crashed: %s", strsignal(WTERMSIG(outcome.status)))
                   : text_format("it exited with status %d", WEXITSTATUS(outcome.status));
    for (size_t size = 0; size < tuning->size_count; size++) {
        if (search_has_reached_bound(search, size))
            continue;
        const char *line = first_line_with(
            outcome.out, text_format("forge-tune timed %ju ", (uintmax_t)tuning->sizes[size].size));
        if (!line || !parse_number(strrchr(line, ' '), &candidate->seconds[size]) ||
            candidate->seconds[size] <= 0)
            return "it reported no time";
        words_add(shown, format_metric(candidate->seconds[size], "s"));
    }
    return NULL;
}

// False if the CPU was busy.
static bool time_candidate(Trials trials, Search *search, size_t index) {
    const Tuning *tuning = search->tuning;
    Words words = WORDS(program_of(tuning, index)), shown = {0};
    for (size_t size = 0; size < tuning->size_count; size++) {
        if (search_has_reached_bound(search, size))
            continue;
        words_add(&words, text_format("%ju", (uintmax_t)tuning->sizes[size].size));
        words_add(
            &words,
            text_format("%.9g", trials.is_exhaustive ? 0 : search_best_seconds(search, size)));
    }
    Timing timing = run_alone(trials, tuning, words);
    for (int tries = 1; timing.is_disturbed; tries++) {
        if (tries == TRIES_ON_A_BUSY_CPU)
            return false;
        timing = run_alone(trials, tuning, words);
    }
    const char *reason =
        timing.has_ended ? read_times(search, &search->candidates[index], timing.outcome, &shown)
                         : text_format("it did not finish in %g s (probe.timeout)",
                                       trials.settings->probe_timeout);
    if (reason) {
        drop(trials, search, index, reason);
    } else {
        search->candidates[index].state = CANDIDATE_TIMED;
        report(trials, search, index, words_join(shown, ", "));
    }
    return true;
}

bool trials_run(Trials trials, Search *search) {
    const Tuning *tuning = search->tuning;
    bool is_idle = true;
    while (is_idle && search_next(search, CANDIDATE_UNTRIED) != NO_CANDIDATE) {
        compile_batch(trials, search);
        is_idle = !gpu_is_taken(trials, tuning);
        for (size_t index;
             is_idle && (index = search_next(search, CANDIDATE_COMPILED)) != NO_CANDIDATE;)
            is_idle = time_candidate(trials, search, index);
        for (size_t i = 0; i < tuning->candidate_count; i++)
            if (search->candidates[i].state != CANDIDATE_UNTRIED)
                unlink(program_of(tuning, i));
    }
    return is_idle && !gpu_is_taken(trials, tuning);
}

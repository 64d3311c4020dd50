#include "tune/trials.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "host/child.h"
#include "host/events.h"
#include "host/lock.h"
#include "log/log.h"
#include "policy/budget.h"
#include "probe/profile.h"
#include "sched/ledger.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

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

// One kernel at a time runs, of all this user's builds. One for the CPU also takes every slot.
static bool run_alone(Trials trials, const Tuning *tuning, Words words, Outcome *outcome) {
    int turn = ledger_open() ? lock_take(path_join(ledger_folder(), "timing"), LOCK_PATIENTLY) : -1;
    int ticket = tuning->is_for_gpu ? NO_TICKET
                                    : budget_hold_slots(trials.project, trials.settings,
                                                        budget_threads(trials.settings));
    Child child = child_start((Command){.words = words});
    bool has_ended = child_finish_within(&child, trials.settings->probe_timeout);
    *outcome = child.outcome;
    ledger_release(ticket, 0);
    lock_drop(turn);
    return has_ended;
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

static void time_candidate(Trials trials, Search *search, size_t index) {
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
    Outcome outcome;
    const char *reason = run_alone(trials, tuning, words, &outcome)
                             ? read_times(search, &search->candidates[index], outcome, &shown)
                             : text_format("it did not finish in %g s (probe.timeout)",
                                           trials.settings->probe_timeout);
    if (reason) {
        drop(trials, search, index, reason);
        return;
    }
    search->candidates[index].state = CANDIDATE_TIMED;
    report(trials, search, index, words_join(shown, ", "));
}

void trials_run(Trials trials, Search *search) {
    while (search_next(search, CANDIDATE_UNTRIED) != NO_CANDIDATE) {
        compile_batch(trials, search);
        for (size_t index; (index = search_next(search, CANDIDATE_COMPILED)) != NO_CANDIDATE;)
            time_candidate(trials, search, index);
        for (size_t i = 0; i < search->tuning->candidate_count; i++)
            if (search->candidates[i].state != CANDIDATE_UNTRIED)
                unlink(program_of(search->tuning, i));
    }
}

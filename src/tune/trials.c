#include "tune/trials.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "host/child.h"
#include "host/events.h"
#include "log/log.h"
#include "policy/budget.h"
#include "probe/profile.h"
#include "tune/timing.h"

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

static char *object_of(const Tuning *tuning, size_t candidate) {
    return text_format("%s.o", program_of(tuning, candidate));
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
    return nullptr;
}

static Words with_architecture(Trials trials, const Tuning *tuning, size_t candidate) {
    Words words = trial_compiler(trials.project, tuning, candidate);
    words_add(&words, tuning->is_for_gpu ? gencode_for(trials.architecture) : "-pthread");
    return words;
}

// Through the launcher, and so inside the budget and with the cache.
static Words compile_command(Trials trials, const Tuning *tuning, size_t candidate) {
    char *object = object_of(tuning, candidate), *source = (char *)tuning->source;
    Words words = WORDS(path_self(), "launch", (char *)trials.project->build_dir, source, object);
    words_add_all(&words, with_architecture(trials, tuning, candidate).items);
    words_add_all(&words, WORDS("-c", source, "-o", object).items);
    return words;
}

// A step of its own, as the launcher takes the output of a compile for an object.
static Words link_command(Trials trials, const Tuning *tuning, size_t candidate) {
    char *program = program_of(tuning, candidate);
    Words words = WORDS(path_self(), "launch-link", (char *)trials.project->build_dir, program);
    Words compiler = with_architecture(trials, tuning, candidate);
    for (size_t i = 0; i < compiler.count; i++)
        if (text_equal(compiler.items[i], "-x"))
            i++;
        else
            words_add(&words, compiler.items[i]);
    words_add_all(&words, WORDS(object_of(tuning, candidate), "-o", program, "-lm").items);
    return words;
}

// Runs one step for every candidate of the batch, side by side, and drops those that fail it.
static void run_step(Trials trials, Search *search, const char *verb,
                     Words (*command)(Trials, const Tuning *, size_t)) {
    const Tuning *tuning = search->tuning;
    Child *children = arena_alloc(search_count(search, CANDIDATE_COMPILED) * sizeof *children);
    Child *child = children;
    for (size_t i = 0; i < tuning->candidate_count; i++)
        if (search->candidates[i].state == CANDIDATE_COMPILED)
            *child++ = child_start(
                (Command){.words = command(trials, tuning, i), .output = OUTPUT_MERGED});
    child = children;
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        if (search->candidates[i].state != CANDIDATE_COMPILED)
            continue;
        while (!child_wait(child, -1))
            continue;
        Outcome outcome = child++->outcome;
        // That says nothing of the candidate, and a search without it must not be saved.
        if (outcome.status == W_EXITCODE(EXIT_CALLED_OFF, 0))
            budget_exit_called_off(tuning->name);
        const char *error = first_line_with(outcome.err, "undefined reference");
        error = error ? error : first_line_with(outcome.err, "error");
        if (outcome.status)
            drop(trials, search, i,
                 text_format("it does not %s: %.300s", verb,
                             error ? error : bytes_text(outcome.err)));
    }
}

static void build_batch(Trials trials, Search *search) {
    size_t index;
    for (long room = budget_threads(trials.settings);
         room > 0 && (index = search_next(search, CANDIDATE_UNTRIED)) != NO_CANDIDATE; room--)
        search->candidates[index].state = CANDIDATE_COMPILED;
    run_step(trials, search, "compile", compile_command);
    run_step(trials, search, "link", link_command);
}

static void remove_built(const Search *search) {
    for (size_t i = 0; i < search->tuning->candidate_count; i++) {
        if (search->candidates[i].state == CANDIDATE_UNTRIED)
            continue;
        unlink(object_of(search->tuning, i));
        unlink(program_of(search->tuning, i));
    }
}

// Why it is dropped, or null.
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
    return nullptr;
}

// False if the CPU was busy.
static bool time_candidate(Trials trials, Search *search, size_t index) {
    const Tuning *tuning = search->tuning;
    Words words = WORDS(program_of(tuning, index)), shown = {};
    for (size_t size = 0; size < tuning->size_count; size++) {
        if (search_has_reached_bound(search, size))
            continue;
        words_add(&words, text_format("%ju", (uintmax_t)tuning->sizes[size].size));
        words_add(
            &words,
            text_format("%.9g", trials.is_exhaustive ? 0 : search_best_seconds(search, size)));
    }
    Timing timing = run_alone(trials, tuning, words);
    if (timing.is_disturbed)
        return false;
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
        build_batch(trials, search);
        is_idle = !gpu_is_taken(trials, tuning);
        for (size_t index;
             is_idle && (index = search_next(search, CANDIDATE_COMPILED)) != NO_CANDIDATE;)
            is_idle = time_candidate(trials, search, index);
        remove_built(search);
    }
    return is_idle && !gpu_is_taken(trials, tuning);
}

#include "policy/window.h"

#include "base/units.h"

#include <stdlib.h>

static const char VARIABLE[] = "FORGE_WINDOW";

// Ninja holds a descriptor for each job. A file that nvcc has opened has a thread, a shell, a
// stand-in and a tool for each of up to ten architectures. Waiters may take an eighth of the
// memory.
constexpr int SPARE_FILES = 64;
constexpr int PROCESSES_PER_JOB = 40;
constexpr int MEMORY_PER_JOB = 8 << 20;

long window_ordinary(long threads) {
    return threads + MIN(threads, 2);
}

long window_widest(long threads) {
    return MAX(512, 3 * threads);
}

long window_within(long threads, WindowRoom room) {
    uint64_t most = (uint64_t)window_widest(threads);
    most = MIN(most, room.open_files - MIN(room.open_files, SPARE_FILES));
    most = MIN(most, MIN(room.processes / PROCESSES_PER_JOB, room.memory / MEMORY_PER_JOB));
    return MAX((long)most, window_ordinary(threads));
}

// Letters can be joined, as in -vk0, up to the first that takes a value.
static const char *find_letter(const char *word, const char *wanted, const char *with_values) {
    if (word[0] != '-' || word[1] == '-')
        return nullptr;
    const char *letter = strpbrk(word, text_format("%s%s", wanted, with_values));
    return letter && strchr(wanted, *letter) ? letter : nullptr;
}

static long ninja_failures(Words options) {
    long allowed = 1;
    for (size_t i = 0; i < options.count; i++) {
        const char *letter = find_letter(options.items[i], "k", "Cdfjltw");
        if (letter && (letter[1] || i + 1 < options.count))
            allowed = strtol(letter[1] ? letter + 1 : options.items[i + 1], nullptr, 10);
    }
    return MAX(allowed, 0);
}

static bool make_keeps_going(Words options) {
    for (size_t i = 0; i < options.count; i++)
        if (find_letter(options.items[i], "ki", "CEfIjloOW") ||
            text_starts(options.items[i], "--k") || text_starts(options.items[i], "--ig"))
            return true;
    return false;
}

// make leaves the dash off its first word.
static Words options_in(const char *variable) {
    const char *value = getenv(variable);
    Words words = words_split(value ? value : "", " \t");
    if (words.count && *words.items[0] != '-' && !strchr(words.items[0], '='))
        words.items[0] = text_format("-%s", words.items[0]);
    return words;
}

long window_failures_allowed(bool is_ninja, Words options) {
    if (is_ninja)
        return ninja_failures(options);
    return !make_keeps_going(options) && !make_keeps_going(options_in("MAKEFLAGS")) &&
           !make_keeps_going(options_in("GNUMAKEFLAGS"));
}

void window_announce(Window window) {
    setenv(VARIABLE,
           text_format("%s %s %s", window.is_wide ? "wide" : "",
                       window.has_jobserver ? "jobserver" : "",
                       window.stops_at_failure ? "stops" : ""),
           1);
}

Window window_announced() {
    const char *value = getenv(VARIABLE);
    Words words = words_split(value ? value : "", " ");
    return (Window){words_have(words, "wide"), words_have(words, "jobserver"),
                    words_have(words, "stops")};
}

#include "tune/search.h"

#include <stdlib.h>

Search search_start(const Tuning *tuning) {
    return (Search){.tuning = tuning,
                    .candidates = arena_alloc(tuning->candidate_count * sizeof(Candidate))};
}

size_t search_leader(const Search *search, size_t size) {
    size_t leader = NO_CANDIDATE;
    for (size_t i = 0; i < search->tuning->candidate_count; i++) {
        const Candidate *candidate = &search->candidates[i];
        if (candidate->state == CANDIDATE_TIMED && candidate->seconds[size] > 0 &&
            (leader == NO_CANDIDATE ||
             candidate->seconds[size] < search->candidates[leader].seconds[size]))
            leader = i;
    }
    return leader;
}

double search_best_seconds(const Search *search, size_t size) {
    size_t leader = search_leader(search, size);
    return leader == NO_CANDIDATE ? 0 : search->candidates[leader].seconds[size];
}

bool search_has_reached_bound(const Search *search, size_t size) {
    double best = search_best_seconds(search, size);
    return best > 0 && best <= search->bounds[size];
}

// In steps along each parameter's list. With no leader yet, from the middle of each.
static long distance(const Tuning *tuning, size_t candidate, size_t leader) {
    long steps = 0;
    for (size_t i = 0; i < tuning->parameter_count; i++) {
        size_t from = leader == NO_CANDIDATE ? tuning->parameters[i].values.count / 2
                                             : candidate_choice(tuning, leader, i);
        steps += labs((long)candidate_choice(tuning, candidate, i) - (long)from);
    }
    return steps;
}

// Fast candidates tend to be neighbours, so going outwards from the leader meets the bound soonest.
size_t search_next(const Search *search, CandidateState state) {
    const Tuning *tuning = search->tuning;
    size_t open_sizes = tuning->size_count, next = NO_CANDIDATE;
    while (open_sizes && search_has_reached_bound(search, open_sizes - 1))
        open_sizes--;
    if (!open_sizes)
        return NO_CANDIDATE;
    size_t leader = search_leader(search, open_sizes - 1);
    for (size_t i = 0; i < tuning->candidate_count; i++)
        if (search->candidates[i].state == state &&
            (next == NO_CANDIDATE || distance(tuning, i, leader) < distance(tuning, next, leader)))
            next = i;
    return next;
}

size_t search_count(const Search *search, CandidateState state) {
    size_t count = 0;
    for (size_t i = 0; i < search->tuning->candidate_count; i++)
        count += search->candidates[i].state == state;
    return count;
}

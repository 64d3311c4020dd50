// The state of a search, and which candidate to try next. Pure.
#pragma once

#include "tune/tuning.h"

typedef enum {
    CANDIDATE_UNTRIED,
    CANDIDATE_COMPILED,
    CANDIDATE_TIMED,
    CANDIDATE_DROPPED
} CandidateState;

typedef struct {
    CandidateState state;
    const char *reason;         // why it was dropped
    double seconds[MOST_SIZES]; // 0 where it was not timed
} Candidate;

typedef struct {
    const Tuning *tuning;
    Candidate *candidates;
    double bounds[MOST_SIZES]; // a time that is good enough to stop at, or 0
} Search;

constexpr int NO_CANDIDATE = MOST_CANDIDATES;

Search search_start(const Tuning *tuning);
// The fastest so far at this size, or NO_CANDIDATE.
size_t search_leader(const Search *search, size_t size);
// Its time, or 0.
double search_best_seconds(const Search *search, size_t size);
bool search_has_reached_bound(const Search *search, size_t size);
// The most promising candidate in this state; NO_CANDIDATE if there is none or no need of one.
size_t search_next(const Search *search, CandidateState state);
size_t search_count(const Search *search, CandidateState state);

// The log that the preloaded library writes. Each event is one of these letters, a text and a NUL.
#pragma once

#include <time.h>

#define TRACE_LOG_VARIABLE "FORGE_TRACE_LOG"
// The job's folder. It holds the stand-ins, whose own doings are not logged.
#define JOB_VARIABLE "FORGE_JOB"

typedef enum {
    EVENT_READ = 'R',     // the file's change time (0 if in this very tick), a space, its path
    EVENT_FOUND = 'E',    // a path that was looked for, and exists
    EVENT_ABSENT = 'A',   // one that does not
    EVENT_WRITTEN = 'W',  // a path
    EVENT_LISTED = 'L',   // a folder
    EVENT_PROGRAM = 'P',  // a program or library that was loaded
    EVENT_VARIABLE = 'V', // the name of an environment variable
    EVENT_DOUBT = '?'     // why the result may depend on more than the log shows
} EventKind;

static inline long long in_nanoseconds(struct timespec time) {
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

// File times advance in ticks, so a file that changed in this tick could change again unnoticed.
// `now` is from CLOCK_REALTIME_COARSE. Some file systems tick only every second or two.
static inline bool is_an_earlier_tick(struct timespec changed, struct timespec now) {
    return changed.tv_nsec ? in_nanoseconds(changed) < in_nanoseconds(now)
                           : changed.tv_sec + 2 <= now.tv_sec;
}

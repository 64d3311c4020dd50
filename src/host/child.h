// Runs one command and holds its output back, so that it can be repeated, cached or dropped.
#pragma once

#include "base/text.h"

#include <stdint.h>
#include <sys/types.h>

typedef enum {
    OUTPUT_SEPARATE,
    OUTPUT_MERGED,   // both streams, in order, in `err`
    OUTPUT_TERMINAL, // as OUTPUT_SEPARATE, but stderr is a terminal, so compilers use colour
    OUTPUT_PIPED,    // as OUTPUT_MERGED, but it arrives while the child runs
    OUTPUT_INHERITED // not held back
} OutputStyle;

typedef struct {
    Words words;
    const char *folder; // if not the working folder
    char **environment; // if not this process's
    int input;          // a descriptor; 0 is this process's own input
    OutputStyle output;
    bool holds_the_build;  // until it ends, even if this process is killed
    bool may_start_daemon; // what outlives it is then left alone
} Command;

typedef struct {
    int status; // as from wait()
    Bytes out, err;
    double cpu_seconds;
    uint64_t peak; // bytes
} Outcome;

typedef struct {
    pid_t pid;    // 0 once it has ended
    int out, err; // where its output is kept
    int stream;   // the pipe or terminal that it arrives by, or -1
    Command command;
    Outcome outcome;
} Child;

// A command that cannot be started ends at once with status 127 and a message, as in a shell.
Child child_start(Command command);
// True once it has ended. Returns early on any event. An interruption is passed on to it.
bool child_wait(Child *child, double seconds);
// What it has written to its standard output so far, from this offset on.
Bytes child_output_from(const Child *child, size_t offset);
// Stops it and all that it started, as Ctrl-Z does, or lets them continue.
void child_hold(const Child *child, bool is_held);
// Ends it and all that it started: by this signal, and by force if that takes too long.
void child_stop(Child *child, int signal_number);
// Waits for it to end. False if it took too long, and was stopped.
bool child_finish_within(Child *child, double seconds);
Outcome child_run(Command command);

// The style that looks to a child like this process's own streams.
OutputStyle output_style_of_this_process();
void outcome_print(const Outcome *outcome);
// Replaces this process.
[[noreturn]] void exec_untouched(Words words);

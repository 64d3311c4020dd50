// The one place where a process of ours sleeps. Signals are held back and read here, so that
// there is always time to clean up.
#pragma once

#include <signal.h>

// Starts holding back signals. Harmless to repeat.
void events_start();

// Returns on a timeout (never, if negative), a wake-up, a child's exit, an interruption, or
// input on `descriptor` (-1 for none).
void events_wait(double seconds, int descriptor);

// Whether a wait has been ended by a wake-up, or by SIGCONT, since this was last asked.
bool events_take_wake();

// While open, a signal ends this process at once. For a write that can block for good.
void events_let_through(bool is_open);

// False if there is no such process.
bool events_wake(pid_t pid);

// The signal that asked this process to end, or 0.
int events_interruption();

// The signal mask that children should start with.
const sigset_t *events_original_mask();

// Ends this process the way that a wait status describes, or by the interruption if there was one.
[[noreturn]] void events_exit_like(int wait_status);

// Locks on files. No wait for one outlasts an interruption, or a holder that is stopped.
#pragma once

// For a lock that is held for moments, around work that can be skipped.
#define LOCK_BRIEFLY 5.0
#define LOCK_PATIENTLY 1e9

// Creates the file, and returns it open and locked; or -1. Closing any descriptor of the file in
// this process drops the lock.
int lock_take(const char *path, double most_seconds);
// Does nothing for -1.
void lock_drop(int lock);

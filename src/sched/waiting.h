// How a waiter passes the time.
#pragma once

#include "sched/shared.h"

// Seconds to sleep before it looks again.
double waiting_patience(const Shared *shared, int ticket, double now);
// Sleeps that long, and longer while others are looking after the ledger. A wake-up ends it.
void waiting_sleep(double seconds);
// What to tell the user of a long wait for another build. Null if there is nothing to say, or if
// another waiter has just said it.
const char *waiting_explanation(Shared *shared, int ticket, double since, double now);

#include "job/beside.h"

#include "host/events.h"
#include "sched/ledger.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t beside_start() {
    pid_t copy = fork();
    if (!copy && !ledger_open())
        _exit(EXIT_FAILURE);
    return copy;
}

bool beside_wait(pid_t copy) {
    int status = -1;
    while (copy > 0 && waitpid(copy, &status, WNOHANG) == 0) {
        if (events_interruption())
            kill(copy, events_interruption());
        events_wait(-1, -1);
    }
    return status == 0;
}

void beside_cancel(pid_t copy) {
    // Once it has been reaped, its id may be another's.
    if (copy > 0 && waitpid(copy, nullptr, WNOHANG) == 0 && kill(copy, SIGTERM) == 0)
        beside_wait(copy);
}

#include "job/beside.h"

#include "host/events.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

bool beside_has_room(const Job *job, int slots) {
    size_t count;
    uint64_t memory;
    const TicketView *views = ledger_view(job->budget.tree, &count, &memory);
    long files = 0;
    for (size_t i = 0; i < count; i++)
        files += views[i].ticket.driver == NO_DRIVER;
    return files * job->architectures * slots <= job->budget.threads;
}

pid_t beside_start(void) {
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
    if (copy > 0 && waitpid(copy, NULL, WNOHANG) == 0 && kill(copy, SIGTERM) == 0)
        beside_wait(copy);
}

#include "host/events.h"

#include "base/arena.h"
#include "base/fail.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

// Ignored by default, so it is harmless if a process id was reused.
constexpr int WAKE_SIGNAL = SIGURG;

static const int ENDING[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static int signals = -1, interruption;
static bool was_woken;
static sigset_t original_mask;

void events_start() {
    if (signals >= 0)
        return;
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    sigaddset(&held, WAKE_SIGNAL);
    sigaddset(&held, SIGCONT); // it continues the process all the same
    for (size_t i = 0; i < COUNT_OF(ENDING); i++) {
        struct sigaction action;
        // What nohup ignores stays ignored.
        if (sigaction(ENDING[i], nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&held, ENDING[i]);
    }
    signal(SIGCHLD, SIG_DFL); // if it were ignored, exit statuses would be lost
    sigprocmask(SIG_BLOCK, &held, &original_mask);
    if ((signals = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        fail_errno("watch", "signals");
}

void events_wait(double seconds, int descriptor) {
    struct pollfd watched[] = {{signals, POLLIN, 0}, {descriptor, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), seconds < 0 ? -1 : (int)(seconds * 1000 + 0.999));
    struct signalfd_siginfo received;
    while (watched[0].revents && read(signals, &received, sizeof received) > 0) {
        if (received.ssi_signo == WAKE_SIGNAL || received.ssi_signo == SIGCONT)
            was_woken = true;
        else if (received.ssi_signo != SIGCHLD)
            interruption = (int)received.ssi_signo;
    }
}

bool events_take_wake() {
    bool result = was_woken;
    was_woken = false;
    return result;
}

void events_let_through(bool is_open) {
    static sigset_t held;
    if (signals >= 0)
        sigprocmask(SIG_SETMASK, is_open ? &original_mask : &held, is_open ? &held : nullptr);
}

bool events_wake(pid_t pid) {
    return kill(pid, WAKE_SIGNAL) == 0;
}

int events_interruption() {
    // One that has not been read yet counts too: a child may have died of the same signal.
    sigset_t pending;
    if (!interruption && sigpending(&pending) == 0)
        for (size_t i = 0; i < COUNT_OF(ENDING); i++)
            if (sigismember(&pending, ENDING[i]))
                interruption = ENDING[i];
    return interruption;
}

const sigset_t *events_original_mask() {
    return &original_mask;
}

void events_exit_like(int wait_status) {
    int ending = interruption ? interruption : WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    if (!ending)
        exit(WEXITSTATUS(wait_status));
    sigset_t all;
    sigfillset(&all);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); // ours would overwrite the compiler's core
    signal(ending, SIG_DFL);
    raise(ending);
    sigprocmask(SIG_UNBLOCK, &all, nullptr);
    exit(128 + ending);
}

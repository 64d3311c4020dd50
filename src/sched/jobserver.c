#include "sched/jobserver.h"

#include "base/file.h"
#include "base/path.h"
#include "host/events.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const double POLL_SECONDS = 0.005;

static int implicit_token = -1;

// A descriptor of our own, so that it can be non-blocking; or -1. Before 4.4, make names an
// inherited pipe, and closes it for commands that it does not take to be recursive.
static int open_server() {
    const char *flags = getenv("MAKEFLAGS"), *address = nullptr;
    Words words = words_split(flags ? flags : "", " ");
    for (size_t i = 0; i < words.count; i++)
        if (text_starts(words.items[i], "--jobserver-auth="))
            address = strchr(words.items[i], '=') + 1;
    if (!address)
        return -1;
    const char *path = text_after(address, "fifo:");
    if (!path)
        path = text_format("/proc/self/fd/%ld", strtol(address, nullptr, 10));
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
        return -1;
    return open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

void jobserver_take(const char *job_folder, int *token) {
    int server = open_server();
    if (server < 0)
        return;
    implicit_token = file_create(path_join(job_folder, ".token"), O_RDONLY);
    while (implicit_token >= 0 && flock(implicit_token, LOCK_EX | LOCK_NB) != 0 &&
           !events_interruption()) {
        unsigned char byte;
        if (read(server, &byte, 1) == 1) {
            *token = byte;
            break;
        }
        events_wait(POLL_SECONDS, server);
    }
    close(server);
}

void jobserver_give_back(int *token) {
    if (implicit_token >= 0)
        close(implicit_token);
    implicit_token = -1;
    int taken = __atomic_exchange_n(token, NO_TOKEN, __ATOMIC_SEQ_CST);
    int server = taken == NO_TOKEN ? -1 : open_server();
    if (server < 0)
        return;
    if (write(server, &(unsigned char){(unsigned char)taken}, 1) != 1)
        note("warning: could not give a token back to make");
    close(server);
}

#include "host/lock.h"

#include "base/file.h"
#include "base/units.h"
#include "host/events.h"
#include "host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const double LONGEST_PAUSE_SECONDS = 0.05, LONG_WAIT_SECONDS = 10;
static const struct flock WHOLE_FILE = {.l_type = F_WRLCK};

// 0 if it is free by now, or if the holder is in another container.
static pid_t holder_of(int descriptor) {
    struct flock held = WHOLE_FILE;
    return fcntl(descriptor, F_GETLK, &held) == 0 && held.l_type != F_UNLCK ? held.l_pid : 0;
}

static bool wait_for(int descriptor, const char *path, double most_seconds) {
    double waited = 0, pause = 0.001;
    while (fcntl(descriptor, F_SETLK, &WHOLE_FILE) != 0) {
        if ((errno != EAGAIN && errno != EACCES) || events_interruption() || waited > most_seconds)
            return false;
        pid_t holder = holder_of(descriptor);
        if (process_state(process_identify(holder)) == PROCESS_STOPPED)
            return false;
        if (waited < LONG_WAIT_SECONDS && waited + pause >= LONG_WAIT_SECONDS)
            note("waiting for process %d, which holds %s", holder, path);
        usleep((useconds_t)(pause * 1e6));
        waited += pause;
        pause = MIN(2 * pause, LONGEST_PAUSE_SECONDS);
    }
    return true;
}

int lock_take(const char *path, double most_seconds) {
    int descriptor = file_create(path, O_RDWR);
    if (descriptor < 0 || wait_for(descriptor, path, most_seconds))
        return descriptor;
    close(descriptor);
    return -1;
}

void lock_drop(int lock) {
    if (lock >= 0)
        close(lock);
}

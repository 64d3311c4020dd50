// Stands in for a compiler, where a test needs a fault or a size that a real one cannot give.
// fake-stage LOG NAME SECONDS MEBIBYTES: grows to that size over the first half of its time.
#include "base/file.h"
#include "base/units.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int STEPS = 50;

static void log_event(char **arguments, const char *event) {
    const char *line = text_format("%s %s %.6f %d\n", event, arguments[2], clock_now(), getpid());
    if (!file_append(arguments[1], bytes_view(line)))
        fail_errno("write", arguments[1]);
}

int main(int count, char **arguments) {
    double seconds, mebibytes;
    if (count < 5 || !parse_number(arguments[3], &seconds) ||
        !parse_number(arguments[4], &mebibytes))
        fail(EXIT_USAGE, "usage: fake-stage LOG NAME SECONDS MEBIBYTES");
    log_event(arguments, "start");
    size_t step_bytes = (size_t)(mebibytes * MIB / STEPS);
    for (int step = 0; step < STEPS && step_bytes; step++) {
        if (mmap(nullptr, step_bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
            fail_errno("allocate", "memory");
        usleep((useconds_t)(seconds / 2 / STEPS * 1e6));
    }
    usleep((useconds_t)(seconds * (step_bytes ? 0.5e6 : 1e6)));
    log_event(arguments, "end");
    return 0;
}

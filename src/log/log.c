#include "log/log.h"

#include "base/file.h"
#include "host/lock.h"

#include <errno.h>
#include <unistd.h>

// A pipe keeps a write whole only up to PIPE_BUF bytes, so writers also take turns.
static void write_to_stream(int stream, Bytes lines, int process) {
    const char *path = text_format("/proc/%d/fd/%d", process ? process : getpid(), stream);
    int turn = lock_take(path, LOCK_BRIEFLY);
    if (process)
        file_append(path, lines);
    else
        file_send(stream, lines);
    lock_drop(turn);
}

void log_write(const Logger *logger, Bytes lines, int streams_of) {
    if (!lines.size)
        return;
    if (logger->file && !file_append(logger->file, lines))
        note("warning: cannot write the log %s: %s", logger->file, strerror(errno));
    if (logger->to_stdout)
        write_to_stream(STDOUT_FILENO, lines, streams_of);
    if (logger->to_stderr || (!logger->file && !logger->to_stdout))
        write_to_stream(STDERR_FILENO, lines, streams_of);
}

#include "job/job_log.h"

#include "base/units.h"
#include "log/log.h"

static Bytes compilation_lines(const Job *job, long level, Words command, int status) {
    Bytes lines = {};
    if (level >= COMPILATION_BASIC)
        bytes_format(&lines, "[compilation] %s: %s %s\n", job->source,
                     status ? "failed to make" : "made", job->object);
    if (level < COMPILATION_FULL)
        return lines;
    bytes_format(&lines, "[compilation] %s: command: %s\n", job->source, words_quote(command));
    for (const Reuse *reuse = job->reuses; reuse < job_reuses_end(job); reuse++)
        bytes_format(&lines, "[compilation] %s: %s: cache %s: %s\n", job->source,
                     stage_title(reuse->kind, reuse->arch), reuse->is_hit ? "hit" : "miss",
                     reuse->reason);
    return lines;
}

static Bytes profiling_lines(const Job *job, long level) {
    Bytes lines = {};
    uint64_t peak = 0;
    for (const Run *run = job->runs; run < job_runs_end(job); run++) {
        peak = MAX(peak, run->peak);
        if (level < PROFILING_MEDIUM || run->result == RUN_UNFINISHED)
            continue;
        bytes_format(&lines, "[profiling] %s: %s: %.3f s, peak %s", job->source,
                     stage_title(run->kind, run->arch), run->ended - run->started,
                     format_size(run->peak));
        if (level == PROFILING_FULL)
            bytes_format(&lines, ", CPU %.3f s, waited %.3f s for %s", run->cpu_seconds,
                         run->started - run->queued, run->lacked_memory ? "memory" : "a thread");
        bytes_format(&lines, "\n");
    }
    if (level >= PROFILING_BASIC)
        bytes_format(&lines, "[profiling] %s: in all: %.3f s, peak %s\n", job->source,
                     clock_now() - job->started, format_size(peak));
    return lines;
}

void job_log(const JobContext *context, Words command, int status, int streams_of) {
    const Settings *settings = &context->settings;
    long profiling =
        MAX(settings->profiling_log.level, settings->time_passes ? PROFILING_MEDIUM : 0);
    log_write(&settings->compilation_log,
              compilation_lines(context->job, settings->compilation_log.level, command, status),
              streams_of);
    log_write(&settings->profiling_log, profiling_lines(context->job, profiling), streams_of);
}

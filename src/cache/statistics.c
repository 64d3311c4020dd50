#include "cache/statistics.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "config/load.h"
#include "host/lock.h"

#include <fcntl.h>
#include <unistd.h>

constexpr int STATISTICS_FORMAT = 1;

static char *statistics_path(const char *cache_dir) {
    return path_join(cache_dir, "statistics.json");
}

json_t *statistics_read(const char *cache_dir) {
    json_t *totals =
        json_loads(file_text(statistics_path(cache_dir)), JSON_DISABLE_EOF_CHECK, nullptr);
    if (json_number_at(totals, "version") == STATISTICS_FORMAT)
        return totals;
    return json_pack("{si si si sf s{}}", "version", STATISTICS_FORMAT, "hits", 0, "misses", 0,
                     "seconds_saved", 0.0, "stages");
}

void statistics_add_job(const JobContext *context) {
    const Job *job = context->job;
    if (!job->reuse_count)
        return;
    const char *cache_dir = settings_cache_dir(&context->settings, &context->project);
    int lock = lock_take(path_join(cache_dir, "statistics.lock"), LOCK_BRIEFLY);
    if (lock < 0)
        return;
    json_t *totals = statistics_read(cache_dir);
    double saved = json_number_at(totals, "seconds_saved");
    for (const Reuse *reuse = job->reuses; reuse < job_reuses_end(job); reuse++) {
        const char *result = reuse->is_hit ? "hits" : "misses";
        json_t *stage = json_section(json_section(totals, "stages"), stage_name(reuse->kind));
        json_count(totals, result);
        // What follows a colon is a detail, such as a file's name.
        json_count(json_section(stage, result),
                   text_copy(reuse->reason, strcspn(reuse->reason, ":")));
        saved += reuse->saved_seconds;
    }
    json_object_set_new(totals, "seconds_saved", json_real(round_to_milliseconds(saved)));
    // In place, since a new file would take a large part of a hit's time. A cut costs the counts.
    int file = file_create(statistics_path(cache_dir), O_WRONLY);
    if (file >= 0) {
        file_send(file, json_line(totals));
        close(file);
    }
    lock_drop(lock);
}

void statistics_clear(const char *cache_dir) {
    unlink(statistics_path(cache_dir));
}

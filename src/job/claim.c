#include "job/claim.h"

#include "base/file.h"
#include "host/events.h"

#include <stdlib.h>
#include <unistd.h>

static const double POLL_SECONDS = 0.005;

typedef struct {
    Hash key;
    ProcessId owner;
} Claim;

static bool is_shared;

bool claim_was_shared() {
    return is_shared;
}

void claim_stage(const JobContext *context, StageKind kind, const char *arch, Hash key) {
    const Job *job = context->job;
    if (!job->looks_ahead)
        return;
    Claim claim = {key, process_identify(getpid())};
    const char *path = text_format("%s/.claim-%s-%s", job->folder, stage_name(kind), arch);
    const char *own = text_format("%s-%d", path, getpid());
    Bytes other = {(char *)&claim, sizeof claim, 0};
    if (file_append(own, other) && link(own, path) == 0)
        return;
    if (context->is_ahead)
        exit(EXIT_FAILURE);
    if (!file_read(path, &other) || other.size != sizeof claim)
        return;
    memcpy(&claim, other.data, sizeof claim);
    is_shared = hash_equal(claim.key, key);
    if (!is_shared && process_state(claim.owner) != PROCESS_GONE)
        kill(claim.owner.pid, SIGTERM);
    ArenaMark mark = arena_mark();
    while (is_shared && process_state(claim.owner) != PROCESS_GONE && !events_interruption()) {
        arena_release(mark);
        events_wait(POLL_SECONDS, -1);
    }
}

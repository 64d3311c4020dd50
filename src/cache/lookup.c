#include "cache/lookup.h"

#include "base/units.h"
#include "remote/hand_off.h"

Hash lookup_key(const Lookup *lookup, const char *label) {
    Hash key = lookup->call.tool;
    hash_nest(&key, label, lookup->call.flags);
    return key;
}

static void count(const Lookup *lookup, bool is_hit, const char *reason, double saved_seconds) {
    Reuse reuse = {.kind = lookup->work.kind, .is_hit = is_hit, .saved_seconds = saved_seconds};
    TEXT_STORE(reuse.arch, lookup->work.arch);
    TEXT_STORE(reuse.reason, reason);
    job_add_reuse(lookup->context->job, reuse);
}

void lookup_count_hit(const Lookup *lookup, const char *reason, double saved_seconds) {
    count(lookup, true, reason, MAX(saved_seconds, 0));
}

void lookup_count_miss(const Lookup *lookup, const char *reason) {
    count(lookup, false, reason, 0);
}

Finished lookup_miss(const Lookup *lookup, const char *reason) {
    lookup_count_miss(lookup, reason);
    return hand_off_or_run(lookup->context, lookup->work, &lookup->call);
}

// cache.verify: compares what the cache gave with what a compile gives.
#pragma once

#include "base/json.h"
#include "host/child.h"

// A digest of each part of a result, by name: the status, the messages, the depfile (which may be
// Null), and each section of the object. The names of nvcc's temporary files are left out.
json_t *verify_snapshot(const Outcome *outcome, const char *object, const char *depfile);

// The first part in which `reused` differs from `fresh`, or null. Given a second fresh result, the
// parts that the compiler does not repeat itself are excused.
const char *verify_difference(json_t *reused, json_t *fresh, json_t *fresh_again);

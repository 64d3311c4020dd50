#include "probe/remembered.h"

#include "base/file.h"
#include "probe/profile.h"

#include <stdlib.h>

static const char PROBE_VERSION[] = "2";

Hash remembered_key() {
    Hash key = {};
    hash_text(&key, "probe version", PROBE_VERSION);
    return key;
}

static char *profile_path(Hash key) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!cache || *cache != '/')
        cache = home && *home == '/' ? text_format("%s/.cache", home) : nullptr;
    return cache ? text_format("%s/forge-parallel/devices/%s.json", cache, hash_hex(key)) : nullptr;
}

json_t *remembered_profile(Hash key) {
    const char *path = profile_path(key);
    json_t *profile = path ? json_loads(file_text(path), 0, nullptr) : nullptr;
    return profile_fault(profile) ? nullptr : profile;
}

void remember_profile(Hash key, const json_t *profile) {
    const char *path = profile_path(key);
    if (path && !profile_fault(profile) && profile_is_measured(profile))
        file_write(path, json_page(profile));
}

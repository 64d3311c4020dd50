// Records are lines of JSON, appended to one of 256 files; the last whole line of an object wins.
#include "history/history.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/units.h"
#include "history/records.h"

constexpr int HISTORY_FORMAT = 1;
constexpr int SHARDS = 256;
constexpr int SHARD_LIMIT = 384 << 10;
constexpr int PROJECT_DIGITS = 16;

static char *shard_path(const char *cache_dir, unsigned shard) {
    return text_format("%s/history/%02x.jsonl", cache_dir, shard);
}

static char *shard_of(const char *cache_dir, const char *source) {
    Hash hash = {};
    hash_text(&hash, "source", source);
    return shard_path(cache_dir, (unsigned)(hash.low % SHARDS));
}

HistoryPlace history_place(const Settings *settings, const Project *project) {
    Hash name = {};
    hash_text(&name, "project", settings_project_name(settings, project));
    return (HistoryPlace){settings_cache_dir(settings, project),
                          text_copy(hash_hex(name), PROJECT_DIGITS),
                          settings_released_cache_dir(settings, project)};
}

static json_t *identity_of(HistoryKey key, const char *project) {
    return json_pack("{si ss* so so}", "version", HISTORY_FORMAT, "project", project, "source",
                     json_text(key.source), "object", json_text(key.object));
}

static void read_stages(const json_t *record, const char *flags, History *history) {
    const json_t *stages = json_object_get(record, "stages");
    bool same_flags = text_equal(json_text_at(record, "flags"), flags);
    for (size_t i = 0; i < json_array_size(stages); i++) {
        const char *name, *arch;
        double seconds, mebibytes;
        int current;
        if (json_unpack(json_array_get(stages, i), "[ssFFb]", &name, &arch, &seconds, &mebibytes,
                        &current) != 0 ||
            stage_named(name) == STAGE_KINDS || seconds < 0 || mebibytes < 0 || mebibytes > 1e9)
            continue;
        // Release 0.1 kept no curve.
        const char *curve = json_string_value(json_array_get(json_array_get(stages, i), 5));
        Estimate estimate = {stage_named(name),
                             "",
                             seconds,
                             (uint64_t)mebibytes * MIB,
                             current && same_flags,
                             curve_from_text(curve ? curve : "")};
        TEXT_STORE(estimate.arch, arch);
        history_update(history, estimate);
    }
}

static json_t *last_record(const char *cache_dir, const char *project, HistoryKey key) {
    Bytes identity = json_line(identity_of(key, project));
    identity.data[identity.size - 1] = ',';
    Words lines = records_read(shard_of(cache_dir, key.source));
    json_t *record = nullptr;
    for (size_t i = lines.count; i-- > 0 && !record;)
        if (text_starts(lines.items[i], identity.data))
            record = record_parse(lines.items[i]);
    return record;
}

void history_load(HistoryKey key, History *history) {
    history->count = 0;
    ArenaMark mark = arena_mark();
    json_t *record = last_record(key.place.cache_dir, key.place.project, key);
    if (!record && key.place.released_dir)
        record = last_record(key.place.released_dir, nullptr, key);
    read_stages(record, key.flags, history);
    arena_release(mark);
}

// The last whole record of each object, newest first, among those that start so.
static Words live_lines(const char *path, const char *start) {
    Words lines = records_read(path), live = {};
    json_t *seen = json_object();
    for (size_t i = lines.count; i-- > 0;) {
        const char *line = lines.items[i],
                   *identity_end = text_starts(line, start) ? strstr(line, ",\"flags\":") : nullptr;
        if (!identity_end || !strstr(identity_end, "]}"))
            continue;
        const char *identity = text_copy(line, (size_t)(identity_end - line));
        if (!json_object_get(seen, identity))
            words_add(&live, line);
        json_object_set_new_nocheck(seen, identity, json_true());
    }
    return live;
}

// A record appended meanwhile is lost, which costs one estimate and needs no lock.
static void compact(const char *path) {
    Words live = live_lines(path, "");
    size_t kept = 0;
    for (size_t size = 0; kept < live.count && size < SHARD_LIMIT * 2 / 3; kept++)
        size += strlen(live.items[kept]) + 1;
    Bytes text = {};
    while (kept--)
        bytes_format(&text, "\n%s", live.items[kept]);
    file_write(path, text);
}

void history_save(HistoryKey key, const History *history) {
    json_t *record = identity_of(key, key.place.project), *stages = json_array();
    for (const Estimate *stage = history->stages; stage < history->stages + history->count; stage++)
        json_array_append_new(stages,
                              json_pack("[sofIbs]", stage_name(stage->kind), json_text(stage->arch),
                                        round_to_milliseconds(stage->seconds),
                                        (json_int_t)((stage->peak + MIB - 1) / MIB),
                                        stage->is_current, curve_to_text(&stage->curve)));
    json_object_set_new(record, "flags", json_string(key.flags));
    json_object_set_new(record, "stages", stages);
    const char *path = shard_of(key.place.cache_dir, key.source);
    records_append(path, record);
    if (file_size(path) > SHARD_LIMIT)
        compact(path);
}

void history_update(History *history, Estimate estimate) {
    int index = 0;
    while (index < history->count && (history->stages[index].kind != estimate.kind ||
                                      !text_equal(history->stages[index].arch, estimate.arch)))
        index++;
    if (index == MOST_ESTIMATES)
        return;
    history->stages[index] = estimate;
    history->count = MAX(history->count, index + 1);
}

Estimate history_estimate(const History *history, StageKind kind, const char *arch) {
    Estimate largest = {.kind = kind};
    for (const Estimate *stage = history->stages; stage < history->stages + history->count;
         stage++) {
        if (stage->kind != kind)
            continue;
        if (text_equal(stage->arch, arch))
            return *stage;
        largest.seconds = MAX(largest.seconds, stage->seconds);
        largest.peak = MAX(largest.peak, stage->peak);
    }
    return largest;
}

double history_chain(const History *history, StageKind from, const char *arch) {
    double seconds = 0;
    for (StageKind kind = from; kind < STAGE_KINDS; kind++)
        seconds += history_estimate(history, kind, arch).seconds;
    return seconds;
}

double history_work(const History *history) {
    double seconds = 0;
    for (int i = 0; i < history->count; i++)
        seconds += history->stages[i].seconds;
    return seconds;
}

uint64_t history_peak(const History *history) {
    uint64_t peak = 0;
    for (int i = 0; i < history->count; i++)
        peak = MAX(peak, history->stages[i].peak);
    return peak;
}

static json_t *peaks_in(const char *cache_dir, const char *project) {
    const char *start =
        text_format("{\"version\":%d,%s", HISTORY_FORMAT,
                    project ? text_format("\"project\":\"%s\"", project) : "\"source\"");
    json_t *peaks = json_object();
    for (unsigned shard = 0; shard < SHARDS; shard++) {
        Words lines = live_lines(shard_path(cache_dir, shard), start);
        for (size_t i = 0; i < lines.count; i++) {
            ArenaMark mark = arena_mark();
            json_t *record = record_parse(lines.items[i]);
            History history = {};
            char source[PATH_MAX];
            read_stages(record, nullptr, &history);
            TEXT_STORE(source, json_text_at(record, "source"));
            arena_release(mark);
            double peak = MAX((double)history_peak(&history), json_number_at(peaks, source));
            json_object_set_new(peaks, source, json_real(peak));
        }
    }
    return peaks;
}

json_t *history_peaks_by_source(HistoryPlace place) {
    json_t *peaks = peaks_in(place.cache_dir, place.project);
    json_object_update_missing(peaks, peaks_in(place.released_dir, nullptr));
    return peaks;
}

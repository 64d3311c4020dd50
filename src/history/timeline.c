#include "history/timeline.h"

#include "base/file.h"
#include "base/path.h"
#include "config/bare_project.h"
#include "history/records.h"
#include "host/process.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int TIMELINE_FORMAT = 1;
constexpr int TIMELINE_LIMIT = 64 << 20;

static const char CURRENT[] = "timeline.jsonl", PREVIOUS[] = "timeline.old.jsonl";
static const char BUILD_VARIABLE[] = "FORGE_BUILD_ID";

static char *member_text(const char *key, const char *value) {
    return text_format("\"%s\":%s", key, json_line(json_text(value)).data);
}

static bool opens_with_build(const char *path, const char *build) {
    char opening[80] = "";
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(opening, 1, sizeof opening, file) : 0;
    if (file)
        fclose(file);
    return bytes_contain((Bytes){opening, size, 0}, member_text("build", build));
}

static time_t last_written(const Project *project) {
    struct stat status;
    return stat(project_file(project, CURRENT), &status) == 0 ? status.st_mtime : 0;
}

Project timeline_choose_project(const char *folder) {
    bool is_tree = folder ? project_exists(folder) || !path_exists(folder)
                          : project_around().build_dir != nullptr;
    const char *record =
        is_tree ? nullptr : bare_project_find(path_absolute(folder ? folder : ".", nullptr));
    if (!record)
        return project_choose(folder);
    Project bare = project_open(record), tree = folder ? bare : project_choose(nullptr);
    return tree.build_dir && last_written(&tree) >= last_written(&bare) ? tree : bare;
}

void timeline_gather_build() {
    setenv(BUILD_VARIABLE, process_label(process_identify(getpid())), 1);
}

void timeline_append(const Project *project, json_t *record) {
    const char *build = getenv(BUILD_VARIABLE);
    build = build ? build : process_label(process_build_tool());
    json_t *line = json_pack("{si ss}", "version", TIMELINE_FORMAT, "build", build);
    json_object_update(line, record);
    const char *path = project_file(project, CURRENT);
    records_append(path, line);
    // A build that has filled this file alone began in the previous one, which must stay.
    if (file_size(path) > TIMELINE_LIMIT && !opens_with_build(path, build))
        rename(path, project_file(project, PREVIOUS));
}

static Timeline open_files(const Project *project) {
    return (Timeline){.files = {fopen(project_file(project, PREVIOUS), "re"),
                                fopen(project_file(project, CURRENT), "re")}};
}

void timeline_close(const Timeline *timeline) {
    for (size_t i = 0; i < COUNT_OF(timeline->files); i++)
        if (timeline->files[i])
            fclose(timeline->files[i]);
}

static void select_in(Timeline *timeline, FILE *file, const char *text) {
    char *line = nullptr;
    size_t room = 0;
    off_t offset = fseeko(file, 0, SEEK_SET);
    for (ssize_t size; (size = getline(&line, &room, file)) > 0; offset += size) {
        for (Bytes rest = {line, (size_t)size, 0}, record; records_next(&rest, &record);) {
            if (!bytes_contain(record, text))
                continue;
            timeline->places = arena_grow(timeline->places, &timeline->capacity,
                                          timeline->count + 1, sizeof(RecordPlace));
            timeline->places[timeline->count++] =
                (RecordPlace){file, offset + (record.data - line), record.size};
        }
    }
    free(line);
}

static void select_with(Timeline *timeline, const char *text) {
    timeline->count = 0;
    for (size_t i = 0; i < COUNT_OF(timeline->files); i++)
        if (timeline->files[i])
            select_in(timeline, timeline->files[i], text);
}

json_t *timeline_read(RecordPlace place) {
    char *text = arena_alloc(place.size + 1);
    json_t *record = pread(fileno(place.file), text, place.size, place.offset) > 0
                         ? record_parse(text)
                         : nullptr;
    return json_number_at(record, "version") == TIMELINE_FORMAT ? record : nullptr;
}

static json_t *last_with(Timeline *timeline, const char *text) {
    select_with(timeline, text);
    json_t *record = nullptr;
    for (size_t i = timeline->count; i-- > 0 && !record;)
        record = timeline_read(timeline->places[i]);
    return record;
}

Timeline timeline_last_build(const Project *project) {
    Timeline timeline = open_files(project);
    const char *build = json_text_at(last_with(&timeline, "\"build\":"), "build");
    select_with(&timeline, member_text("build", build));
    return timeline;
}

uint64_t timeline_size(const Project *project) {
    return file_size(project_file(project, CURRENT)) + file_size(project_file(project, PREVIOUS));
}

static json_t *find_last(const Project *project, const char *text) {
    Timeline timeline = open_files(project);
    json_t *record = last_with(&timeline, text);
    timeline_close(&timeline);
    return record;
}

json_t *timeline_last_of(const Project *project, const char *source) {
    return find_last(project, member_text("source", source));
}

json_t *timeline_last_named(const Project *project, const char *name) {
    const char *name_and_quote = json_line(json_text(name)).data + 1;
    json_t *record = find_last(project, text_format("/%s,\"object\":", name_and_quote));
    return record ? record : timeline_last_of(project, name);
}

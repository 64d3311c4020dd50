#include "history/timeline.h"

#include "base/file.h"
#include "history/records.h"
#include "host/process.h"

#include <inttypes.h>

enum { TIMELINE_FORMAT = 1, TIMELINE_LIMIT = 64 << 20 };

static const char CURRENT[] = "timeline.jsonl", PREVIOUS[] = "timeline.old.jsonl";

void timeline_append(const Project *project, json_t *record) {
    ProcessId tool = process_build_tool();
    json_t *line = json_pack("{si ss}", "version", TIMELINE_FORMAT, "build",
                             text_format("%d-%" PRIu64, tool.pid, tool.start_time));
    json_object_update(line, record);
    const char *path = project_file(project, CURRENT);
    records_append(path, line);
    if (file_size(path) > TIMELINE_LIMIT)
        rename(path, project_file(project, PREVIOUS));
}

static Words read_lines(const Project *project) {
    Words lines = records_read(project_file(project, PREVIOUS));
    words_add_all(&lines, records_read(project_file(project, CURRENT)).items);
    return lines;
}

json_t *timeline_parse(const char *line) {
    json_t *record = record_parse(line);
    return json_number_at(record, "version") == TIMELINE_FORMAT ? record : NULL;
}

static json_t *last_with(Words lines, const char *text) {
    json_t *record = NULL;
    for (size_t i = lines.count; i-- > 0 && !record;)
        if (strstr(lines.items[i], text))
            record = timeline_parse(lines.items[i]);
    return record;
}

static const char *member_text(const char *key, const char *value) {
    return text_format("\"%s\":%s", key, json_line(json_text(value)).data);
}

Words timeline_last_build(const Project *project) {
    Words lines = read_lines(project), own = {0};
    const char *build = member_text("build", json_text_at(last_with(lines, ""), "build"));
    for (size_t i = 0; i < lines.count; i++)
        if (memmem(lines.items[i], strnlen(lines.items[i], 80), build, strlen(build)))
            words_add(&own, lines.items[i]);
    return own;
}

uint64_t timeline_size(const Project *project) {
    return file_size(project_file(project, CURRENT)) + file_size(project_file(project, PREVIOUS));
}

json_t *timeline_last_of(const Project *project, const char *source) {
    return last_with(read_lines(project), member_text("source", source));
}

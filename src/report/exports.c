#include "report/exports.h"

#include "report/analysis.h"
#include "report/wording.h"
#include "sched/stage.h"

static const char PAGE[] = {
#embed "page.html"
    , 0};

// '<' can only be inside a JSON string, where an escape keeps it from ending a page's script.
static const char *inert(Bytes json) {
    return bytes_replace(json, "<", "\\u003c").data;
}

void report_write_json(FILE *stream, const void *report) {
    const Report *self = report;
    const char *head = inert(json_page(self->head));
    fprintf(stream, "%.*s,\n  \"files\": [", (int)(strlen(head) - strlen("\n}\n")), head);
    for (size_t i = 0; i < self->file_count; i++) {
        ArenaMark mark = arena_mark();
        fprintf(stream, "%s\n    %s", i ? "," : "",
                inert(json_line(report_file(self, &self->files[i]))));
        arena_release(mark);
    }
    fputs("\n  ]\n}\n", stream);
}

void report_write_page(FILE *stream, const void *report) {
    static const char PLACE[] = "REPORT_JSON";
    json_t *purposes = json_object();
    for (StageKind kind = 0; kind < STAGE_KINDS; kind++)
        json_object_set_new(purposes, stage_name(kind), json_text(stage_purpose(stage_name(kind))));
    const char *page =
        bytes_replace(bytes_view(PAGE), "PURPOSES_JSON", json_line(purposes).data).data;
    const char *place = strstr(page, PLACE);
    fwrite(page, 1, (size_t)(place - page), stream);
    report_write_json(stream, report);
    fputs(place + strlen(PLACE), stream);
}

static json_int_t microseconds_at(const json_t *run, const char *key) {
    return (json_int_t)(json_number_at(run, key) * 1e3 + 0.5) * 1000;
}

static json_t *event_of(const char *source, json_t *run) {
    const char *stage = json_text_at(run, "stage");
    return json_pack(
        "{so ss ss si sI sI sI sO}", "name",
        json_text(text_format("%s %s %s", source, stage, json_text_at(run, "arch"))), "cat", stage,
        "ph", "X", "pid", 1, "tid", (json_int_t)json_number_at(run, "slot") + 1, "ts",
        microseconds_at(run, "start"), "dur", microseconds_at(run, "seconds"), "args", run);
}

void report_write_trace(FILE *stream, const void *report) {
    const Report *self = report;
    size_t written = 0;
    fputs("{\"traceEvents\":[", stream);
    for (const ReportFile *file = self->files; file < self->files + self->file_count; file++) {
        ArenaMark mark = arena_mark();
        const json_t *runs = json_object_get(report_file(self, file), "runs");
        for (size_t i = 0; i < json_array_size(runs); i++)
            fprintf(stream, "%s\n%s", written++ ? "," : "",
                    json_line(event_of(file->source, json_array_get(runs, i))).data);
        arena_release(mark);
    }
    fputs("\n]}\n", stream);
}

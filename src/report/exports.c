#include "report/exports.h"

#include "base/embed.h"

EMBED_TEXT(PAGE, "src/report/page.html");

Bytes report_page(const json_t *report) {
    // '<' can only be inside a JSON string, where an escape keeps it from ending the script.
    return bytes_replace(bytes_view(PAGE), "REPORT_JSON",
                         bytes_replace(json_line(report), "<", "\\u003c").data);
}

Bytes report_trace(const json_t *report) {
    json_t *events = json_array(), *files = json_object_get(report, "files"), *file, *run;
    size_t file_index, run_index;
    json_array_foreach(files, file_index, file) {
        json_array_foreach(json_object_get(file, "runs"), run_index, run) {
            const char *stage = json_text_at(run, "stage");
            json_array_append_new(
                events,
                json_pack("{ss ss ss si sI sI sI sO}", "name",
                          text_format("%s %s %s", json_text_at(file, "source"), stage,
                                      json_text_at(run, "arch")),
                          "cat", stage, "ph", "X", "pid", 1, "tid",
                          (json_int_t)json_number_at(run, "slot") + 1, "ts",
                          (json_int_t)(json_number_at(run, "start") * 1e3 + 0.5) * 1000, "dur",
                          (json_int_t)(json_number_at(run, "seconds") * 1e3 + 0.5) * 1000, "args",
                          run));
        }
    }
    return json_line(json_pack("{so}", "traceEvents", events));
}

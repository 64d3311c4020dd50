#include "commands/explain_file.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "config/rules.h"
#include "config/value.h"
#include "history/timeline.h"
#include "report/table.h"
#include "report/totals.h"
#include "report/wording.h"
#include "sched/stage.h"

static bool is_in_database(const Project *project, const char *name) {
    const char *generated = text_after(name, "<build>/");
    const char *path = generated ? path_join(project->build_dir, generated)
                                 : path_absolute(name, project->source_dir);
    return strstr(file_text(path_join(project->build_dir, "compile_commands.json")),
                  text_format("\"file\": %s", json_line(json_text(path)).data)) != nullptr;
}

KnownFile file_find(const Project *project, const char *path) {
    const char *names[] = {project_source_name(project, path), path};
    if (!project->build_dir && !path_exists(path))
        fail(EXIT_USAGE, "there is no file %s", path);
    if (!project->build_dir)
        return (KnownFile){names[0], nullptr};
    for (size_t i = 0; i < (path_exists(path) ? 1 : COUNT_OF(names)); i++) {
        KnownFile file = {names[i], timeline_last_of(project, names[i])};
        if (file.record || is_in_database(project, file.name))
            return file;
    }
    const json_t *alike = timeline_last_named(project, path_name(path));
    const char *hint =
        alike ? text_format("; did you mean %s?", json_text_at(alike, "source")) : "";
    if (!path_exists(path))
        fail(EXIT_USAGE, "there is no file %s%s", path, hint);
    fail(EXIT_USAGE, "%s is not among the files compiled in %s%s", path, project->build_dir,
         alike ? hint : "; for a header, name a file that includes it");
}

static Totals totals_of(const json_t *record) {
    Totals totals = {};
    totals_add(&totals, record);
    return totals;
}

const char *file_answer(KnownFile file, const Project *project, const Settings *settings) {
    if (!file.record)
        return text_format("%s has no record of a compile: %s.", file.name,
                           !project->build_dir             ? "name a build tree with --build DIR"
                           : settings->mode == MODE_STATIC ? "static mode keeps none"
                                                           : "build it first");
    Totals totals = totals_of(file.record);
    if (totals.whole_hits && !totals.largest_peak)
        return text_format("%s came from the cache, since nothing that it depends on changed.",
                           file.name);
    return text_format(
        "%s %s %s, using at most %s.", file.name, totals.failures ? "failed after" : "was built in",
        format_duration(totals.end - totals.start), format_size(totals.largest_peak));
}

static bool is_hit(const json_t *reuse) {
    return json_is_true(json_object_get(reuse, "hit"));
}

// The first miss of this kind of stage, or of a whole result for STAGE_COMPILE; or null.
static const char *miss_of(const json_t *record, StageKind kind) {
    json_t *reuse;
    size_t index;
    json_array_foreach(json_object_get(record, "reuse"), index, reuse) {
        if (!is_hit(reuse) && MIN(stage_named(json_text_at(reuse, "stage")), STAGE_COMPILE) == kind)
            return reason_in_words(json_text_at(reuse, "reason"));
    }
    return nullptr;
}

static void print_reasons(Sheet sheet, const json_t *record, const Settings *settings) {
    const char *whole = miss_of(record, STAGE_COMPILE), *device = miss_of(record, STAGE_CICC);
    if (!settings->cache_enabled)
        sheet_line(sheet, "The cache is turned off by %s.",
                   settings_origin(settings, "cache.enabled"));
    if (device)
        sheet_line(sheet, "Why its GPU code was compiled: %s.", device);
    if (whole)
        sheet_line(sheet, "Why its object was not in the cache: %s.", whole);
}

// Such as "hit: same input", or "" if the cache was not asked.
static const char *verdict_on(const json_t *record, const json_t *item) {
    json_t *reuse;
    size_t index;
    json_array_foreach(json_object_get(record, "reuse"), index, reuse) {
        if (json_equal(json_object_get(reuse, "stage"), json_object_get(item, "stage")) &&
            json_equal(json_object_get(reuse, "arch"), json_object_get(item, "arch")))
            return text_format("%s: %s", is_hit(reuse) ? "hit" : "miss",
                               reason_in_words(json_text_at(reuse, "reason")));
    }
    return "";
}

// A row for each verdict, however many architectures share it.
static void add_stage(Table *table, const json_t *record, const char *stage) {
    json_t *items = json_array(), *rows = json_object(), *item, *row;
    json_array_extend(items, json_object_get(record, "runs"));
    json_array_extend(items, json_object_get(record, "reuse"));
    size_t index;
    json_array_foreach(items, index, item) {
        if (!text_equal(json_text_at(item, "stage"), stage))
            continue;
        row = json_section(rows, verdict_on(record, item));
        json_object_set_new(row, "seconds",
                            json_real(json_number_at(row, "seconds") + run_seconds(item)));
        if (json_number_at(item, "peak") > json_number_at(row, "peak"))
            json_object_set(row, "peak", json_object_get(item, "peak"));
    }
    const char *verdict;
    json_object_foreach(rows, verdict, row) {
        bool has_run = json_object_get(row, "peak") != nullptr;
        TABLE_ROW(table, (char *)stage_purpose(stage), has_run ? duration_at(row, "seconds") : "",
                  has_run ? size_at(row, "peak") : "", (char *)verdict);
    }
}

void file_explain(KnownFile file, const Project *project, const Settings *settings) {
    Sheet sheet = {stdout, false};
    sheet_line(sheet, "%s", file_answer(file, project, settings));
    if (file.record)
        print_reasons(sheet, file.record, settings);
    const Rule *rule = rule_for(&settings->rules, file.name);
    if (rule)
        sheet_line(sheet, "Its rule is %s, from %s.",
                   json_line(values_to_json(RULE_TABLE, rule)).data, rule->origin);
    else
        sheet_line(sheet, "No rule in the settings matches it.");
    Table stages = {nullptr, WORDS("Stage of the compile", ">Time", ">Memory", "Cache"), {}};
    for (StageKind kind = 0; kind < STAGE_COMPILE; kind++)
        add_stage(&stages, file.record, stage_name(kind));
    sheet_table(sheet, &stages);
}

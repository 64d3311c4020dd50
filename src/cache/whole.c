#include "cache/whole.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "cache/digest.h"
#include "cache/lookup.h"
#include "cache/splitting.h"
#include "cache/whole_flags.h"
#include "nvcc/line_tables.h"

#include <stdlib.h>
#include <unistd.h>

constexpr int MOST_CANDIDATES = 24;
constexpr int MOST_SIDE_FILES = 2;
enum {
    PART_OBJECT,
    PART_OUT,
    PART_ERR,
    PART_STYLE,
    PART_STAMPS,
    PART_IS_SPLIT,
    PART_SIDE_NAMES,
    FIRST_SIDE_PART
};

static Hash key_of(const Whole *whole) {
    const Compile *compile = &whole->compile;
    Store store = whole->observation.store;
    const char *search_path = getenv("PATH");
    // An nvcc as old as 12.4 does not read NVCC_CCBIN, and runs gcc.
    const char *programs[] = {compile->command.items[0], "as", compile->host_compiler,
                              getenv("NVCC_CCBIN") ? "gcc" : nullptr};
    Hash key = {};
    hash_text(&key, "whole", whole->context->job->has_relative_paths ? "relative" : "");
    for (size_t i = 0; i < compile->command.count; i++)
        hash_text(&key, "word", compile->command.items[i]);
    for (size_t i = 0; i < compile->flags.count; i++)
        hash_text(&key, "flag", compile->flags.items[i]);
    // The trace shows which programs ran, but not which others the PATH would lead to today.
    for (size_t i = 0; i < COUNT_OF(programs) && programs[i]; i++)
        hash_text(&key, "program", path_find_program(programs[i], search_path));
    hash_text(&key, "split",
              whole->context->settings.split_compile ? compile->host_compiler : nullptr);
    hash_surroundings(&key, compile->flags);
    if (compile->source)
        hash_file(&key, "source", store, compile->source);
    return key;
}

Whole whole_start(const JobContext *context, Compile compile) {
    const Settings *settings = &context->settings;
    Whole whole = {context, compile,
                   .observation = observation_start(store_of(context), compile.source),
                   .obstacle = flags_obstacle(compile.flags), .miss = "new source or flags"};
    if (settings->dump_dir)
        whole.obstacle = "compilation.dump_dir is set";
    if (settings->source_cache &&
        (words_have(compile.flags, "-G") || words_have(compile.flags, "--device-debug")))
        whole.obstacle = "compilation.source_cache is set";
    if (!whole.obstacle)
        whole.key = key_of(&whole);
    if (flags_ask_for_own_gpu(compile.flags) && !hash_gpus(&whole.key))
        whole.obstacle = "the driver lists no GPU (-arch=native)";
    return whole;
}

static Hash result_key(Hash candidate) {
    hash_text(&candidate, "result", "");
    return candidate;
}

// Messages differ on a terminal, and are stored as one stream if they went to one.
static Bytes style_of_messages() {
    OutputStyle style = output_style_of_this_process();
    return bytes_view(text_format(
        "%d %s", style, style == OUTPUT_TERMINAL && getenv("TERM") ? getenv("TERM") : ""));
}

static bool replace_file(const char *path, Bytes contents) {
    unlink(path); // ext4 flushes a file that is renamed over another
    return file_write(path, contents);
}

static bool deliver(const Whole *whole, const Entry *result) {
    const Bytes *parts = result->parts;
    if ((parts[PART_OUT].size || parts[PART_ERR].size) &&
        !bytes_equal(parts[PART_STYLE], style_of_messages()))
        return false;
    if (parts[PART_IS_SPLIT].size && !splitting_suits_job(whole->context))
        return false;
    // In compressed code the times stay as they were. That is no difference for cache.verify to
    // find.
    if (!line_table_retime(parts[PART_OBJECT], parts[PART_STAMPS]) &&
        whole->context->settings.cache_verify)
        return false;
    Words names = words_split(bytes_text(parts[PART_SIDE_NAMES]), "\n");
    for (size_t i = 0; i < MIN(names.count, MOST_SIDE_FILES); i++)
        if (!replace_file(names.items[i], parts[FIRST_SIDE_PART + i]))
            return false;
    return replace_file(whole->compile.object, parts[PART_OBJECT]);
}

static void count(const Whole *whole, Reuse reuse, const char *reason) {
    reuse.kind = whole->compile.source ? STAGE_COMPILE : STAGE_LINK;
    job_add_reuse(whole->context->job, reuse, reason);
}

static size_t read_candidates(const Whole *whole, Hash candidates[MOST_CANDIDATES]) {
    Entry index;
    if (!store_get(whole->observation.store, whole->key, &index) ||
        index.parts[0].size > MOST_CANDIDATES * sizeof(Hash))
        return 0;
    memcpy(candidates, bytes_text(index.parts[0]), index.parts[0].size);
    return index.parts[0].size / sizeof(Hash);
}

bool whole_fetch(Whole *whole, Outcome *outcome) {
    Store store = whole->observation.store;
    Hash candidates[MOST_CANDIDATES];
    size_t total = whole->obstacle ? 0 : read_candidates(whole, candidates);
    for (size_t i = 0; i < total; i++) {
        Entry inputs, result;
        const char *changed =
            store_get(store, candidates[i], &inputs) ? inputs_changed(store, inputs.parts[0]) : "";
        if (!changed && store_get(store, result_key(candidates[i]), &result) &&
            deliver(whole, &result)) {
            *outcome = (Outcome){.out = result.parts[PART_OUT], .err = result.parts[PART_ERR]};
            count(whole, (Reuse){.is_hit = true, .saved_seconds = result.seconds},
                  "nothing changed");
            return true;
        }
        if (i == 0)
            whole->miss = changed && *changed
                              ? text_format("an input changed: %s", path_name(changed))
                              : "entry removed or unusable";
    }
    return false;
}

// The newest goes first. One that another compile adds at this moment may be lost.
static void add_candidate(const Whole *whole, Hash newest) {
    Hash old[MOST_CANDIDATES], all[MOST_CANDIDATES] = {newest};
    size_t kept = 1, total = read_candidates(whole, old);
    for (size_t i = 0; i < total && kept < MOST_CANDIDATES; i++)
        if (!hash_equal(old[i], newest))
            all[kept++] = old[i];
    store_put(whole->observation.store, whole->key,
              &(Entry){.parts[0] = {(char *)all, kept * sizeof(Hash), 0}});
}

// Null, or why the outputs cannot be stored.
static const char *collect_outputs(const Whole *whole, Words written, Entry *result) {
    const Compile *compile = &whole->compile;
    size_t side_files = 0;
    for (size_t i = 0; i < written.count; i++) {
        const char *path = written.items[i];
        if (text_equal(path_absolute(path, nullptr), path_absolute(compile->object, nullptr)))
            continue;
        if (side_files == MOST_SIDE_FILES ||
            !(text_equal(path, flags_depfile(compile->flags, compile->object)) ||
              text_ends(path, ".d") || text_ends(path, ".dwo") || text_ends(path, ".ddi")))
            return text_format("it writes another file: %s", path_name(path));
        if (!file_read(path, &result->parts[FIRST_SIDE_PART + side_files++]))
            return "unreadable output";
        bytes_format(&result->parts[PART_SIDE_NAMES], "%s\n", path);
    }
    return side_files < written.count && file_read(compile->object, &result->parts[PART_OBJECT])
               ? nullptr
               : "it wrote no object";
}

static bool outputs_contain(const Entry *result, const char *text) {
    for (size_t i = 0; i < MOST_SIDE_FILES; i++)
        if (bytes_contain(result->parts[FIRST_SIDE_PART + i], text))
            return true;
    return bytes_contain(result->parts[PART_OBJECT], text);
}

static bool depends_on_folder(const Whole *whole, const Inputs *inputs, const Entry *result) {
    const Compile *compile = &whole->compile;
    const Job *job = whole->context->job;
    const char *folder = path_absolute(".", nullptr);
    // A path that the command gives is in the key already, wherever it leads.
    bool is_given = strstr(words_join(compile->flags, " "), folder) != nullptr;
    if (!is_given && outputs_contain(result, folder))
        return true;
    // Another checkout would be given a depfile that names this one.
    if (job->has_relative_paths)
        return inputs_have_file_in(inputs->list, whole->context->project.checkout) ||
               inputs_have_file_in(inputs->list, whole->context->project.objects_dir);
    // nvcc hashes the source's whole path into its module id.
    bool names_source = compile->host_compiler && compile->source && *compile->source != '/';
    return job->depends_on_folder || names_source || flags_record_folder(compile->flags) ||
           (job->has_line_tables && inputs->has_relative_paths);
}

static double work_seconds(const Job *job) {
    double seconds = 0;
    for (const Run *run = job->runs; run < job_runs_end(job); run++)
        seconds +=
            run->result == RUN_DONE && run->kind != STAGE_KEY ? run->ended - run->started : 0;
    for (const Reuse *reuse = job->reuses; reuse < job_reuses_end(job); reuse++)
        seconds += reuse->saved_seconds;
    return seconds;
}

static const char *store_result(const Whole *whole, const Outcome *outcome, Bytes events,
                                StageNotes notes) {
    Store store = whole->observation.store;
    Inputs inputs;
    Entry result = {{{}, outcome->out, outcome->err, style_of_messages(), notes.stamps},
                    work_seconds(whole->context->job)};
    result.parts[PART_IS_SPLIT] = bytes_view(whole->context->job->has_split_cubin ? "yes" : "");
    const char *obstacle = inputs_from_events(&whole->observation, events, &inputs);
    if (obstacle || (obstacle = collect_outputs(whole, inputs.written, &result)))
        return obstacle;
    if (depends_on_folder(whole, &inputs, &result))
        inputs_add_folder(&inputs);
    bytes_append(&inputs.list, notes.inputs.data, notes.inputs.size);
    Hash candidate = whole->key;
    hash_bytes(&candidate, "inputs", inputs.list);
    hash_bytes(&candidate, "split", result.parts[PART_IS_SPLIT]);
    if (store_put(store, result_key(candidate), &result) &&
        store_put(store, candidate, &(Entry){.parts[0] = inputs.list}))
        add_candidate(whole, candidate);
    return nullptr;
}

void whole_finish(Whole *whole, const Outcome *outcome, Bytes events, StageNotes notes) {
    const Job *job = whole->context->job;
    if (job->host_is_wrapped)
        whole->obstacle = WRAPPED_HOST_COMPILER;
    if (*job->folder)
        words_add(&whole->observation.ignored_folders, job->folder);
    if (!whole->obstacle && !outcome->status)
        whole->obstacle = store_result(whole, outcome, events, notes);
    count(whole, (Reuse){.is_fallback = whole->obstacle != nullptr},
          whole->obstacle ? whole->obstacle : whole->miss);
}

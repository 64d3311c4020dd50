#include "launch/by_products.h"

#include "base/file.h"
#include "base/path.h"
#include "cxx/lexer.h"
#include "nvcc/cubin.h"
#include "nvcc/line_tables.h"

#include <errno.h>
#include <stdlib.h>

const char KERNEL_SIZES[] = ".kernels", SOURCE_STAMPS[] = ".stamps";

static const char *output_of(const Work *work) {
    return words_value(work->command.words,
                       work->kind == STAGE_CUDAFE ? "--gen_c_file_name" : "-o");
}

static void save(const char *path, Bytes contents) {
    if (!file_write_if_changed(path, contents))
        note("warning: cannot write %s: %s", path, strerror(errno));
}

static void dump(const JobContext *context, const Work *work, const char *output, Bytes contents) {
    const char *object = bytes_replace(bytes_view(context->job->object), "../", "__/").data;
    const char *stem = text_format("%s/%s/%s%s%s", context->settings.dump_dir, object,
                                   stage_name(work->kind), *work->arch ? "." : "", work->arch);
    save(text_format("%s.command", stem),
         bytes_view(text_format("%s\n", words_quote(work->command.words))));
    const char *extension = output ? strrchr(path_name(output), '.') : nullptr;
    if (contents.data)
        save(text_format("%s%s", stem, extension ? extension : ".out"), contents);
}

// Each under its absolute path, which is how gdb's "directory" command looks for it.
static void keep_sources(const char *folder, Bytes preprocessed) {
    Words files = marked_files(preprocessed, true);
    for (size_t i = 0; i < files.count; i++) {
        Bytes source;
        if (file_read(files.items[i], &source))
            save(text_format("%s%s", folder, path_absolute(files.items[i], nullptr)), source);
    }
}

static void keep_source_stamps(const Job *job, Words ptxas) {
    Words sources = {};
    for (size_t i = 1; i < ptxas.count && job->has_line_tables; i++)
        if (text_ends(ptxas.items[i], ".ptx"))
            line_table_sources(bytes_view(file_text(ptxas.items[i])), &sources);
    if (sources.count)
        file_append(path_join(job->folder, SOURCE_STAMPS), line_table_stamps(sources));
}

void keep_by_products(const JobContext *context, const Work *work, bool succeeded) {
    const Settings *settings = &context->settings;
    bool keeps_sources = work->kind == STAGE_PREPROCESS && settings->source_cache &&
                         context->job->has_full_debug_info;
    // The object itself is in the build tree already.
    bool dumps_output = settings->dump_dir && work->kind < STAGE_HOST;
    const char *output = output_of(work);
    Bytes contents = {};
    if (succeeded && output && (keeps_sources || dumps_output || work->kind == STAGE_PTXAS))
        file_read(output, &contents);
    if (settings->dump_dir)
        dump(context, work, output, contents);
    if (keeps_sources)
        keep_sources(settings->source_cache, contents);
    if (work->kind != STAGE_PTXAS)
        return;
    file_append(path_join(context->job->folder, KERNEL_SIZES), kernels_in_cubin(contents));
    keep_source_stamps(context->job, work->command.words);
}

#include "cache/guesses.h"

#include "base/file.h"
#include "cache/lookup.h"
#include "nvcc/dry_run.h"

static const char ANY_FOLDER[] = "<folder>", ANY_RUN[] = "<run>";

Guesses guesses_load(const JobContext *context, const char *run_name) {
    Entry entry;
    if (!store_get(store_of(context), object_key(context, "guesses"), &entry))
        return (Guesses){};
    return (Guesses){entry.parts[0],
                     bytes_replace(bytes_replace(entry.parts[1], ANY_FOLDER, context->job->folder),
                                   ANY_RUN, run_name)};
}

void guesses_save(const JobContext *context, const char *module_id_file, const char *stub_file) {
    Entry entry = {};
    if (!module_id_file || !file_read(module_id_file, &entry.parts[0]) ||
        !file_read(stub_file, &entry.parts[1]))
        return;
    entry.parts[1] = bytes_replace(bytes_replace(entry.parts[1], context->job->folder, ANY_FOLDER),
                                   nvcc_run_name(stub_file), ANY_RUN);
    store_put(store_of(context), object_key(context, "guesses"), &entry);
}

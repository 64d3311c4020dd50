#include "tune/inputs.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "cxx/lexer.h"
#include "host/child.h"
#include "probe/profile.h"
#include "tune/trials.h"

#include <stdlib.h>

// nvcc finds its own headers by -I, so they do not count as the system's. Null if there are none.
static const char *toolkit_headers(Words files) {
    for (size_t i = 0; i < files.count; i++)
        if (text_ends(files.items[i], "/crt/host_config.h"))
            return path_join(path_parent(path_parent(path_absolute(files.items[i], nullptr))), "");
    return nullptr;
}

// Line markers, unlike -M, survive a candidate that stops at an #error.
static void add_included(Words *files, const Project *project, const Tuning *tuning,
                         size_t candidate) {
    Words words = trial_compiler(project, tuning, candidate);
    words_add_all(&words, WORDS("-E", (char *)tuning->source).items);
    Words named = marked_files(child_run((Command){.words = words}).out, false);
    const char *toolkit = toolkit_headers(named);
    for (size_t i = 0; i < named.count; i++) {
        const char *path = path_absolute(named.items[i], nullptr);
        bool is_own = !toolkit || !text_starts(path, toolkit);
        // Our headers are no part of the kernel, and forge_device.h differs where there is no GPU.
        bool is_ours = text_starts(path, project_file(project, "")) ||
                       text_ends(path_parent(path), "/include/forge");
        if (is_own && !is_ours && path_exists(path) && !path_exists(path_join(path, ".")) &&
            !words_have(*files, path))
            words_add(files, path);
    }
}

Words tuning_sources(const Project *project, const Tuning *tuning) {
    Words files = WORDS((char *)tuning->source);
    add_included(&files, project, tuning, 0);
    add_included(&files, project, tuning, tuning->candidate_count - 1);
    return files;
}

TunedDevice tuned_device(const json_t *device) {
    const char *name = json_text_at(device, "name");
    if (!device_is_cpu(device))
        name = text_format("%s, %.0f multiprocessors", name, json_number_at(device, "sm_count"));
    return (TunedDevice){device_is_known(device) ? name : nullptr, json_text_at(device, "model")};
}

ResultKey tuning_key(const Project *project, const Tuning *tuning, Words sources,
                     const json_t *device) {
    Hash source = {}, flags = {};
    for (size_t i = 0; i < sources.count; i++)
        hash_bytes(&source, "file",
                   bytes_replace(bytes_view(file_text(sources.items[i])), "\r\n", "\n"));
    hash_bytes(&flags, "flags", project_without_folders(project, words_quote(tuning->flags)));
    for (size_t i = 0; i < tuning->parameter_count; i++)
        hash_text(&flags, tuning->parameters[i].name,
                  words_join(tuning->parameters[i].values, ","));
    for (size_t i = 0; i < tuning->size_count; i++)
        hash_text(&flags, "size",
                  text_format("%ju up to %ju", (uintmax_t)tuning->sizes[i].size,
                              (uintmax_t)tuning->sizes[i].upper_bound));
    hash_text(&flags, "stop at",
              text_format("%s %g %g %g %g", tuning->type ? tuning->type : "", tuning->ops_per_item,
                          tuning->bytes_per_item, tuning->compute_threshold,
                          tuning->memory_threshold));
    return (ResultKey){tuned_device(device), hash_hex(source), hash_hex(flags)};
}

static const char *escaped(const char *path) {
    Bytes text = bytes_replace(bytes_replace(bytes_view(path), " ", "\\ "), "#", "\\#");
    return bytes_replace(text, "$", "$$").data;
}

Bytes tuning_depfile(const char *output, Words files) {
    Bytes depfile = {};
    bytes_format(&depfile, "%s:", escaped(output));
    for (size_t i = 0; i < files.count; i++)
        if (files.items[i] && path_exists(files.items[i]))
            bytes_format(&depfile, " %s", escaped(files.items[i]));
    bytes_format(&depfile, "\n");
    return depfile;
}

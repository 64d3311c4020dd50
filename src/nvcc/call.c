#include "nvcc/call.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/units.h"

#include <stdlib.h>

// More than "all" means in any toolkit. A thread without work costs nothing.
constexpr int WIDTH_OF_ALL = 16;

static const char *const VARIABLES[] = {[FROM_PREPEND_FLAGS] = "NVCC_PREPEND_FLAGS",
                                        [FROM_APPEND_FLAGS] = "NVCC_APPEND_FLAGS"};

static const char *flags_in(OptionSource source) {
    const char *flags = getenv(VARIABLES[source]);
    return flags ? flags : "";
}

NvccOptions nvcc_call_options(char *const *arguments, const char *folder) {
    NvccOptions options = {};
    nvcc_parse(&options, nvcc_split_variable(flags_in(FROM_PREPEND_FLAGS)).items,
               FROM_PREPEND_FLAGS, folder);
    nvcc_parse(&options, arguments, FROM_COMMAND, folder);
    nvcc_parse(&options, nvcc_split_variable(flags_in(FROM_APPEND_FLAGS)).items, FROM_APPEND_FLAGS,
               folder);
    return options;
}

NvccOptions nvcc_call_without(const NvccOptions *options, unsigned roles) {
    NvccOptions copy = *options;
    copy.items = arena_alloc((copy.capacity = copy.count) * sizeof(NvccOption));
    for (size_t i = 0; i < copy.count; i++) {
        NvccOption *option = &copy.items[i];
        *option = options->items[i];
        option->is_removed |= option->flag && (roles >> option->flag->role & 1);
    }
    return copy;
}

// An options file and the ones that it names become one. Null if nothing in them was changed.
static const char *copy_options_file(const NvccOption *first, const NvccOption *end,
                                     const char *folder) {
    Bytes text = {};
    bool is_changed = false;
    for (const NvccOption *option = first; option < end && option->depth; option++) {
        is_changed |= option->is_removed || !option->spelling;
        if (option->is_removed || option_has_role(option, FLAG_OPTIONS_FILE))
            continue;
        if (option->spelling)
            bytes_format(&text, "%s\n", option->spelling);
        else if (option->value_is_separate)
            bytes_format(&text, "%s \"%s\"\n", option->word, option->value);
        else
            bytes_format(&text, "\"%s\"\n", option->word);
    }
    if (!is_changed)
        return nullptr;
    Hash name = {};
    hash_bytes(&name, "options", text);
    const char *path = text_format("%s/forge-options-%s.rsp", folder, hash_hex(name));
    if (!file_write_if_changed(path, text))
        fail_errno("write", path);
    return text.size ? path : "";
}

Words nvcc_call_write(const NvccOptions *options, const char *folder) {
    Words kept[FROM_FILE] = {};
    const NvccOption *end = options->items + options->count;
    for (const NvccOption *option = options->items; option < end; option++) {
        if (option->depth || option->is_removed)
            continue;
        const char *copy =
            options->unreadable_file ? nullptr : copy_options_file(option + 1, end, folder);
        if (!copy)
            option_add_to(&kept[option->source], option);
        else if (*copy) // nvcc refuses an empty file
            words_add(&kept[option->source], text_format("--options-file=%s", copy));
    }
    for (OptionSource source = FROM_PREPEND_FLAGS; source <= FROM_APPEND_FLAGS; source++)
        if (*flags_in(source))
            setenv(VARIABLES[source], words_join(kept[source], " "), 1);
    return kept[FROM_COMMAND];
}

long nvcc_call_width(const NvccOptions *options) {
    Words architectures = nvcc_architectures(options);
    for (size_t i = 0; i < architectures.count; i++)
        if (text_starts(architectures.items[i], "all"))
            return WIDTH_OF_ALL;
    // -arch=sm_90a alone stands for two passes: compute_90 as well as compute_90a.
    const NvccOption *short_form =
        nvcc_find(options, FLAG_CODE) ? nullptr : nvcc_find(options, FLAG_ARCH);
    const char *name = short_form ? text_after(short_form->value, "sm_") : nullptr;
    size_t digits = name ? strspn(name, "0123456789") : 0;
    bool adds_plain = name && name[digits] && !words_have(architectures, text_copy(name, digits));
    return MAX((long)architectures.count + adds_plain, 1);
}

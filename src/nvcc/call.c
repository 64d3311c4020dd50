#include "nvcc/call.h"

#include "base/units.h"

#include <stdlib.h>

// More than "all" means in any toolkit. A thread without work costs nothing.
enum { WIDTH_OF_ALL = 16 };

static const char *const VARIABLES[] = {
    [FROM_PREPEND_FLAGS] = "NVCC_PREPEND_FLAGS", [FROM_APPEND_FLAGS] = "NVCC_APPEND_FLAGS"};

static const char *flags_in(OptionSource source) {
    const char *flags = getenv(VARIABLES[source]);
    return flags ? flags : "";
}

NvccOptions nvcc_call_options(char *const *arguments) {
    NvccOptions options = {0};
    nvcc_parse(&options, words_split_quoted(flags_in(FROM_PREPEND_FLAGS)).items, FROM_PREPEND_FLAGS,
               NULL);
    nvcc_parse(&options, arguments, FROM_COMMAND, NULL);
    nvcc_parse(&options, words_split_quoted(flags_in(FROM_APPEND_FLAGS)).items, FROM_APPEND_FLAGS,
               NULL);
    return options;
}

bool nvcc_call_can_remove(const NvccOptions *options, FlagRole role) {
    for (size_t i = 0; i < options->count; i++) {
        OptionSource source = options->items[i].source;
        // A variable with quotes could not be written back as it was meant.
        if (option_has_role(&options->items[i], role) && source != FROM_COMMAND &&
            (source == FROM_FILE || strpbrk(flags_in(source), "\"'\\")))
            return false;
    }
    return true;
}

Words nvcc_call_without(const NvccOptions *options, unsigned roles) {
    Words kept[FROM_FILE + 1] = {0};
    bool edited[FROM_FILE + 1] = {0};
    for (size_t i = 0; i < options->count; i++) {
        const NvccOption *option = &options->items[i];
        if (option->flag && (roles >> option->flag->role & 1))
            edited[option->source] = true;
        else
            option_add_to(&kept[option->source], option);
    }
    for (OptionSource source = FROM_PREPEND_FLAGS; source <= FROM_APPEND_FLAGS; source++)
        if (edited[source])
            setenv(VARIABLES[source], words_join(kept[source], " "), 1);
    return kept[FROM_COMMAND];
}

long nvcc_call_width(const NvccOptions *options) {
    Words architectures = nvcc_architectures(options);
    for (size_t i = 0; i < architectures.count; i++)
        if (text_starts(architectures.items[i], "all"))
            return WIDTH_OF_ALL;
    return MAX((long)architectures.count, 1);
}

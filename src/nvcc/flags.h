// What is known about nvcc's command line, in one table.
#pragma once

#include "base/text.h"

typedef enum {
    FLAG_OTHER,
    FLAG_LIST,         // macros or paths for the preprocessor, with commas between
    FLAG_HOST_OPTIONS, // the value is the host compiler's options
    FLAG_THREADS,
    FLAG_HOST_COMPILER,
    FLAG_OPTIONS_FILE,
    FLAG_GENCODE,
    FLAG_ARCH,
    FLAG_CODE,
    FLAG_RELOCATABLE,
    FLAG_DEVICE_DEBUG,
    FLAG_LINE_INFO,
    FLAG_TARGET,   // changes which variables the toolkit's profile sets
    FLAG_KEEP,     // intermediate files are results too
    FLAG_HANDS_OFF // nvcc is not running an ordinary compile
} FlagRole;

typedef struct {
    const char *name, *short_name;
    bool takes_value;
    FlagRole role;
} NvccFlag;

typedef enum { FROM_COMMAND, FROM_PREPEND_FLAGS, FROM_APPEND_FLAGS, FROM_FILE } OptionSource;

typedef struct {
    const NvccFlag *flag; // Null for an input file, or a flag that is not in the table
    const char *word, *value;
    OptionSource source;
    bool value_is_separate;
    int depth;            // of options files
    const char *spelling; // in such a file, with its quotes; null once the words were changed
    bool is_removed;      // see nvcc_call_write
} NvccOption;

typedef struct {
    NvccOption *items;
    size_t count, capacity;
    const char *unreadable_file; // an options file, or null
} NvccOptions;

// Appends the options in `arguments`. Each options file is followed by what it holds; a relative
// one is looked for in `folder`, or the working folder if that is null.
void nvcc_parse(NvccOptions *options, char *const *arguments, OptionSource source,
                const char *folder);

// Splits NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS as nvcc does.
Words nvcc_split_variable(const char *text);

bool option_has_role(const NvccOption *option, FlagRole role);
// The last option with this role that was not removed, or null.
const NvccOption *nvcc_find(const NvccOptions *options, FlagRole role);
// Adds the option as it was written.
void option_add_to(Words *words, const NvccOption *option);

// The distinct architectures named, such as "90a". "all", "all-major" and "native" stay as such.
Words nvcc_architectures(const NvccOptions *options);

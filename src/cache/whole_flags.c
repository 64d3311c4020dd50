#include "cache/whole_flags.h"

#include "base/file.h"
#include "base/path.h"

// Each name is a prefix, unless it ends in a space.
static const struct {
    const char *names, *reason;
} OBSTACLES[] = {
    {"-fprofile-a,-fprofile-g,-fprofile-u,-fprofile-i,-fprofile-s,--coverage,-ftest-coverage,-"
     "fauto-profile,"
     "-fbranch-probabilities,-fcs-profile",
     "profiles"},
    {"-fplugin,-fpass-plugin,-load ,-plugin ", "a compiler plugin"},
    {"-fmodules,-fmodule-,-fprebuilt-module,-fdeps-,--precompile", "C++ modules"},
    {"-include-pch,-emit-pch,c-header ,c++-header ,-fpch-", "a precompiled header"},
    {"-ftime-,-fmem-report,-time ,--time ,-###,--dryrun,-dryrun,-v ,--verbose ",
     "a report on the compile"},
    {"-save-temps,--save-temps,-keep ,--keep ,-objtemp,--objdir-as-tempdir",
     "intermediate files are kept"},
    {"- ", "standard input or output"},
};

static void add_with_files(Words *flags, Words words, int depth) {
    constexpr int DEEPEST_FILE = 8;
    for (size_t i = 0; i < words.count; i++) {
        if (*words.items[i] == '@' && depth < DEEPEST_FILE)
            add_with_files(flags, words_split_quoted(file_text(words.items[i] + 1)), depth + 1);
        else
            words_add(flags, words.items[i]);
    }
}

Words flags_of_compiler(Words command) {
    Words flags = {};
    add_with_files(&flags, command, 0);
    return flags;
}

Words flags_of_nvcc(const NvccOptions *options) {
    Words flags = {};
    for (const NvccOption *option = options->items; option < options->items + options->count;
         option++) {
        if (option_has_role(option, FLAG_HOST_OPTIONS))
            add_with_files(&flags, words_split(option->value, ", \""), 0);
        else if (!option->is_removed)
            option_add_to(&flags, option);
    }
    return flags;
}

// From C++20 on, CMake gives GCC these flags for every file. Its map lists the modules that the
// file imports or provides, and most list none.
static Words without_idle_module_flags(Words flags) {
    Words rest = {};
    bool is_idle = false;
    for (size_t i = 0; i < flags.count; i++) {
        const char *map = text_after(flags.items[i], "-fmodule-mapper=");
        if (map && !(is_idle = text_equal(file_text(map), "$root .\n")))
            return flags;
        if (!map && !TEXT_IS_ANY(flags.items[i], "-fmodules-ts", "-fdeps-format=p1689r5"))
            words_add(&rest, flags.items[i]);
    }
    return is_idle ? rest : flags;
}

const char *flags_obstacle(Words flags) {
    flags = without_idle_module_flags(flags);
    for (size_t i = 0; i < COUNT_OF(OBSTACLES); i++) {
        Words names = words_split(OBSTACLES[i].names, ",");
        for (size_t j = 0; j < names.count; j++) {
            size_t length = strcspn(names.items[j], " ");
            for (char **flag = flags.items; flag < flags.items + flags.count; flag++)
                if (strncmp(*flag, names.items[j], length) == 0 &&
                    (!names.items[j][length] || strchr("=", (*flag)[length])))
                    return text_format("%s (%.*s)", OBSTACLES[i].reason, (int)strcspn(*flag, "="),
                                       *flag);
        }
    }
    return nullptr;
}

bool flags_record_folder(Words flags) {
    for (char **flag = flags.items; flag < flags.items + flags.count; flag++)
        if ((text_starts(*flag, "-g") && !text_starts(*flag, "-gen") &&
             !text_equal(*flag, "-g0")) ||
            text_starts(*flag, "-flto") || TEXT_IS_ANY(*flag, "-G", "--debug", "--device-debug"))
            return true;
    return false;
}

const char *flags_depfile(Words flags, const char *object) {
    const char *named = nullptr, *implied = nullptr;
    for (char **flag = flags.items; flag < flags.items + flags.count; flag++) {
        const char *rest = text_after(*flag, "-MF");
        if (rest || (rest = text_after(*flag, "--dependency-output")))
            named = *rest ? rest + (*rest == '=') : flag[1];
        if (TEXT_IS_ANY(*flag, "-MD", "-MMD") || text_ends(*flag, "-dependencies-with-compile"))
            implied = path_with_suffix(object, "d");
    }
    return named ? named : implied;
}

bool flags_ask_for_own_gpu(Words flags) {
    return words_have(flags, "native") || words_have(flags, "-arch=native") ||
           words_have(flags, "--gpu-architecture=native");
}

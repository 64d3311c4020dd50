#include "nvcc/flags.h"

#include "base/file.h"
#include "base/path.h"

#include <ctype.h>

// Bounds the work when options files include each other.
enum { OPTIONS_FILE_LIMIT = 16 << 20, DEEPEST_OPTIONS_FILE = 8 };

#define VALUE true
#define ALONE false

// Every flag that takes a value is listed, so that no value is mistaken for a flag.
static const NvccFlag FLAGS[] = {
    {"--define-macro", "-D", VALUE, FLAG_LIST, "-D"},
    {"--include-path", "-I", VALUE, FLAG_LIST, "-I"},
    {"--system-include", "-isystem", VALUE, FLAG_LIST, "-isystem"},
    {"--undefine-macro", "-U", VALUE, FLAG_LIST, "-U"},
    {"--pre-include", "-include", VALUE, FLAG_LIST, "-include"},
    {"--output-file", "-o", VALUE, FLAG_PORTABLE, "-o"},
    {"--optimize", "-O", VALUE, FLAG_PORTABLE, "-O"},
    {"--std", "-std", VALUE, FLAG_PORTABLE, "-std="},
    {"--machine", "-m", VALUE, FLAG_PORTABLE, "-m"},
    {"--ftemplate-depth", "-ftemplate-depth", VALUE, FLAG_PORTABLE, "-ftemplate-depth="},
    {"--compile", "-c", ALONE, FLAG_NVCC_ONLY, NULL},
    {"--debug", "-g", ALONE, FLAG_PORTABLE, "-g"},
    {"--disable-warnings", "-w", ALONE, FLAG_PORTABLE, "-w"},
    {"--no-exceptions", "-noeh", ALONE, FLAG_PORTABLE, "-fno-exceptions"},
    {"--extended-lambda", "-extended-lambda", ALONE, FLAG_PORTABLE, "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"--expt-extended-lambda", "-expt-extended-lambda", ALONE, FLAG_PORTABLE,
     "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"--expt-relaxed-constexpr", "-expt-relaxed-constexpr", ALONE, FLAG_PORTABLE,
     "-D__CUDACC_RELAXED_CONSTEXPR__"},
    {"--compiler-options", "-Xcompiler", VALUE, FLAG_HOST_OPTIONS, NULL},
    {"--threads", "-t", VALUE, FLAG_THREADS, NULL},
    {"--compiler-bindir", "-ccbin", VALUE, FLAG_HOST_COMPILER, NULL},
    {"--options-file", "-optf", VALUE, FLAG_OPTIONS_FILE, NULL},
    {"--generate-code", "-gencode", VALUE, FLAG_GENCODE, NULL},
    {"--gpu-architecture", "-arch", VALUE, FLAG_ARCH, NULL},
    {"--gpu-code", "-code", VALUE, FLAG_CODE, NULL},
    {"--relocatable-device-code", "-rdc", VALUE, FLAG_RELOCATABLE, NULL},
    {"--device-c", "-dc", ALONE, FLAG_RELOCATABLE, NULL},
    {"--device-debug", "-G", ALONE, FLAG_DEVICE_DEBUG, NULL},
    {"--generate-line-info", "-lineinfo", ALONE, FLAG_LINE_INFO, NULL},
    {"--target-directory", "-target-dir", VALUE, FLAG_TARGET, NULL},
    {"--keep", "-keep", ALONE, FLAG_KEEP, NULL},
    {"--save-temps", "-save-temps", ALONE, FLAG_KEEP, NULL},
    {"--objdir-as-tempdir", "-objtemp", ALONE, FLAG_KEEP, NULL},
    {"--dont-use-profile", "-noprof", ALONE, FLAG_HANDS_OFF, NULL},
    {"--dryrun", "-dryrun", ALONE, FLAG_HANDS_OFF, NULL},
    {"--preprocess", "-E", ALONE, FLAG_HANDS_OFF, NULL},
    {"--generate-dependencies", "-M", ALONE, FLAG_HANDS_OFF, NULL},
    {"--generate-nonsystem-dependencies", "-MM", ALONE, FLAG_HANDS_OFF, NULL},
    {"--verbose", "-v", ALONE, FLAG_HANDS_OFF, NULL},
    {"--jobserver", "-jobserver", ALONE, FLAG_HANDS_OFF, NULL},
    {"--x", "-x", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--dependency-output", "-MF", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--dependency-target-name", "-MT", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--library", "-l", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--library-path", "-L", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--output-directory", "-odir", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--archiver-binary", "-arbin", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--cudart", "-cudart", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--cudadevrt", "-cudadevrt", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--libdevice-directory", "-ldir", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--optimization-info", "-opt-info", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--dopt", "-dopt", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--Ofast-compile", "-Ofc", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--ftemplate-backtrace-limit", "-ftemplate-backtrace-limit", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--host-linker-script", "-hls", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--linker-options", "-Xlinker", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--archive-options", "-Xarchive", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--ptxas-options", "-Xptxas", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--nvlink-options", "-Xnvlink", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--fatbin-options", "-Xfatbin", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--cudafe-options", "-Xcudafe", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--cicc-options", "-Xcicc", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--static-global-template-stub", "-static-global-template-stub", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--device-entity-has-hidden-visibility", "-device-entity-has-hidden-visibility", VALUE,
     FLAG_NVCC_ONLY, NULL},
    {"--split-compile", "-split-compile", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--split-compile-extended", "-split-compile-extended", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--fdevice-time-trace", "-fdevice-time-trace", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--keep-dir", "-keep-dir", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--time", "-time", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--run-args", "-run-args", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--input-drive-prefix", "-idp", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--dependency-drive-prefix", "-ddp", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--drive-prefix", "-dp", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--entries", "-e", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--maxrregcount", "-maxrregcount", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--ftz", "-ftz", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--prec-div", "-prec-div", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--prec-sqrt", "-prec-sqrt", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--fmad", "-fmad", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--default-stream", "-default-stream", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--compress-mode", "-compress-mode", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--frandom-seed", "-frandom-seed", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--jump-table-density", "-jtd", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--device-stack-protector", "-device-stack-protector", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--Werror", "-Werror", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--diag-error", "-diag-error", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--diag-suppress", "-diag-suppress", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--diag-warn", "-diag-warn", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--brief-diagnostics", "-brief-diag", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--sanitize", "-sanitize", VALUE, FLAG_NVCC_ONLY, NULL},
    {"--qpp-config", "-qpp-config", VALUE, FLAG_NVCC_ONLY, NULL},
};

// "-Ipath" and "-t4". After a lower-case letter only a number counts: "-time" is no "-t ime".
static const char *joined_value(const NvccFlag *flag, const char *word) {
    const char *name = flag->short_name;
    if (!flag->takes_value || name[2] || word[1] != name[1])
        return NULL;
    return strchr("DIULlO", name[1]) || isdigit((unsigned char)word[2]) ? word + 2 : NULL;
}

static NvccOption read_option(char *const *arguments) {
    NvccOption option = {.word = arguments[0]};
    const char *word = option.word;
    size_t length = strcspn(word, "=");
    for (const NvccFlag *flag = FLAGS; *word == '-' && flag < FLAGS + COUNT_OF(FLAGS); flag++) {
        const char *name = word[1] == '-' ? flag->name : flag->short_name;
        const char *joined = name[1] == word[1] ? joined_value(flag, word) : NULL;
        if (name[1] == word[1] && strncmp(word, name, length) == 0 && !name[length]) {
            option.flag = flag;
            option.value_is_separate = flag->takes_value && !word[length] && arguments[1];
            option.value = option.value_is_separate ? arguments[1] : word + length + !!word[length];
            break;
        }
        // An exact name further down the table still wins, as "-Ofc" does over "-O".
        if (joined)
            option = (NvccOption){.flag = flag, .word = word, .value = joined};
    }
    return option;
}

typedef struct {
    Words words, spellings;
} Arguments;

// Only double quotes group. In a file they are dropped, and a backslash escapes the next
// character; in a variable, both stay as they are.
static Arguments split(const char *text, bool is_file) {
    static const char BLANKS[] = " \t\r\n";
    Arguments arguments = {0};
    char *out = arena_alloc(strlen(text) + 1);
    while (*(text += strspn(text, BLANKS))) {
        const char *start = text;
        words_add(&arguments.words, out);
        for (bool is_quoted = false; *text && (is_quoted || !strchr(BLANKS, *text)); text++) {
            is_quoted ^= *text == '"';
            if (is_file && *text == '\\' && text[1])
                *out++ = *++text;
            else if (!is_file || *text != '"')
                *out++ = *text;
        }
        words_add(&arguments.spellings, text_copy(start, (size_t)(text - start)));
        out++;
    }
    return arguments;
}

Words nvcc_split_variable(const char *text) {
    return split(text, false).words;
}

static void parse_nested(NvccOptions *options, Arguments arguments, OptionSource source,
                         const char *folder, int depth) {
    for (size_t next = 0; next < arguments.words.count;) {
        NvccOption option = read_option(arguments.words.items + next);
        option.source = source;
        option.depth = depth;
        char **spelled = arguments.spellings.items;
        if (depth)
            option.spelling = text_format("%s %s", spelled[next],
                                          option.value_is_separate ? spelled[next + 1] : "");
        next += 1 + option.value_is_separate;
        options->items =
            arena_grow(options->items, &options->capacity, options->count + 1, sizeof option);
        options->items[options->count++] = option;
        Words files = {0};
        if (option_has_role(&option, FLAG_OPTIONS_FILE))
            files = words_split(option.value, ",\"");
        for (size_t i = 0; i < files.count && !options->unreadable_file; i++) {
            const char *path = folder && *files.items[i] != '/' ? path_join(folder, files.items[i])
                                                                : files.items[i];
            Bytes text;
            if (depth < DEEPEST_OPTIONS_FILE && file_read_limited(path, OPTIONS_FILE_LIMIT, &text))
                parse_nested(options, split(text.data, true), FROM_FILE, folder, depth + 1);
            else
                options->unreadable_file = path;
        }
    }
}

void nvcc_parse(NvccOptions *options, char *const *arguments, OptionSource source,
                const char *folder) {
    parse_nested(options, (Arguments){.words = words_from(arguments)}, source, folder, 0);
}

bool option_has_role(const NvccOption *option, FlagRole role) {
    return option->flag && option->flag->role == role && !option->is_removed;
}

const NvccOption *nvcc_find(const NvccOptions *options, FlagRole role) {
    for (size_t i = options->count; i-- > 0;)
        if (option_has_role(&options->items[i], role))
            return &options->items[i];
    return NULL;
}

void option_add_to(Words *words, const NvccOption *option) {
    words_add(words, option->word);
    if (option->value_is_separate)
        words_add(words, option->value);
}

Words nvcc_architectures(const NvccOptions *options) {
    Words found = {0};
    for (const NvccOption *option = options->items; option < options->items + options->count;
         option++) {
        if (!option_has_role(option, FLAG_GENCODE) && !option_has_role(option, FLAG_ARCH) &&
            !option_has_role(option, FLAG_CODE))
            continue;
        Words names = words_split(option->value, "=,[]\"\\ ");
        for (size_t i = 0; i < names.count; i++) {
            const char *number = strchr(names.items[i], '_');
            const char *name = number ? number + 1 : names.items[i];
            if (!TEXT_IS_ANY(name, "arch", "code") && !words_have(found, name))
                words_add(&found, name);
        }
    }
    return found;
}

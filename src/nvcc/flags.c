#include "nvcc/flags.h"

#include "base/file.h"
#include "base/path.h"

#include <ctype.h>

// Bounds the work when options files include each other.
constexpr int OPTIONS_FILE_LIMIT = 16 << 20;
constexpr int DEEPEST_OPTIONS_FILE = 8;

#define VALUE true
#define ALONE false

// Every flag that takes a value is listed, so that no value is mistaken for a flag.
static const NvccFlag FLAGS[] = {
    {"--define-macro", "-D", VALUE, FLAG_LIST},
    {"--include-path", "-I", VALUE, FLAG_LIST},
    {"--system-include", "-isystem", VALUE, FLAG_LIST},
    {"--undefine-macro", "-U", VALUE, FLAG_LIST},
    {"--pre-include", "-include", VALUE, FLAG_LIST},
    {"--output-file", "-o", VALUE, FLAG_OTHER},
    {"--optimize", "-O", VALUE, FLAG_OTHER},
    {"--std", "-std", VALUE, FLAG_OTHER},
    {"--machine", "-m", VALUE, FLAG_OTHER},
    {"--ftemplate-depth", "-ftemplate-depth", VALUE, FLAG_OTHER},
    {"--compile", "-c", ALONE, FLAG_OTHER},
    {"--debug", "-g", ALONE, FLAG_OTHER},
    {"--disable-warnings", "-w", ALONE, FLAG_OTHER},
    {"--no-exceptions", "-noeh", ALONE, FLAG_OTHER},
    {"--extended-lambda", "-extended-lambda", ALONE, FLAG_OTHER},
    {"--expt-extended-lambda", "-expt-extended-lambda", ALONE, FLAG_OTHER},
    {"--expt-relaxed-constexpr", "-expt-relaxed-constexpr", ALONE, FLAG_OTHER},
    {"--compiler-options", "-Xcompiler", VALUE, FLAG_HOST_OPTIONS},
    {"--threads", "-t", VALUE, FLAG_THREADS},
    {"--compiler-bindir", "-ccbin", VALUE, FLAG_HOST_COMPILER},
    {"--options-file", "-optf", VALUE, FLAG_OPTIONS_FILE},
    {"--generate-code", "-gencode", VALUE, FLAG_GENCODE},
    {"--gpu-architecture", "-arch", VALUE, FLAG_ARCH},
    {"--gpu-code", "-code", VALUE, FLAG_CODE},
    {"--relocatable-device-code", "-rdc", VALUE, FLAG_RELOCATABLE},
    {"--device-c", "-dc", ALONE, FLAG_RELOCATABLE},
    {"--device-debug", "-G", ALONE, FLAG_DEVICE_DEBUG},
    {"--generate-line-info", "-lineinfo", ALONE, FLAG_LINE_INFO},
    {"--target-directory", "-target-dir", VALUE, FLAG_TARGET},
    {"--keep", "-keep", ALONE, FLAG_KEEP},
    {"--save-temps", "-save-temps", ALONE, FLAG_KEEP},
    {"--objdir-as-tempdir", "-objtemp", ALONE, FLAG_KEEP},
    {"--dont-use-profile", "-noprof", ALONE, FLAG_HANDS_OFF},
    {"--dryrun", "-dryrun", ALONE, FLAG_HANDS_OFF},
    {"--preprocess", "-E", ALONE, FLAG_HANDS_OFF},
    {"--generate-dependencies", "-M", ALONE, FLAG_HANDS_OFF},
    {"--generate-nonsystem-dependencies", "-MM", ALONE, FLAG_HANDS_OFF},
    {"--verbose", "-v", ALONE, FLAG_HANDS_OFF},
    {"--jobserver", "-jobserver", ALONE, FLAG_HANDS_OFF},
    {"--x", "-x", VALUE, FLAG_OTHER},
    {"--dependency-output", "-MF", VALUE, FLAG_OTHER},
    {"--dependency-target-name", "-MT", VALUE, FLAG_OTHER},
    {"--library", "-l", VALUE, FLAG_OTHER},
    {"--library-path", "-L", VALUE, FLAG_OTHER},
    {"--output-directory", "-odir", VALUE, FLAG_OTHER},
    {"--archiver-binary", "-arbin", VALUE, FLAG_OTHER},
    {"--cudart", "-cudart", VALUE, FLAG_OTHER},
    {"--cudadevrt", "-cudadevrt", VALUE, FLAG_OTHER},
    {"--libdevice-directory", "-ldir", VALUE, FLAG_OTHER},
    {"--optimization-info", "-opt-info", VALUE, FLAG_OTHER},
    {"--dopt", "-dopt", VALUE, FLAG_OTHER},
    {"--Ofast-compile", "-Ofc", VALUE, FLAG_OTHER},
    {"--ftemplate-backtrace-limit", "-ftemplate-backtrace-limit", VALUE, FLAG_OTHER},
    {"--host-linker-script", "-hls", VALUE, FLAG_OTHER},
    {"--linker-options", "-Xlinker", VALUE, FLAG_OTHER},
    {"--archive-options", "-Xarchive", VALUE, FLAG_OTHER},
    {"--ptxas-options", "-Xptxas", VALUE, FLAG_OTHER},
    {"--nvlink-options", "-Xnvlink", VALUE, FLAG_OTHER},
    {"--fatbin-options", "-Xfatbin", VALUE, FLAG_OTHER},
    {"--cudafe-options", "-Xcudafe", VALUE, FLAG_OTHER},
    {"--cicc-options", "-Xcicc", VALUE, FLAG_OTHER},
    {"--static-global-template-stub", "-static-global-template-stub", VALUE, FLAG_OTHER},
    {"--device-entity-has-hidden-visibility", "-device-entity-has-hidden-visibility", VALUE,
     FLAG_OTHER},
    {"--split-compile", "-split-compile", VALUE, FLAG_OTHER},
    {"--split-compile-extended", "-split-compile-extended", VALUE, FLAG_OTHER},
    {"--fdevice-time-trace", "-fdevice-time-trace", VALUE, FLAG_OTHER},
    {"--keep-dir", "-keep-dir", VALUE, FLAG_OTHER},
    {"--time", "-time", VALUE, FLAG_OTHER},
    {"--run-args", "-run-args", VALUE, FLAG_OTHER},
    {"--input-drive-prefix", "-idp", VALUE, FLAG_OTHER},
    {"--dependency-drive-prefix", "-ddp", VALUE, FLAG_OTHER},
    {"--drive-prefix", "-dp", VALUE, FLAG_OTHER},
    {"--entries", "-e", VALUE, FLAG_OTHER},
    {"--maxrregcount", "-maxrregcount", VALUE, FLAG_OTHER},
    {"--ftz", "-ftz", VALUE, FLAG_OTHER},
    {"--prec-div", "-prec-div", VALUE, FLAG_OTHER},
    {"--prec-sqrt", "-prec-sqrt", VALUE, FLAG_OTHER},
    {"--fmad", "-fmad", VALUE, FLAG_OTHER},
    {"--default-stream", "-default-stream", VALUE, FLAG_OTHER},
    {"--compress-mode", "-compress-mode", VALUE, FLAG_OTHER},
    {"--frandom-seed", "-frandom-seed", VALUE, FLAG_OTHER},
    {"--jump-table-density", "-jtd", VALUE, FLAG_OTHER},
    {"--device-stack-protector", "-device-stack-protector", VALUE, FLAG_OTHER},
    {"--Werror", "-Werror", VALUE, FLAG_OTHER},
    {"--diag-error", "-diag-error", VALUE, FLAG_OTHER},
    {"--diag-suppress", "-diag-suppress", VALUE, FLAG_OTHER},
    {"--diag-warn", "-diag-warn", VALUE, FLAG_OTHER},
    {"--brief-diagnostics", "-brief-diag", VALUE, FLAG_OTHER},
    {"--sanitize", "-sanitize", VALUE, FLAG_OTHER},
    {"--qpp-config", "-qpp-config", VALUE, FLAG_OTHER},
};

// "-Ipath" and "-t4". After a lower-case letter only a number counts: "-time" is no "-t ime".
static const char *joined_value(const NvccFlag *flag, const char *word) {
    const char *name = flag->short_name;
    if (!flag->takes_value || name[2] || word[1] != name[1])
        return nullptr;
    return strchr("DIULlO", name[1]) || isdigit((unsigned char)word[2]) ? word + 2 : nullptr;
}

static NvccOption read_option(char *const *arguments) {
    NvccOption option = {.word = arguments[0]};
    const char *word = option.word;
    size_t length = strcspn(word, "=");
    for (const NvccFlag *flag = FLAGS; *word == '-' && flag < FLAGS + COUNT_OF(FLAGS); flag++) {
        const char *name = word[1] == '-' ? flag->name : flag->short_name;
        const char *joined = name[1] == word[1] ? joined_value(flag, word) : nullptr;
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
    Arguments arguments = {};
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
        Words files = {};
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
    return nullptr;
}

void option_add_to(Words *words, const NvccOption *option) {
    words_add(words, option->word);
    if (option->value_is_separate)
        words_add(words, option->value);
}

Words nvcc_architectures(const NvccOptions *options) {
    Words found = {};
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

// A mistake here costs only reuse: a value taken for an input makes the command run untouched, and
// a result is stored only if the trace shows that the compiler wrote the object that we expected.
#include "prefix/shape.h"

#include "base/path.h"
#include "cache/whole_flags.h"
#include "nvcc/call.h"
#include "nvcc/compilers.h"

#include <sys/stat.h>

typedef struct {
    Words flags, inputs;
    const char *output;
    bool names_language, moves_output;
} Parts;

// The flags that end a command before the link, each with the suffix of what it writes.
static const struct {
    const char *names, *suffix;
} PHASES[] = {{"-S", "s"},
              {"-ptx --ptx", "ptx"},
              {"-cubin --cubin", "cubin"},
              {"-fatbin --fatbin", "fatbin"},
              {"-optix-ir --optix-ir", "optixir"},
              {"-ltoir --ltoir", "ltoir"},
              {"-cuda --cuda", "cu.cpp.ii"},
              {"-c --compile -dc --device-c -dw --device-w", "o"}};

static bool has_any(Words flags, const char *names) {
    Words wanted = words_split(names, " ");
    for (size_t i = 0; i < wanted.count; i++)
        if (words_have(flags, wanted.items[i]))
            return true;
    return false;
}

static Parts parts_of_nvcc(Words command) {
    Parts parts = {};
    NvccOptions options = nvcc_call_options(command.items + 1, nullptr);
    for (const NvccOption *option = options.items; option < options.items + options.count;
         option++) {
        const char *name = option->flag ? option->flag->short_name : nullptr;
        words_add(*option->word == '-' && option->word[1] ? &parts.flags : &parts.inputs,
                  option->word);
        parts.output = text_equal(name, "-o") ? option->value : parts.output;
        parts.names_language |= text_equal(name, "-x");
        parts.moves_output |= text_equal(name, "-odir");
    }
    return parts;
}

static bool takes_next_word(const char *flag) {
    return TEXT_IS_ANY(flag, "-o", "-x", "-I", "-D", "-U", "-L", "-l", "-B", "-T", "-u", "-z",
                       "-MF", "-MT", "-MQ", "-include", "-imacros", "-isystem", "-iquote",
                       "-idirafter", "-isysroot", "-iprefix", "--sysroot", "--param", "-target",
                       "-mllvm", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang",
                       "-include-pch");
}

static Parts parts_of_gcc(Words command) {
    Parts parts = {};
    Words words = flags_of_compiler(command);
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        words_add(*word == '-' && word[1] ? &parts.flags : &parts.inputs, word);
        if (text_starts(word, "-o"))
            parts.output = word[2] ? word + 2 : words.items[i + 1];
        parts.names_language |= text_starts(word, "-x");
        i += takes_next_word(word);
    }
    return parts;
}

static bool is_source(const Parts *parts, const char *input) {
    return parts->names_language ||
           TEXT_IS_ANY(strrchr(path_name(input), '.'), ".cu", ".c", ".cc", ".cpp", ".cxx", ".c++",
                       ".cp", ".C", ".CPP", ".S", ".s", ".i", ".ii", ".ptx");
}

// CMake, Meson and autoconf try the compiler on files of their own, many of which are meant to
// fail. Where the source is not in their scratch folder, the output is.
static bool is_trial(const char *file) {
    const char *path = path_absolute(file, nullptr);
    return strstr(path, "/CMakeFiles/CMakeTmp/") || strstr(path, "/CMakeFiles/CMakeScratch/") ||
           strstr(path, "/CompilerId") || strstr(path, "/meson-private/") ||
           text_starts(path_name(path), "conftest.");
}

static bool is_special_file(const char *path) {
    struct stat status;
    return text_starts(path, "/dev/std") || text_starts(path, "/dev/fd/") ||
           text_starts(path, "/proc/self/fd/") ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static bool is_left_alone(const Parts *parts) {
    for (size_t i = 0; i < parts->inputs.count; i++)
        if (is_special_file(parts->inputs.items[i]) || is_trial(parts->inputs.items[i]) ||
            text_starts(parts->inputs.items[i], "__cmake_determine"))
            return true;
    return !parts->inputs.count || (parts->output && is_trial(parts->output)) ||
           has_any(parts->flags, "--version -V --help -h -dryrun --dryrun -### -run --run") ||
           (parts->output && !text_equal(parts->output, "/dev/null") &&
            is_special_file(parts->output));
}

// Null for a command that links.
static const char *suffix_of_output(const Parts *parts) {
    for (size_t i = 0; i < COUNT_OF(PHASES); i++)
        if (has_any(parts->flags, PHASES[i].names))
            return PHASES[i].suffix;
    return nullptr;
}

static const char *obstacle_in(const Parts *parts, const char *source) {
    if (words_have(parts->inputs, "-") || text_equal(parts->output, "-"))
        return "standard input or output (-)";
    if (!suffix_of_output(parts))
        return "one command compiles and links; with -c the compile can be reused";
    if (parts->inputs.count > 1)
        return "one command compiles several files";
    if (!is_source(parts, source))
        return "not a C, C++ or CUDA source file";
    if (parts->moves_output)
        return "the output's folder is given apart (-odir)";
    if (text_equal(parts->output, "/dev/null") ||
        has_any(parts->flags, "-fsyntax-only -clean --clean-targets"))
        return "it writes no object";
    return nullptr;
}

bool shape_read(Words command, LaunchRequest *request) {
    Parts parts = is_named_nvcc(command.items[0]) ? parts_of_nvcc(command) : parts_of_gcc(command);
    if (is_left_alone(&parts))
        return false;
    const char *suffix = suffix_of_output(&parts), *source = nullptr;
    request->only_preprocesses =
        has_any(parts.flags, "-E --preprocess -M --generate-dependencies -MM "
                             "--generate-nonsystem-dependencies");
    request->reads_input = words_have(parts.inputs, "-");
    for (size_t i = 0; i < parts.inputs.count && !source; i++)
        if (suffix || request->only_preprocesses || is_source(&parts, parts.inputs.items[i]))
            source = parts.inputs.items[i];
    request->source = source;
    request->obstacle = source ? obstacle_in(&parts, source) : nullptr;
    // An interrupted job removes its object, so one is named only where it is certain.
    if (parts.output && !parts.moves_output && !TEXT_IS_ANY(parts.output, "-", "/dev/null"))
        request->object = parts.output;
    else if (source && !request->obstacle && !request->only_preprocesses)
        request->object = path_with_suffix(path_name(source), suffix);
    else
        request->object = "";
    return true;
}

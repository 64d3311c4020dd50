#include "compdb/clang.h"

#include "base/file.h"
#include "base/path.h"
#include "compdb/host_answer.h"
#include "compdb/nvcc_answer.h"

static const char NVCC_DIALECT[] = {
#embed "nvcc_dialect.h"
    , 0};

// The host compiler's flags, sorted by how clang is told of them.
typedef struct {
    Words preprocessor; // macros and paths, which GCC and clang spell alike
    Words shared;       // the standard and the optimisation level
    Words others;
} HostFlags;

// Stands for the options that were left out of the question.
static const char OWN_LISTS[] = "<lists>";

static const char *preprocessor_option(const char *word) {
    static const char *const OPTIONS[] = {"-D",      "-U",         "-I",       "-isystem",
                                          "-iquote", "-idirafter", "-include", "-imacros"};
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        if (text_starts(word, OPTIONS[i]))
            return OPTIONS[i];
    return nullptr;
}

static HostFlags sort_flags(Words words, Words toolkit_folders) {
    HostFlags flags = {};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *option = preprocessor_option(word);
        const char *next = i + 1 < words.count ? words.items[i + 1] : "";
        if (option) {
            const char *value = text_equal(word, option) ? (i++, next) : word + strlen(option);
            if (text_starts(value, "__CUDA_ARCH_LIST__=")) // clang lists its one architecture
                words_add(&flags.preprocessor, "-U__CUDA_ARCH_LIST__");
            // Clang and nvcc_dialect.h define these two, after the headers that must not see them.
            if (!TEXT_IS_ANY(value, "__CUDACC__", "__NVCC__") &&
                !words_have(toolkit_folders, value))
                words_add_all(&flags.preprocessor, WORDS((char *)option, (char *)value).items);
        } else if (TEXT_IS_ANY(word, "-Xpreprocessor", "-Xclang", "-Xassembler", "-Xlinker")) {
            i++;
            if (!text_starts(next, "-M"))
                words_add_all(&flags.others, WORDS((char *)word, (char *)next).items);
        } else if (text_starts(word, "-M") || text_starts(word, "-Wp,-M")) { // these write files
            i += TEXT_IS_ANY(word, "-MF", "-MT", "-MQ");
        } else {
            bool is_shared = text_starts(word, "-std=") || text_starts(word, "-O");
            words_add(is_shared ? &flags.shared : &flags.others, word);
        }
    }
    return flags;
}

// Of all GCC 12's switches, clang 22 knows these and refuses them in a CUDA compile.
static bool is_refused(const char *word) {
    return TEXT_IS_ANY(word, "-m16", "-m32", "-m64", "-mx32", "-miamcu", "-mno-iamcu",
                       "-mnop-mcount", "-mrecord-mcount", "-fno-for-scope", "-fno-modules",
                       "-fopenmp-simd", "-fpcc-struct-return", "-freg-struct-return",
                       "-fprofile-use", "-fsyntax-only");
}

// Clang rejects a flag that it does not know, except behind -Xarch. It rejects an unknown value
// even there, so of flags with values it gets only those that macros cannot stand in for.
static void add_if_harmless(Words *command, const char *word) {
    bool is_switch = !strchr(word, '=') && !is_refused(word);
    // Warnings that a project has silenced for nvcc's host compiler may differ in clang.
    if (text_starts(word, "-W") ? !text_starts(word, "-Werror") && !strchr(word, ',')
                                : TEXT_IS_ANY(word, "-w", "-pedantic", "-pthread"))
        words_add(command, word);
    bool is_language = text_starts(word, "-f") && (is_switch || strstr(word, "-depth="));
    bool is_machine = text_starts(word, "-m") && (is_switch || text_starts(word, "-march="));
    if (is_language || is_machine)
        words_add_all(command, WORDS("-Xarch_host", (char *)word).items);
    if (is_language)
        words_add_all(command, WORDS("-Xarch_device", (char *)word).items);
}

static Words toolkit_folders(const Toolkit *toolkit) {
    const char *lists[] = {toolkit_variable(toolkit, "INCLUDES"),
                           toolkit_variable(toolkit, "SYSTEM_INCLUDES")};
    Words folders = {};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        Words words = words_split_quoted(lists[i] ? lists[i] : "");
        for (size_t j = 0; j < words.count; j++) {
            const char *folder = words.items[j] + (text_starts(words.items[j], "-I") ? 2 : 0);
            if (*folder == '/')
                words_add(&folders, folder);
        }
    }
    return folders;
}

// Flags can be in a file, whose name may be relative.
static char *question_key(Words question, const char *folder) {
    char *key = words_quote(question);
    return strchr(key, '@') ? text_format("%s in %s", key, folder) : key;
}

static void remember(json_t *answers, const char *key, Words answer) {
    json_object_set_new_nocheck(answers, key, json_string_nocheck(words_quote(answer)));
}

static Words host_compiler_flags(json_t *answers, const Toolkit *toolkit, HostFlags flags,
                                 const char *folder) {
    const char *found = toolkit_tool(toolkit, toolkit->host_compiler);
    const char *compiler = found ? found : toolkit->host_compiler;
    Words question = WORDS("host compiler", (char *)compiler);
    words_add_all(&question, flags.shared.items);
    words_add_all(&question, flags.others.items);
    const char *key = question_key(question, folder);
    if (!json_object_get(answers, key))
        remember(answers, key, host_answer(compiler, flags.shared, flags.others, folder));
    return words_split_quoted(json_text_at(answers, key));
}

static Words translate(json_t *answers, Words question, const char *file, const char *folder) {
    NvccAnswer answer = nvcc_answer(question, folder);
    if (answer.refusal) {
        note("warning: %s did not say how it compiles %s, so clang tools get only its macros and "
             "include folders: %s",
             question.items[0], file, answer.refusal);
        return WORDS((char *)OWN_LISTS);
    }
    Words folders = toolkit_folders(&answer.toolkit), command = {};
    HostFlags flags = sort_flags(answer.host_flags, folders);
    const char *top = toolkit_variable(&answer.toolkit, "TOP");
    if (top)
        words_add(&command, text_format("--cuda-path=%s", path_absolute(top, folder)));
    if (answer.architecture)
        words_add(&command, text_format("--cuda-gpu-arch=sm_%s", answer.architecture));
    if (words_have(flags.preprocessor, "__CUDACC_RDC__"))
        words_add(&command, "-fgpu-rdc");
    words_add_all(&command, flags.shared.items);
    for (size_t i = 0; i < flags.others.count; i++)
        if (text_starts(flags.others.items[i], "-X"))
            i++;
        else
            add_if_harmless(&command, flags.others.items[i]);
    words_add_all(&command, host_compiler_flags(answers, &answer.toolkit, flags, folder).items);
    words_add_all(&command, flags.preprocessor.items);
    words_add(&command, OWN_LISTS);
    for (size_t i = 0; i < folders.count; i++)
        words_add_all(&command, WORDS("-isystem", path_absolute(folders.items[i], nullptr)).items);
    return command;
}

// nvcc splits a list at commas, unless one is escaped or inside quotes.
static void add_list(Words *command, const NvccOption *option) {
    char *item = arena_alloc(strlen(option->value) + 1), *out = item;
    bool is_quoted = false;
    for (const char *at = option->value;; at++) {
        is_quoted ^= *at == '"';
        if (*at && (*at != ',' || is_quoted)) {
            at += at[0] == '\\' && at[1] == ',';
            *out++ = *at;
            continue;
        }
        if (out > item) {
            words_add(command, option->flag->short_name);
            words_add(command, item);
        }
        if (!*at)
            return;
        item = ++out;
    }
}

Words clang_lists(const NvccOptions *options) {
    Words lists = {};
    for (size_t i = 0; i < options->count; i++)
        if (option_has_role(&options->items[i], FLAG_LIST))
            add_list(&lists, &options->items[i]);
    return lists;
}

Translator translator_start(const Project *project) {
    Translator translator = {json_object(), project_file(project, "nvcc_dialect.h")};
    if (!file_write_if_changed(translator.dialect, bytes_view(NVCC_DIALECT)))
        fail_errno("write", translator.dialect);
    return translator;
}

Words clang_command(Translator translator, const char *nvcc, const NvccOptions *options,
                    const char *file, const char *folder) {
    json_t *answers = translator.answers;
    Words question = nvcc_question(nvcc, options, file, folder);
    const char *key = question_key(question, folder);
    if (!json_object_get(answers, key))
        remember(answers, key, translate(answers, question, file, folder));
    Words answer = words_split_quoted(json_text_at(answers, key));
    Words command = WORDS("clang++", "-x", "cuda", "-Qunused-arguments",
                          "-Wno-unknown-cuda-version", "-Wno-unknown-warning-option",
                          "-Wno-builtin-macro-redefined", "-include", (char *)translator.dialect);
    for (size_t i = 0; i < answer.count; i++)
        if (text_equal(answer.items[i], OWN_LISTS))
            words_add_all(&command, clang_lists(options).items);
        else
            words_add(&command, answer.items[i]);
    words_add_all(&command, WORDS("-c", (char *)file).items);
    return command;
}

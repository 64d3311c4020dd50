#include "compdb/clang.h"

#include "base/path.h"
#include "host/child.h"
#include "nvcc/toolkit.h"

#include <stdlib.h>

// The options that change how code parses, or what is warned of. Clang would reject many others.
static bool clang_wants(const char *word) {
    static const char *const PREFIXES[] = {
        "-D", "-U", "-I", "-isystem", "-std=", "-march=", "-mavx", "-msse", "-mfma", "-mf16c"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (text_starts(word, PREFIXES[i]))
            return true;
    // Warnings that a project has silenced for nvcc's host compiler may differ in clang.
    if (text_starts(word, "-W"))
        return !text_starts(word, "-Werror") && !strchr(word, ',');
    return TEXT_IS_ANY(word, "-pthread", "-fno-exceptions", "-fno-rtti", "-funsigned-char",
                       "-fsigned-char", "-fPIC", "-fpic", "-pedantic", "-w");
}

static void add_host_options(Words *command, Words options) {
    for (size_t i = 0; i < options.count; i++) {
        const char *word = options.items[i];
        if (TEXT_IS_ANY(word, "-D", "-U", "-I", "-isystem", "-include") && options.items[i + 1]) {
            words_add(command, word);
            words_add(command, options.items[++i]);
        } else if (clang_wants(word)) {
            words_add(command, word);
        }
    }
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
            words_add(command, option->flag->clang);
            words_add(command, item);
        }
        if (!*at)
            return;
        item = ++out;
    }
}

static void add_option(Words *command, const NvccOption *option) {
    if (!option->flag) {
        if (clang_wants(option->word))
            words_add(command, option->word);
    } else if (option_has_role(option, FLAG_PORTABLE)) {
        words_add(command, text_format("%s%s", option->flag->clang, option->value));
    } else if (option_has_role(option, FLAG_LIST)) {
        add_list(command, option);
    } else if (option_has_role(option, FLAG_HOST_OPTIONS)) {
        add_host_options(command, words_split(option->value, ", \""));
    } else if (option_has_role(option, FLAG_RELOCATABLE) && !text_equal(option->value, "false")) {
        words_add(command, "-fgpu-rdc");
    }
}

// Clang tools parse a file once, so one architecture is enough: the oldest, as it is the one that
// every clang knows. A family such as 120f is its first member.
static void add_architecture(Words *command, const NvccOptions *options) {
    Words architectures = nvcc_architectures(options);
    const char *chosen = "75";
    long oldest = 0;
    for (size_t i = 0; i < architectures.count; i++) {
        long number = strtol(architectures.items[i], NULL, 10);
        if (number && (!oldest || number < oldest)) {
            oldest = number;
            chosen = architectures.items[i];
        }
    }
    words_add(command, text_format("--cuda-gpu-arch=sm_%.*s", (int)strcspn(chosen, "f"), chosen));
}

Words clang_command(const NvccOptions *options, Words toolkit_flags, const char *file) {
    Words command =
        WORDS("clang++", "-x", "cuda", "-Wno-unknown-cuda-version", "-Wno-unknown-warning-option");
    add_architecture(&command, options);
    for (size_t i = 0; i < options->count; i++)
        add_option(&command, &options->items[i]);
    words_add_all(&command, toolkit_flags.items);
    words_add(&command, "-c");
    words_add(&command, file);
    return command;
}

// So that clang reads the same standard library as a chosen GCC.
static void add_gcc_installation(Words *flags, const char *compiler) {
    if (!compiler || strstr(path_name(compiler), "clang"))
        return;
    Outcome answer =
        child_run((Command){.words = WORDS((char *)compiler, "-print-libgcc-file-name")});
    if (!answer.status && *bytes_text(answer.out) == '/')
        words_add(flags, text_format("--gcc-install-dir=%s",
                                     path_absolute(path_parent(answer.out.data), NULL)));
}

Words clang_toolkit_flags(const char *nvcc, const NvccOptions *options,
                          const char *toolkit_folder) {
    Words flags = {0};
    Toolkit toolkit;
    if (!toolkit_describe(nvcc, options, toolkit_folder, &toolkit)) {
        note("warning: %s did not say where its headers are, so clang has to find them", nvcc);
        return flags;
    }
    const char *top = toolkit_variable(&toolkit, "TOP");
    if (top)
        words_add(&flags, text_format("--cuda-path=%s", path_absolute(top, NULL)));
    const char *lists[] = {toolkit_variable(&toolkit, "INCLUDES"),
                           toolkit_variable(&toolkit, "SYSTEM_INCLUDES")};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        Words words = words_split_quoted(lists[i] ? lists[i] : "");
        for (size_t j = 0; j < words.count; j++) {
            const char *folder =
                text_starts(words.items[j], "-I") ? words.items[j] + 2 : words.items[j];
            if (*folder == '/')
                words_add_all(&flags, WORDS("-isystem", path_absolute(folder, NULL)).items);
        }
    }
    if (nvcc_find(options, FLAG_HOST_COMPILER))
        add_gcc_installation(&flags, toolkit_tool(&toolkit, toolkit.host_compiler));
    return flags;
}

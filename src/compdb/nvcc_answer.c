#include "compdb/nvcc_answer.h"

#include "base/path.h"
#include "nvcc/dry_run.h"

#include <stdlib.h>

#define NO_FILE "/dev/null"

// Without -c, a compiler cache in front of nvcc takes the call for a link and passes it on.
static bool is_about_output(const NvccOption *option) {
    return TEXT_IS_ANY(option->flag ? option->flag->short_name : option->word, "-c", "-o", "-x",
                       "-MF", "-MT", "-MD", "-MMD", "-MP", "--generate-dependencies-with-compile",
                       "--generate-nonsystem-dependencies-with-compile");
}

Words nvcc_question(const char *nvcc, const NvccOptions *options, const char *file,
                    const char *folder) {
    Words question = WORDS((char *)nvcc);
    const char *source = path_absolute(file, folder);
    for (const NvccOption *option = options->items; option < options->items + options->count;
         option++) {
        bool is_source =
            *option->word != '-' && text_equal(path_absolute(option->word, folder), source);
        if (option_has_role(option, FLAG_RELOCATABLE) && !option->flag->takes_value)
            words_add(&question, "-rdc=true");
        else if (!is_source && !is_about_output(option) && !option_has_role(option, FLAG_LIST) &&
                 !option_has_role(option, FLAG_OPTIONS_FILE) &&
                 !option_has_role(option, FLAG_THREADS))
            option_add_to(&question, option);
    }
    return question;
}

// Clang tools parse a file once, so one architecture is enough: the oldest, as it is the one that
// every clang knows. A family such as 120f is its first member.
static const char *oldest_architecture(const DryRun *plan) {
    const char *oldest = nullptr;
    size_t next = 0;
    for (Words cicc; (cicc = dry_run_find(plan, &next, "-arch")).count;) {
        const char *value = words_value(cicc, "-arch");
        const char *name = value ? text_after(value, "compute_") : nullptr;
        if (name && (!oldest || strtol(name, nullptr, 10) <= strtol(oldest, nullptr, 10)))
            oldest = text_copy(name, strcspn(name, "f"));
    }
    return oldest;
}

// Clang defines the macros that name one architecture, in the pass where they hold.
static bool names_an_architecture(const char *word) {
    return text_starts(word, "-D__CUDA_ARCH_") && !text_starts(word, "-D__CUDA_ARCH_LIST__");
}

NvccAnswer nvcc_answer(Words question, const char *folder) {
    Outcome outcome = dry_run_ask(question, WORDS("-x", "cu", NO_FILE), folder);
    DryRun plan = dry_run_read(bytes_text(outcome.err));
    Words command = dry_run_find(&plan, &(size_t){}, "-E");
    if (outcome.status || !command.count) {
        Words lines = words_split(bytes_text(outcome.err), "\n");
        return (NvccAnswer){.refusal = lines.count ? lines.items[lines.count - 1] : "no message"};
    }
    NvccAnswer answer = {
        .toolkit = {.variables = plan.variables, .host_compiler = command.items[0]},
        .architecture = oldest_architecture(&plan)};
    for (size_t i = 1; i < command.count; i++) {
        const char *word = command.items[i];
        if (TEXT_IS_ANY(word, "-x", "-o"))
            i++;
        else if (!TEXT_IS_ANY(word, "-E", NO_FILE) && !names_an_architecture(word))
            words_add(&answer.host_flags, word);
    }
    return answer;
}

#include "nvcc/dry_run.h"

#include "base/path.h"

Outcome dry_run_ask(Words nvcc, Words input, const char *folder) {
    Words words = WORDS("env", "-u", "NVCC_PREPEND_FLAGS", "-u", "NVCC_APPEND_FLAGS");
    words_add_all(&words, nvcc.items);
    words_add(&words, "--dryrun");
    words_add_all(&words, input.items);
    return child_run((Command){
        .words = words, .folder = folder, .output = OUTPUT_MERGED, .may_start_daemon = true});
}

// Under --threads, nvcc sends each command's two streams to files.
static const char *without_redirection(const char *command) {
    const char *last = nullptr;
    for (const char *at = command; text_ends(command, "_stderr") && (at = strstr(at, " > ")); at++)
        last = at;
    return last ? text_copy(command, (size_t)(last - command)) : command;
}

DryRun dry_run_read(const char *text) {
    DryRun plan = {};
    Words lines = words_split(text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = text_after(lines.items[i], "#$ ");
        if (!line)
            continue;
        size_t name = strcspn(line, "= \"");
        words_add(name && line[name] == '=' ? &plan.variables : &plan.commands,
                  without_redirection(line));
    }
    return plan;
}

Words dry_run_find(const DryRun *plan, size_t *next, const char *word) {
    while (*next < plan->commands.count) {
        Words words = words_split_quoted(plan->commands.items[(*next)++]);
        if (words_have(words, word))
            return words;
    }
    return (Words){};
}

char *nvcc_run_name(const char *temporary_file) {
    const char *name = path_name(temporary_file);
    return text_copy(name, strcspn(name, "-"));
}

#include "nvcc/wrapper.h"

#include "base/file.h"
#include "base/path.h"
#include "nvcc/compilers.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

constexpr int LONGEST_SCRIPT = 1 << 14;
constexpr int MOST_SCRIPTS = 4;

static const char ARGUMENTS[] = "\"$@\"";

static const char *find(const char *program) {
    const char *path = path_find_program(program, getenv("PATH"));
    return path ? path : "";
}

static bool is_literal(const char *text) {
    return !strpbrk(text, "$`\\|&;<>(){}[]*?~#!\r");
}

// Moves the settings of nvcc's own variables from the front of `words`, and returns the rest. Any
// other variable could reach us, or the search for the program, and is left as it is.
static Words take_variables(char **words, Words *variables) {
    for (; *words && text_starts(*words, "NVCC_") &&
           (*words)[strspn(*words, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")] == '=';
         words++)
        words_add(variables, *words);
    return words_from(words);
}

static bool read_export(const char *line, Words *variables) {
    if (!text_starts(line, "export ") || !is_literal(line))
        return false;
    Words words = words_split_quoted(line);
    return words.count > 1 && !take_variables(words.items + 1, variables).count;
}

// The script's only command, or null.
static const char *only_command(const char *script, Words *variables) {
    Words lines = words_split(script, "\n");
    Words shell = words_split(text_starts(script, "#!") ? lines.items[0] + 2 : "", " /");
    if (!shell.count || !TEXT_IS_ANY(shell.items[shell.count - 1], "sh", "bash", "dash"))
        return nullptr;
    const char *command = nullptr;
    for (size_t i = 1; i < lines.count; i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], " \t");
        if (!*line || *line == '#' || TEXT_IS_ANY(line, "set -e", "set -eu"))
            continue;
        if (command)
            return nullptr;
        if (!read_export(line, variables))
            command = line;
    }
    return command;
}

// False, with the command as it was, unless the program is such a script or link.
static bool skip_one(Words *command, Words *variables) {
    if (is_helper(find(command->items[0]))) {
        const char *real =
            is_named_compiler(command->items[0]) ? find_real_compiler(command->items[0]) : nullptr;
        if (real) {
            *command = words_from(command->items);
            command->items[0] = (char *)real;
        }
        return real != nullptr;
    }
    Bytes script;
    const char *line = file_read_limited(find(command->items[0]), LONGEST_SCRIPT, &script)
                           ? only_command(script.data, variables)
                           : nullptr;
    const char *arguments = line ? strstr(line, text_format(" %s", ARGUMENTS)) : nullptr;
    if (!arguments)
        return false;
    const char *before = text_copy(line, (size_t)(arguments - line)),
               *after = arguments + 1 + strlen(ARGUMENTS);
    Words words =
        words_split_quoted(text_starts(before, "exec ") ? before + strlen("exec ") : before);
    if (words.count && TEXT_IS_ANY(words.items[0], "env", "/usr/bin/env"))
        words = take_variables(words.items + 1, variables);
    bool stands_alone =
        (!*after || *after == ' ') &&
        words_split_quoted(text_format("%s x", before)).count > words_split_quoted(before).count;
    if (!words.count || !stands_alone || !is_literal(before) || !is_literal(after) ||
        strchr(words.items[0], '=') || !*find(words.items[0]))
        return false;
    words.items[0] = (char *)find(words.items[0]);
    words_add_all(&words, command->items + 1);
    words_add_all(&words, words_split_quoted(after).items);
    *command = words;
    return true;
}

static Words skip_all(Words command, Words *variables) {
    Words inner = command;
    int scripts = 0;
    while (scripts < MOST_SCRIPTS && skip_one(&inner, variables))
        scripts++;
    if (scripts && is_known_compiler(inner.items[0]))
        return inner;
    variables->count = 0;
    return command;
}

Words wrapper_skip(Words command) {
    return skip_all(command, &(Words){});
}

Words wrapper_replace(Words command) {
    Words variables = {};
    command = skip_all(command, &variables);
    for (size_t i = 0; i < variables.count; i++)
        putenv(variables.items[i]);
    return command;
}

bool is_script(const char *program) {
    char start[2];
    int descriptor = open(find(program), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_text = read(descriptor, start, sizeof start) == sizeof start &&
                   memcmp(start, "\177E", sizeof start) != 0;
    close(descriptor);
    return is_text;
}

bool is_known_compiler(const char *program) {
    char real[PATH_MAX];
    if (!realpath(find(program), real) || is_script(real))
        return false;
    Words parts = words_split(path_name(real), "-.");
    if (words_have(parts, "nvcc") || words_have(parts, "clang") || words_have(parts, "clang++"))
        return true;
    // Compiler caches and vendors' wrappers are installed under GCC's names too.
    return file_contains(real, "startfile_prefix_spec");
}

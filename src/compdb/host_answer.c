#include "compdb/host_answer.h"

#include "base/json.h"
#include "base/path.h"
#include "host/child.h"

static Outcome ask(const char *compiler, Words flags, Words request, const char *folder) {
    Words words = WORDS("env", "LC_ALL=C", (char *)compiler);
    words_add_all(&words, flags.items);
    words_add_all(&words, request.items);
    return child_run((Command){.words = words, .folder = folder, .may_start_daemon = true});
}

static Outcome preprocess_nothing(const char *compiler, Words flags, const char *folder) {
    return ask(compiler, flags, WORDS("-E", "-dD", "-v", "-x", "c++", "/dev/null"), folder);
}

// Each macro's -D flag, by name. -dD lists them under the markers <built-in> and <command-line>,
// or <command line> in Clang. The second also has what a wrapper such as mpicxx adds.
static json_t *macros_under(Bytes output, const char *marker) {
    json_t *macros = json_object();
    Words lines = words_split(bytes_text(output), "\n");
    bool is_under = false;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *definition = text_after(line, "#define ");
        if (text_starts(line, "# "))
            is_under = strstr(line, marker) != nullptr;
        else if (is_under && text_starts(line, "#undef "))
            json_object_del(macros, text_after(line, "#undef "));
        // Which language features there are is for clang to say.
        if (!is_under || !definition || text_starts(definition, "__cpp_"))
            continue;
        int head = (int)strcspn(definition, " ");
        json_object_set_new(macros, text_copy(definition, strcspn(definition, " (")),
                            json_text(text_format("-D%.*s=%s", head, definition,
                                                  definition + head + !!definition[head])));
    }
    return macros;
}

static void add_macro_changes(Words *flags, json_t *before, json_t *after) {
    const char *name;
    json_t *definition;
    json_object_foreach(before, name, definition) {
        if (!json_object_get(after, name))
            words_add(flags, text_format("-U%s", name));
    }
    json_object_foreach(after, name, definition) {
        if (json_equal(definition, json_object_get(before, name)))
            continue;
        words_add(flags, text_format("-U%s", name)); // clang may have a value of its own
        words_add(flags, json_string_value(definition));
    }
}

// The folders go last, so that they add headers such as omp.h and hide none of clang's.
static void add_target_and_folders(Words *flags, Bytes messages) {
    Words lines = words_split(bytes_text(messages), "\n");
    const char *option = nullptr;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (text_starts(line, "Target: "))
            words_add(flags, text_format("--target=%s", text_after(line, "Target: ")));
        else if (text_starts(line, "#include "))
            option = strchr(line, '<') ? "-idirafter" : "-iquote";
        else if (*line != ' ')
            option = nullptr;
        else if (option)
            words_add_all(flags, WORDS((char *)option, (char *)line + 1).items);
    }
}

static const char *printed_path(const char *compiler, Words flags, char *request,
                                const char *folder) {
    Outcome outcome = ask(compiler, flags, WORDS(request), folder);
    const char *path = bytes_text(outcome.out);
    return !outcome.status && *path == '/' ? text_copy(path, strcspn(path, "\n")) : nullptr;
}

// So that clang reads the same standard libraries.
static void add_gcc_installation(Words *flags, const char *compiler, Words own,
                                 const char *folder) {
    const char *libgcc = printed_path(compiler, own, "-print-libgcc-file-name", folder),
               *root = printed_path(compiler, own, "-print-sysroot", folder);
    if (libgcc && text_equal(path_name(libgcc), "libgcc.a"))
        words_add(flags,
                  text_format("--gcc-install-dir=%s", path_absolute(path_parent(libgcc), nullptr)));
    if (root)
        words_add(flags, text_format("--sysroot=%s", root));
}

Words host_answer(const char *compiler, Words shared, Words flags, const char *folder) {
    Words all = {}, answer = {};
    words_add_all(&all, shared.items);
    words_add_all(&all, flags.items);
    Outcome without = preprocess_nothing(compiler, shared, folder),
            with = preprocess_nothing(compiler, all, folder);
    if (without.status || with.status) {
        note("warning: %s did not say what these flags do, so clang tools may lack macros: %s",
             compiler, words_quote(all));
        return answer;
    }
    add_target_and_folders(&answer, with.err);
    add_gcc_installation(&answer, compiler, all, folder);
    add_macro_changes(&answer, macros_under(without.out, "\"<built-in>\""),
                      macros_under(with.out, "\"<"));
    return answer;
}

#include "cxx/key_input.h"

#include "cxx/positions.h"

constexpr int LINE_ALIGNMENT = 4096;
// Beyond the lines of any real file.
enum { NO_LINE = 10000000, FIRST_KERNEL_LINE };

static bool in_project_file(const Lexer *lexer, const char *toolkit_folder) {
    return !lexer->in_system_header && lexer->file.size &&
           !(toolkit_folder && text_starts(lexer->file.text + 1, toolkit_folder));
}

Bytes pad_to_stable_lines(Bytes text, const char *toolkit_folder) {
    char newlines[LINE_ALIGNMENT];
    memset(newlines, '\n', sizeof newlines);
    Bytes padded = {};
    padded.data = arena_grow(nullptr, &padded.capacity, text.size + text.size / 4 + 1, 1);
    Lexer lexer = lexer_start(text), before = lexer;
    const char *copied = lexer.at;
    long added = 0;
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_MARKER)
            continue;
        if (!tokens_equal(before.file, lexer.file) &&
            (in_project_file(&before, toolkit_folder) || in_project_file(&lexer, toolkit_folder))) {
            long missing =
                (LINE_ALIGNMENT - (lexer.physical_line + added) % LINE_ALIGNMENT) % LINE_ALIGNMENT;
            bytes_append(&padded, copied, (size_t)(lexer.line_start - copied));
            bytes_append(&padded, newlines, (size_t)missing);
            copied = lexer.line_start;
            added += missing;
        }
        before = lexer;
    }
    bytes_append(&padded, copied, (size_t)(lexer.end - copied));
    return padded;
}

// Adds the marker that goes before one line of a project's file.
static void number_line(Unnumbered *result, long line, bool is_kernel_frame) {
    bytes_format(&result->text, "# %zu\n",
                 is_kernel_frame ? FIRST_KERNEL_LINE + result->count : NO_LINE);
    if (!is_kernel_frame)
        return;
    result->kernel_lines =
        arena_grow(result->kernel_lines, &result->capacity, result->count + 1, sizeof line);
    result->kernel_lines[result->count++] = line;
}

// Moves past the line that starts with `token`, which becomes the first one of the next line.
// Returns where the line ends.
static const char *read_line(Lexer *lexer, Token *token, KernelFrame *frame, bool *has_frame) {
    for (;;) {
        const char *end = token->text + token->size;
        *has_frame |= kernel_frame_holds(frame, *token);
        *token = lexer_next(lexer);
        if (token->kind == TOKEN_END || lexer->line_start > end)
            return end;
    }
}

Unnumbered unnumber_lines(Bytes text, const char *toolkit_folder) {
    Unnumbered result = {};
    result.text.data = arena_grow(nullptr, &result.text.capacity, text.size + text.size / 4 + 1, 1);
    Lexer lexer = lexer_start(text), previous = lexer;
    KernelFrame frame = {};
    bool is_project = true;
    const char *copied = lexer.at;
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END;) {
        const Lexer start = lexer;
        const Token first = token;
        bool is_marker = first.kind == TOKEN_MARKER, has_frame = false;
        bool stays_in_file = tokens_equal(previous.file, start.file);
        // A macro from a system header makes part of a project's file count as one.
        if (!stays_in_file)
            is_project = in_project_file(&start, toolkit_folder);
        const char *end = read_line(&lexer, &token, &frame, &has_frame);
        bool only_skips_lines = is_marker && stays_in_file && end[-1] == '"' &&
                                previous.in_system_header == start.in_system_header;
        if (is_project && !is_marker)
            number_line(&result, start.line, has_frame);
        const char *from = is_project || is_marker ? start.line_start : copied;
        if (!(is_project && only_skips_lines)) {
            bytes_append(&result.text, from, (size_t)(end - from));
            bytes_append(&result.text, "\n", 1);
        }
        copied = end + strcspn(end, "\n") + 1;
        previous = start;
    }
    return result;
}

bool renumber_stub(const Unnumbered *source, Bytes *stub) {
    Bytes result = {};
    Lexer lexer = lexer_start(*stub);
    const char *copied = lexer.at;
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        long line = lexer.line + 1;
        if (token.kind != TOKEN_MARKER || line < NO_LINE)
            continue;
        if (line == NO_LINE || (size_t)(line - FIRST_KERNEL_LINE) >= source->count)
            return false;
        const char *number = token.text + strcspn(token.text, "0123456789");
        bytes_append(&result, copied, (size_t)(number - copied));
        bytes_format(&result, "%ld", source->kernel_lines[line - FIRST_KERNEL_LINE]);
        copied = number + strspn(number, "0123456789");
    }
    bytes_append(&result, copied, (size_t)(lexer.end - copied));
    *stub = result;
    return true;
}

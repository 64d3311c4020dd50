#include "cxx/positions.h"

#include "base/path.h"

bool observes_lines(Bytes text) {
    const char *end = bytes_text(text) + text.size;
    for (const char *at = bytes_text(text); (at = memmem(at, (size_t)(end - at), "__builtin_", 10));
         at++)
        if (text_starts(at + 10, "LINE") || text_starts(at + 10, "COLUMN") ||
            text_starts(at + 10, "FILE") || text_starts(at + 10, "source_location"))
            return true;
    return false;
}

bool kernel_frame_holds(KernelFrame *frame, Token token) {
    char mark = *token.text;
    if (frame->depth) {
        frame->depth += (mark == '{') - (mark == '}');
        return !frame->depth;
    }
    bool holds = frame->is_in_head || token_is(token, "global");
    frame->is_in_head = holds && mark != '{' && mark != ';';
    frame->depth = holds && mark == '{';
    return holds;
}

static bool is_among(Token quoted_name, Words files) {
    const char *name = path_name(text_copy(quoted_name.text + 1, quoted_name.size - 2));
    for (size_t i = 0; i < files.count; i++)
        if (text_equal(name, path_name(files.items[i])))
            return true;
    return strchr(name, '\\') != nullptr; // escapes could be spelled otherwise there
}

Hash positions_in_files(Bytes text, Words files, const char *folder) {
    Hash key = {};
    Bytes tokens = {};
    Lexer lexer = lexer_start(text);
    Token file = lexer.file;
    bool counts = true, is_named = true;
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_MARKER && lexer.file.size >= 2 && !tokens_equal(file, lexer.file)) {
            counts = is_among(file = lexer.file, files);
            is_named = false;
        }
        if (token.kind == TOKEN_MARKER || !counts)
            continue;
        if (!is_named)
            bytes_format(&tokens, "%s%.*s", file.text[1] == '/' ? "" : folder, (int)file.size,
                         file.text);
        is_named = true;
        int position[] = {(int)lexer.line, (int)(token.text - lexer.line_start)};
        bytes_append(&tokens, position, sizeof position);
        bytes_append(&tokens, token.text, token.size);
    }
    hash_bytes(&key, "positions", tokens);
    return key;
}

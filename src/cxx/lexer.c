#include "cxx/lexer.h"

#include <jansson.h>
#include <stdlib.h>

constexpr int LONGEST_RAW_DELIMITER = 16;

Lexer lexer_start(Bytes text) {
    const char *start = bytes_text(text);
    return (Lexer){.at = start,
                   .end = start + text.size,
                   .line_start = start,
                   .line_is_blank = true,
                   .line = 1,
                   .file.text = ""};
}

bool token_starts(Token token, const char *prefix) {
    return token.size >= strlen(prefix) && text_starts(token.text, prefix);
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static const char *past(const char *at, const char *end, const char *closer, size_t size) {
    const char *found = memmem(at, (size_t)(end - at), closer, size);
    return found ? found + size : end;
}

static const char *end_of_line(const char *at, const char *end) {
    for (;; at++) {
        at = memchr(at, '\n', (size_t)(end - at));
        if (!at || at[-1] != '\\')
            return at ? at : end;
    }
}

// One without its closing quote ends with the line.
static const char *end_of_quoted(const char *at, const char *end) {
    char quote = *at++;
    for (; at < end && *at != quote && *at != '\n'; at++)
        at += *at == '\\' && at + 1 < end;
    return at + (at < end && *at == quote);
}

static const char *end_of_raw_string(const char *quote, const char *end) {
    char closer[LONGEST_RAW_DELIMITER + 3];
    size_t size = strcspn(quote + 1, "( \n");
    if (size > LONGEST_RAW_DELIMITER || quote[size + 1] != '(')
        return end_of_quoted(quote, end);
    snprintf(closer, sizeof closer, ")%.*s\"", (int)size, quote + 1);
    return past(quote + size + 2, end, closer, size + 2);
}

static const char *end_of_number(const char *at) {
    while (is_name_part(*at) || *at == '.' || (*at == '\'' && is_name_part(at[1])))
        at++;
    return at;
}

static bool opens_raw_string(Token name) {
    return name.text[name.size] == '"' &&
           (token_is(name, "R") || token_is(name, "LR") || token_is(name, "uR") ||
            token_is(name, "UR") || token_is(name, "u8R"));
}

// Reads `# 12 "file" 3` or `#line 12`.
static bool read_marker(Lexer *lexer, const char *at, const char *end) {
    at += 1 + strspn(at + 1, " \t");
    if (text_starts(at, "line "))
        at += strlen("line ");
    if (!is_digit(*at))
        return false;
    char *rest;
    lexer->line = (long)(unsigned)strtoul(at, &rest, 10) - 1; // the marker's own newline follows
    rest += strspn(rest, " \t");
    if (*rest == '"') {
        const char *flags = end_of_quoted(rest, end);
        lexer->file = (Token){TOKEN_LITERAL, rest, (size_t)(flags - rest)};
        lexer->in_system_header = memchr(flags, '3', (size_t)(end - flags)) != nullptr;
    }
    return true;
}

static void skip_blanks(Lexer *lexer) {
    for (; lexer->at < lexer->end; lexer->at++) {
        char c = *lexer->at;
        if (c == '\n') {
            lexer->line++;
            lexer->physical_line++;
            lexer->line_start = lexer->at + 1;
            lexer->line_is_blank = true;
        } else if (c != ' ' && c != '\t' && c != '\r') {
            return;
        }
    }
}

static const char *end_of_literal(const char *at, const char *end) {
    if (*at == '"' || *at == '\'')
        return end_of_quoted(at, end);
    if (is_digit(*at))
        return end_of_number(at);
    if (at[0] == '/' && at[1] == '*')
        return past(at + 2, end, "*/", 2);
    return at[0] == '/' && at[1] == '/' ? end_of_line(at, end) : nullptr;
}

Token lexer_next(Lexer *lexer) {
    skip_blanks(lexer);
    const char *start = lexer->at, *end = lexer->end, *at = start;
    TokenKind kind = TOKEN_LITERAL;
    if (start >= end)
        return (Token){TOKEN_END, start, 0};
    if (is_name_part(*at) && !is_digit(*at)) {
        while (is_name_part(*at))
            at++;
        if (opens_raw_string((Token){kind, start, (size_t)(at - start)}))
            at = end_of_raw_string(at, end);
        else
            kind = TOKEN_NAME;
    } else if (*at == '#' && lexer->line_is_blank) {
        at = end_of_line(at, end);
        kind = read_marker(lexer, start, at) ? TOKEN_MARKER : TOKEN_DIRECTIVE;
    } else if (!(at = end_of_literal(start, end))) {
        at = start + 1;
        kind = TOKEN_PUNCTUATION;
    }
    for (const char *c = start; (kind == TOKEN_LITERAL || kind == TOKEN_DIRECTIVE) && c < at; c++) {
        lexer->line += *c == '\n';
        lexer->physical_line += *c == '\n';
    }
    lexer->at = at;
    lexer->line_is_blank = false;
    return (Token){kind, start, (size_t)(at - start)};
}

Words marked_files(Bytes text, bool with_system_headers) {
    Words files = {};
    json_t *seen = json_object();
    Lexer lexer = lexer_start(text);
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        Words name = token.kind == TOKEN_MARKER && (with_system_headers || !lexer.in_system_header)
                         ? words_split_quoted(text_copy(lexer.file.text, lexer.file.size))
                         : (Words){};
        if (name.count && !json_object_get(seen, name.items[0])) {
            json_object_set_new_nocheck(seen, name.items[0], json_true());
            words_add(&files, name.items[0]);
        }
    }
    return files;
}

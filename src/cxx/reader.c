#include "cxx/reader.h"

#include <stdint.h>
#include <stdlib.h>

Token peek(const Reader *reader) {
    return reader->at < reader->end ? *reader->at : (Token){TOKEN_END, "", 0};
}

bool take_one_of(Reader *reader, const char *const *choices) {
    Token token = peek(reader);
    while (*choices && (**choices != *token.text || !token_is(token, *choices)))
        choices++;
    reader->at += *choices != NULL;
    return *choices != NULL;
}

bool take_sequence(Reader *reader, const char *const *texts) {
    const Token *start = reader->at;
    for (; *texts && token_is(peek(reader), *texts); texts++)
        reader->at++;
    if (*texts)
        reader->at = start;
    return !*texts;
}

const Token *take_name(Reader *reader) {
    return peek(reader).kind == TOKEN_NAME ? reader->at++ : NULL;
}

// Any other suffix would call a literal operator.
static bool take_integer_literal(Reader *reader) {
    Token token = peek(reader);
    char *suffix;
    // cudafe++ lets a bit pattern change its sign in silence.
    bool is_bit_pattern = strtoull(token.text, &suffix, 0) > INT32_MAX && *token.text == '0';
    bool is_integer = token.kind == TOKEN_LITERAL && !is_bit_pattern && suffix > token.text &&
                      suffix + strspn(suffix, "uUlL") == token.text + token.size;
    reader->at += is_integer;
    return is_integer;
}

// One kind of operator only, as mixing them draws warnings. Syntax is the compiler's to check.
static bool take_integer(Reader *reader) {
    if (TAKE(reader, "-")) // a suffix, or another base, could make it unsigned
        return strspn(peek(reader).text, "0123456789") == peek(reader).size &&
               *peek(reader).text != '0' && take_integer_literal(reader);
    bool multiplies = false, shifts = false;
    while (take_integer_literal(reader)) {
        while (TAKE(reader, ")"))
            continue;
        if (TAKE(reader, "*"))
            multiplies = true;
        else if (TAKE_SEQUENCE(reader, "<", "<"))
            shifts = true;
        else
            return !(multiplies && shifts);
        while (TAKE(reader, "("))
            continue;
    }
    return false;
}

// The lexer splits a number such as 1e-3f.
static bool take_floating(Reader *reader, ValueKind kind) {
    TAKE(reader, "-");
    Token first = peek(reader);
    char *end;
    double value = strtod(first.text, &end);
    bool is_rounded_integer =
        value > 0x1p24 && !memchr(first.text, '.', (size_t)(end - first.text));
    if (first.kind == TOKEN_NAME || end == first.text || is_rounded_integer)
        return false;
    bool is_float = *end == 'f' || *end == 'F';
    end += is_float;
    while (reader->at < reader->end && reader->at->text < end)
        reader->at++;
    return reader->at[-1].text + reader->at[-1].size == end &&
           (kind == VALUE_DOUBLE ? !is_float : is_float || (double)(float)value == value);
}

bool take_value(Reader *reader, ValueKind kind) {
    while (TAKE(reader, "("))
        continue;
    bool is_value = kind == VALUE_INTEGER   ? take_integer(reader)
                    : kind == VALUE_BOOL    ? TAKE(reader, "true", "false")
                    : kind == VALUE_POINTER ? TAKE(reader, "nullptr")
                                            : take_floating(reader, kind);
    while (TAKE(reader, ")"))
        continue;
    return is_value;
}

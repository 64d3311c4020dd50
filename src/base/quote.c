#include "base/quote.h"

#include "base/text.h"

char *quote_for_cmake(const char *text) {
    const char *fence = "=", *closed = text_format("%s]", text);
    while (strstr(closed, text_format("]%s]", fence)))
        fence = text_format("%s=", fence);
    // CMake drops a newline that directly follows the opening bracket.
    return text_format("[%s[%s%s]%s]", fence, *text == '\n' ? "\n" : "", text, fence);
}

char *quote_for_c(const char *text) {
    Bytes literal = bytes_view("\"");
    // '?' could start a trigraph.
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        bytes_format(&literal, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c",
                     *at);
    bytes_append(&literal, "\"", 1);
    return literal.data;
}

char *quote_for_markup(const char *text) {
    Bytes markup = bytes_view("");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        bytes_format(&markup, strchr("<>&'\"", *at) ? "&#%d;" : "%c", *at < ' ' ? ' ' : *at);
    return markup.data;
}

char *quote_for_glob(const char *path) {
    Bytes pattern = bytes_view("");
    for (; *path; path++)
        bytes_format(&pattern, "%s%c", strchr("\\*?[{", *path) ? "\\" : "", *path);
    return pattern.data;
}

#include "base/cmake.h"

#include "base/text.h"

char *cmake_quote(const char *text) {
    const char *fence = "=", *closed = text_format("%s]", text);
    while (strstr(closed, text_format("]%s]", fence)))
        fence = text_format("%s=", fence);
    // CMake drops a newline that directly follows the opening bracket.
    return text_format("[%s[%s%s]%s]", fence, *text == '\n' ? "\n" : "", text, fence);
}

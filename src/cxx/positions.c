#include "cxx/positions.h"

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

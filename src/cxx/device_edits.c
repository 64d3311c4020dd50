#include "cxx/device_edits.h"

// The name before the parameters, or an empty token if the piece defines no such function.
static Token device_function_in(const Piece *piece) {
    Token name = {.text = ""};
    bool is_device = false;
    for (Walk walk = walk_start(piece); walk_on(&walk);) {
        is_device |= token_is(walk.token, "global") || token_is(walk.token, "device");
        if (walk.token.kind == TOKEN_NAME && !walk.parentheses && token_is(walk.next, "(") &&
            *walk.token.text != '_')
            name = walk.token;
        if (token_is(walk.token, "{") && is_device)
            return name;
        if (token_is(walk.token, "{"))
            break;
    }
    return (Token){.text = ""};
}

static bool have_same_tokens(const Piece *left, const Piece *right) {
    Walk first = walk_start(left), second = walk_start(right);
    while (walk_on(&first))
        if (!walk_on(&second) || !tokens_equal(first.token, second.token))
            return false;
    return !walk_on(&second);
}

static bool is_kept(const Piece *piece, const Outline *after) {
    for (size_t i = after->count; i-- > 0;)
        if (hash_equal(piece->hash, after->pieces[i].hash))
            return true;
    // A kernel's hash holds its lines, and it may only have moved.
    for (size_t i = after->count; i-- > 0;)
        if (have_same_tokens(piece, &after->pieces[i]))
            return true;
    return false;
}

bool edit_reaches_device_code(const Outline *before, const Outline *after, Bytes old_ptx) {
    size_t first, last;
    outlines_common_ends(before, after, &first, &last);
    for (size_t i = first; i < before->count - last; i++) {
        const Piece *piece = &before->pieces[i];
        Token name = device_function_in(piece);
        if (name.size && !is_kept(piece, after) &&
            (piece->in_main_file ||
             bytes_contain(old_ptx, text_format("%zu%.*s", name.size, (int)name.size, name.text))))
            return true;
    }
    return false;
}

// Prints each line of LINES that leaves the text key alone when it goes between BEFORE and AFTER.
#include "base/file.h"
#include "cxx/text_key.h"

static Hash key_with(char **arguments, const char *line) {
    ArenaMark mark = arena_mark();
    Bytes text = bytes_view(text_format("%s%s\n%s", arguments[1], line, arguments[3]));
    Hash key = text_key(text, (TextKeyOptions){.witness = text});
    arena_release(mark);
    return key;
}

int main(int count, char **arguments) {
    if (count != 4)
        fail(EXIT_USAGE, "usage: inert-lines BEFORE FILE_OF_LINES AFTER");
    Hash original = key_with(arguments, "");
    Words lines = words_split(file_text(arguments[2]), "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (hash_equal(original, key_with(arguments, lines.items[i])))
            puts(lines.items[i]);
    return 0;
}

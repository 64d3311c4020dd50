// Files that travel inside the helper, so that it works wherever it is copied.
#pragma once

// Defines `name` as the text of a file, given by its path from the project's top folder.
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char(name)[] __attribute__((visibility("hidden")))

// Files that travel inside the helper, so that it works wherever it is copied.
#pragma once

// Defines `name` as the contents of a file, and a NUL. The path is from the project's top folder,
// or from the build folder.
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" #name                        \
            "_END: .byte 0\n.popsection");                                                         \
    extern const char(name)[] __attribute__((visibility("hidden"))),                               \
        name##_END[] __attribute__((visibility("hidden")))

// The same as Bytes, for a file that may hold NULs.
#define EMBEDDED_BYTES(name)                                                                       \
    ((Bytes){(char *)(name), (size_t)((uintptr_t)name##_END - (uintptr_t)(name)), 0})

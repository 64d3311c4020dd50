// The sections of an object or a cubin.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name;
    size_t size;
    Bytes contents; // a view; empty for a section that takes no room in the file
} ElfSection;

typedef struct {
    ElfSection *items;
    size_t count;
} ElfSections;

// There are none unless it is a 64-bit ELF file.
ElfSections elf_sections(Bytes file);

// The file as the assembler would have written it with other contents in that section. False unless
// its rule for placing sections, applied to the old contents, gives the file as it is.
bool elf_replace_section(Bytes file, const char *name, Bytes contents, Bytes *result);

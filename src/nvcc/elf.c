#include "nvcc/elf.h"

#include <elf.h>

static bool is_inside(Bytes file, uint64_t offset, uint64_t size) {
    return offset <= file.size && size <= file.size - offset;
}

static bool read_at(Bytes file, uint64_t offset, void *into, size_t size) {
    if (is_inside(file, offset, size))
        memcpy(into, file.data + offset, size);
    return is_inside(file, offset, size);
}

ElfSections elf_sections(Bytes file) {
    ElfSections sections = {0};
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64 ||
        !read_at(file, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names))
        return sections;
    sections.items = arena_alloc(header.e_shnum * sizeof(ElfSection));
    for (size_t i = 0; i < header.e_shnum &&
                       read_at(file, header.e_shoff + i * sizeof section, &section, sizeof section);
         i++) {
        uint64_t name = names.sh_offset + section.sh_name;
        bool has_contents =
            section.sh_type != SHT_NOBITS && is_inside(file, section.sh_offset, section.sh_size);
        sections.items[sections.count++] = (ElfSection){
            name < file.size ? file.data + name : "", section.sh_size,
            has_contents ? (Bytes){file.data + section.sh_offset, section.sh_size, 0} : (Bytes){0}};
    }
    return sections;
}

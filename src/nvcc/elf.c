#include "nvcc/elf.h"

#include <elf.h>
#include <stdlib.h>

constexpr int MOST_ALIGNMENT = 1 << 16;

static bool is_inside(Bytes file, uint64_t offset, uint64_t size) {
    return offset <= file.size && size <= file.size - offset;
}

static bool read_at(Bytes file, uint64_t offset, void *into, size_t size) {
    if (is_inside(file, offset, size))
        memcpy(into, file.data + offset, size);
    return is_inside(file, offset, size);
}

ElfSections elf_sections(Bytes file) {
    ElfSections sections = {};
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
            has_contents ? (Bytes){file.data + section.sh_offset, section.sh_size, 0} : (Bytes){}};
    }
    return sections;
}

static int by_place(const void *left, const void *right) {
    const Elf64_Shdr *a = *(Elf64_Shdr *const *)left, *b = *(Elf64_Shdr *const *)right;
    return a->sh_offset != b->sh_offset
               ? (a->sh_offset > b->sh_offset) - (a->sh_offset < b->sh_offset)
               : (a > b) - (a < b);
}

static void pad_to(Bytes *file, uint64_t alignment) {
    while (alignment > 1 && file->size % alignment)
        bytes_append(file, "", 1);
}

// Each section follows the one before, at its own alignment, and their table comes last.
static Bytes lay_out(Bytes file, ElfSections sections, size_t replaced, Bytes contents) {
    Elf64_Ehdr header;
    memcpy(&header, file.data, sizeof header);
    Elf64_Shdr *table = arena_alloc(sections.count * sizeof *table),
               **order = arena_alloc(sections.count * sizeof(void *));
    memcpy(table, file.data + header.e_shoff, sections.count * sizeof *table);
    for (size_t i = 0; i < sections.count; i++)
        order[i] = &table[i];
    qsort(order, sections.count, sizeof(void *), by_place);
    Bytes result = {};
    bytes_append(&result, &header, sizeof header);
    table[replaced].sh_size = contents.size;
    for (size_t i = 1; i < sections.count; i++) {
        size_t index = (size_t)(order[i] - table);
        Bytes own = index == replaced ? contents : sections.items[index].contents;
        pad_to(&result, order[i]->sh_addralign <= MOST_ALIGNMENT ? order[i]->sh_addralign : 1);
        order[i]->sh_offset = result.size;
        bytes_append(&result, own.data, own.size);
    }
    pad_to(&result, sizeof(uint64_t));
    header.e_shoff = result.size;
    memcpy(result.data, &header, sizeof header);
    bytes_append(&result, table, sections.count * sizeof *table);
    return result;
}

bool elf_replace_section(Bytes file, const char *name, Bytes contents, Bytes *result) {
    ElfSections sections = elf_sections(file);
    for (size_t i = 1; i < sections.count; i++) {
        if (!text_equal(sections.items[i].name, name))
            continue;
        Bytes old_contents = sections.items[i].contents;
        bool is_same = bytes_equal(old_contents, contents);
        *result = is_same ? file : lay_out(file, sections, i, contents);
        return is_same || bytes_equal(lay_out(file, sections, i, old_contents), file);
    }
    return false;
}

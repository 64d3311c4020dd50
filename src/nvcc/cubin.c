#include "nvcc/cubin.h"

#include <elf.h>
#include <stdlib.h>

enum { KERNELS_KEPT = 3, LONGEST_SYMBOL = 8192 };

static bool read_at(Bytes file, uint64_t offset, void *into, size_t size) {
    if (offset > file.size || size > file.size - offset)
        return false;
    memcpy(into, file.data + offset, size);
    return true;
}

// Each function has a section of its own, named .text.<symbol>.
Bytes kernels_in_cubin(Bytes cubin) {
    Bytes lines = {0};
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    if (!read_at(cubin, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        !read_at(cubin, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names))
        return lines;
    for (size_t i = 0; i < header.e_shnum && read_at(cubin, header.e_shoff + i * sizeof section,
                                                     &section, sizeof section);
         i++) {
        uint64_t offset = names.sh_offset + section.sh_name;
        const char *symbol = offset < cubin.size ? text_after(cubin.data + offset, ".text.") : NULL;
        if (symbol)
            bytes_format(&lines, "%ju %.*s\n", (uintmax_t)section.sh_size, LONGEST_SYMBOL, symbol);
    }
    return lines;
}

json_t *kernels_largest(const char *lines) {
    Words fields = words_split(lines, " \n"), seen = {0};
    json_t *all = json_array(), *largest = json_array();
    for (size_t i = 0; i + 1 < fields.count; i += 2)
        json_array_append_new(all, json_pack("{sI so}", "bytes",
                                             (json_int_t)strtoll(fields.items[i], NULL, 10), "name",
                                             json_text(fields.items[i + 1])));
    all = json_sorted_by(all, "bytes");
    for (size_t i = 0; i < json_array_size(all) && seen.count < KERNELS_KEPT; i++) {
        const char *name = json_text_at(json_array_get(all, i), "name");
        if (words_have(seen, name))
            continue; // the same kernel, for another architecture
        words_add(&seen, name);
        json_array_append(largest, json_array_get(all, i));
    }
    return largest;
}

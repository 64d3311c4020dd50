#include "nvcc/cubin.h"

#include "nvcc/elf.h"

#include <stdlib.h>

constexpr int KERNELS_KEPT = 3;
constexpr int LONGEST_SYMBOL = 8192;

// Each function has a section of its own, named .text.<symbol>.
Bytes kernels_in_cubin(Bytes cubin) {
    Bytes lines = {};
    ElfSections sections = elf_sections(cubin);
    for (const ElfSection *section = sections.items; section < sections.items + sections.count;
         section++)
        if (text_starts(section->name, ".text."))
            bytes_format(&lines, "%zu %.*s\n", section->size, LONGEST_SYMBOL,
                         section->name + strlen(".text."));
    return lines;
}

json_t *kernels_largest(const char *lines) {
    Words fields = words_split(lines, " \n"), seen = {};
    json_t *all = json_array(), *largest = json_array();
    for (size_t i = 0; i + 1 < fields.count; i += 2)
        json_array_append_new(all, json_pack("{sI so}", "bytes",
                                             (json_int_t)strtoll(fields.items[i], nullptr, 10),
                                             "name", json_text(fields.items[i + 1])));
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

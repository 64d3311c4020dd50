#include "report/kernels.h"

#include "base/units.h"
#include "host/child.h"

#include <elf.h>
#include <stdlib.h>

enum { KERNELS_KEPT = 3, FILES_SHOWN = 5, LONGEST_SYMBOL = 8192 };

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

// "ns::Tile" gives "Tile", and "(ns::Mode)2" gives "(Mode)2".
static char *unqualified(const char *name) {
    Bytes plain =
        bytes_replace(bytes_view(name + strspn(name, " ")), "(anonymous namespace)::", "");
    for (char *colons; (colons = strstr(plain.data, "::"));) {
        char *start = colons;
        while (start > plain.data && !strchr(" (*&", start[-1]))
            start--;
        memmove(start, colons + 2, strlen(colons + 2) + 1);
    }
    return plain.data;
}

char *kernel_name_in_style(const char *name, NameStyle style) {
    if (style == NAMES_FULL)
        return text_format("%s", name);
    if (style == NAMES_SHORT) {
        Bytes outside = bytes_view("");
        int depth = 0;
        for (const char *at = name; *at; depth -= *at++ == '>')
            if (!(depth += *at == '<'))
                bytes_append(&outside, at, 1);
        return unqualified(outside.data);
    }
    Words pieces = words_split(name, "<>,"), names = {0};
    for (size_t i = 0; i < pieces.count; i++) {
        const char *piece = unqualified(pieces.items[i]);
        if (*piece)
            words_add(&names, piece);
    }
    return words_join(names, " | ");
}

void kernels_present(json_t *files, NameStyle style) {
    json_t *kernels = json_array(), *file, *kernel;
    size_t index, files_shown = 0;
    json_array_foreach(files, index, file) {
        if (json_array_size(json_object_get(file, "kernels")) && files_shown++ < FILES_SHOWN)
            json_array_extend(kernels, json_object_get(file, "kernels"));
        else
            json_object_del(file, "kernels");
    }
    if (!json_array_size(kernels))
        return;
    Words command = WORDS("c++filt", "--no-params", "--no-recurse-limit", "--");
    json_array_foreach(kernels, index, kernel) {
        words_add(&command, json_text_at(kernel, "name"));
    }
    Words names = words_split(bytes_text(child_run((Command){.words = command}).out), "\n");
    for (size_t i = 0; i < names.count && names.count == json_array_size(kernels); i++)
        json_object_set_new(json_array_get(kernels, i), "name",
                            json_text(kernel_name_in_style(names.items[i], style)));
}

#include "report/kernels.h"

#include "host/child.h"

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
    Words pieces = words_split(name, "<>,"), names = {};
    for (size_t i = 0; i < pieces.count; i++) {
        const char *piece = unqualified(pieces.items[i]);
        if (*piece)
            words_add(&names, piece);
    }
    return words_join(names, " | ");
}

void kernels_demangle(json_t *kernels, NameStyle style) {
    json_t *kernel;
    size_t index;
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

#include "cache/verify.h"

#include "base/file.h"
#include "base/hash.h"
#include "nvcc/elf.h"

static void blank_after(Bytes bytes, const char *prefix, size_t size) {
    const char *end = bytes.data + bytes.size;
    for (char *at = bytes.data;
         bytes.size && (at = memmem(at, (size_t)(end - at), prefix, strlen(prefix)));) {
        at += strlen(prefix);
        memset(at, '0', (size_t)(end - at) < size ? (size_t)(end - at) : size);
    }
}

static void add_part(json_t *snapshot, const char *name, Bytes contents) {
    Bytes copy = {};
    bytes_append(&copy, contents.data, contents.size);
    blank_after(copy, "tmpxft_", strlen("00000000"));
    blank_after(copy, TEMPORARY_PREFIX, strlen("XXXXXX"));
    Hash digest = {};
    hash_text(&digest, "others of that name", json_text_at(snapshot, name));
    hash_bytes(&digest, "contents", copy);
    json_object_set_new_nocheck(snapshot, name, json_string(hash_hex(digest)));
}

// Debug strings are sorted by their hashes, so a temporary name moves them all.
static bool is_shuffled(const char *section) {
    return TEXT_IS_ANY(section, ".debug_str", ".debug_line_str") ||
           text_starts(section, ".rela.debug");
}

// GCC ends the names of its LTO sections with a random number.
static const char *steady_name(const char *section) {
    const char *end =
        text_starts(section, ".gnu.lto_") ? strrchr(section, '.') : section + strlen(section);
    return text_format("the section %.*s", (int)(end - section), section);
}

json_t *verify_snapshot(const Outcome *outcome, const char *object, const char *depfile) {
    json_t *snapshot = json_object();
    Bytes contents, messages = {};
    bytes_append(&messages, outcome->out.data, outcome->out.size);
    bytes_append(&messages, outcome->err.data, outcome->err.size);
    add_part(snapshot, "the exit status", bytes_view(text_format("%d", outcome->status)));
    add_part(snapshot, "the messages", messages);
    add_part(snapshot, "the depfile", bytes_view(depfile ? file_text(depfile) : ""));
    file_read(object, &contents);
    ElfSections sections = elf_sections(contents);
    bool has_temporary_names = bytes_contain(contents, "tmpxft_");
    for (const ElfSection *section = sections.items; section < sections.items + sections.count;
         section++)
        if (!has_temporary_names || !is_shuffled(section->name))
            add_part(snapshot, steady_name(section->name), section->contents);
    if (!sections.count)
        add_part(snapshot, "the output", contents);
    return snapshot;
}

static bool agree(json_t *left, json_t *right, const char *part) {
    return text_equal(json_text_at(left, part), json_text_at(right, part));
}

const char *verify_difference(json_t *reused, json_t *fresh, json_t *fresh_again) {
    // Under -G the device code holds a temporary name, and so its size varies too.
    bool sizes_vary = fresh_again && !(agree(fresh, fresh_again, "the section .nv_fatbin") &&
                                       agree(fresh, fresh_again, "the section __nv_relfatbin"));
    json_t *parts = json_copy(fresh), *value;
    const char *part;
    json_object_update(parts, reused);
    json_object_foreach(parts, part, value) {
        bool holds_sizes = text_ends(part, ".symtab") || text_ends(part, ".debug_info");
        if (!agree(reused, fresh, part) && (!fresh_again || agree(fresh, fresh_again, part)) &&
            !(sizes_vary && holds_sizes))
            return part;
    }
    return nullptr;
}

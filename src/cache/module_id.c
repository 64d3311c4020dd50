#include "cache/module_id.h"

#include "base/file.h"
#include "cxx/outline.h"

static const char SEED[] = "--frandom-seed";

// Only relocatable code puts the id in external symbols, where two objects could clash.
static bool is_relocatable(Words command) {
    return words_have(command, "--device-c") || words_have(command, "--partial-link");
}

static const char *seed_for(const Job *job, Words command) {
    Hash seed = {};
    hash_text(&seed, "source", job->source);
    hash_text(&seed, "object", job->object);
    if (is_relocatable(command)) {
        hash_text(&seed, "tree", job->has_relative_paths ? nullptr : job->build_dir);
        hash_text(&seed, "flags", job->flags);
        ArenaMark mark = arena_mark();
        for (size_t i = 1; i < command.count; i++)
            if (text_ends(command.items[i], ".ii"))
                hash_nest(&seed, "text",
                          outline_of(bytes_view(file_text(command.items[i])), false).key);
        arena_release(mark);
    }
    return text_format("%u", (unsigned)seed.low >> 1);
}

Words module_id_steady(const Job *job, Words command) {
    char *name = words_value(command, "--orig_src_file_name");
    for (size_t i = 1; i + 1 < command.count && job->has_relative_paths && name; i++)
        if (text_equal(command.items[i], "--orig_src_path_name"))
            command.items[i + 1] = name;
    if (!job->adds_random_seed || words_have(command, SEED) ||
        !words_have(command, "--gen_module_id_file"))
        return command;
    Words seeded = WORDS(command.items[0], (char *)SEED, (char *)seed_for(job, command));
    words_add_all(&seeded, command.items + 1);
    return seeded;
}

void module_id_note(Job *job, Words command) {
    const char *file = words_value(command, "--module_id_file_name");
    const char *last_part = file ? strrchr(file_text(file), '_') : nullptr;
    if (last_part && is_relocatable(command) &&
        !last_part[1 + strspn(last_part + 1, "0123456789abcdef")])
        job->depends_on_folder = true;
}

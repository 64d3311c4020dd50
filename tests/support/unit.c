#include "unit.h"

static Words folders;

char *scratch_folder() {
    char *folder = folder_make_temporary();
    assert_non_null(folder);
    words_add(&folders, folder);
    return folder;
}

int remove_scratch(void **) {
    for (size_t i = 0; i < folders.count; i++)
        folder_remove(folders.items[i]);
    return 0;
}

void write_text(const char *folder, const char *name, const char *text) {
    assert_true(file_write(path_join(folder, name), bytes_view(text)));
}

uint64_t random_below(uint64_t *seed, uint64_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 24) % bound;
}

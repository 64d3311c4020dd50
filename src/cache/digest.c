#include "cache/digest.h"

#include "base/file.h"
#include "trace/trace.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

constexpr int LARGE_FILE = 256 << 10;
constexpr int FIRST_PROCESSOR_BYTES = 8192;

// A name that ends in '=' is whole. GCC, Clang and the assembler show us the rest of theirs.
static const char *const VARIABLE_PREFIXES[] = {
    "NV_",       "NVVM",         "LIBNVVM",    "LLVM_OVERRIDE",    "EDG_",      "USR_INCLUDE=",
    "NOCOLOR=",  "CAN_FINALIZE", "DUMP_KNOBS", "LD_LIBRARY_PATH=", "LD_AUDIT=", "LANG=",
    "LANGUAGE=", "LC_ALL=",      "LC_CTYPE=",  "LC_MESSAGES="};

Hash file_signature(const struct stat *status) {
    int64_t fields[] = {(int64_t)status->st_dev, (int64_t)status->st_ino, status->st_size,
                        status->st_mtim.tv_sec,  status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
                        status->st_ctim.tv_nsec};
    Hash signature = {};
    hash_bytes(&signature, "signature", (Bytes){(char *)fields, sizeof fields, 0});
    return signature;
}

bool file_has_settled(const struct stat *status) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return is_an_earlier_tick(status->st_ctim, now);
}

static bool read_digest(const char *path, Hash *digest, struct stat *status) {
    // In pieces: a compiler can be hundreds of megabytes, and many launchers may meet it at once.
    static char piece[LARGE_FILE];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = -1;
    *digest = (Hash){1, 0}; // an empty file is not an absent one
    while (descriptor >= 0 && (got = read(descriptor, piece, sizeof piece)) > 0)
        hash_bytes(digest, "contents", (Bytes){piece, (size_t)got, 0});
    bool is_read = got == 0 && fstat(descriptor, status) == 0;
    if (descriptor >= 0)
        close(descriptor);
    return is_read;
}

bool digest_file(Store store, const char *path, Hash *digest, struct stat *status) {
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return false;
    if (status->st_size < LARGE_FILE)
        return read_digest(path, digest, status);
    Hash signature = file_signature(status);
    Entry known;
    if (store_get(store, signature, &known) && hash_from_bytes(known.parts[0], digest))
        return true;
    bool had_settled = file_has_settled(status);
    if (!read_digest(path, digest, status))
        return false;
    if (had_settled && hash_equal(signature, file_signature(status)))
        store_put(store, signature, &(Entry){.parts[0] = hash_as_bytes(digest)});
    return true;
}

void hash_file(Hash *hash, const char *label, Store store, const char *path) {
    Hash digest;
    struct stat status;
    hash_nest(hash, label, digest_file(store, path, &digest, &status) ? digest : (Hash){});
}

static void hash_processor(Hash *hash) {
    char text[FIRST_PROCESSOR_BYTES] = "";
    FILE *processors = fopen("/proc/cpuinfo", "re");
    while (processors && fgets(text, sizeof text, processors) && *text != '\n')
        if (text_starts(text, "model") || text_starts(text, "cpu family") ||
            text_starts(text, "flags") || text_starts(text, "cache size") ||
            text_starts(text, "Features") || text_starts(text, "CPU "))
            hash_text(hash, "processor", text);
    if (processors)
        fclose(processors);
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void hash_surroundings(Hash *hash, Words flags) {
    Words variables = WORDS("");
    for (char **entry = environ; *entry; entry++)
        for (size_t i = 0; i < COUNT_OF(VARIABLE_PREFIXES); i++)
            if (text_starts(*entry, VARIABLE_PREFIXES[i]))
                words_add(&variables, *entry);
    qsort(variables.items, variables.count, sizeof(char *), compare_texts);
    for (size_t i = 0; i < variables.count; i++)
        hash_text(hash, "variable", variables.items[i]);
    hash_text(hash, "preloaded", trace_users_preload());
    for (size_t i = 0; i < flags.count; i++)
        if (strstr(flags.items[i], "=native"))
            hash_processor(hash);
}

bool hash_gpus(Hash *hash) {
    glob_t found = {};
    bool are_listed = glob("/proc/driver/nvidia/gpus/*/information", 0, nullptr, &found) == 0;
    glob("/dev/nvidia[0-9]*", are_listed ? GLOB_APPEND : 0, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i],
                   *model = text_starts(path, "/proc/") ? file_text(path) : path;
        hash_bytes(hash, "GPU", (Bytes){(char *)model, strcspn(model, "\n"), 0});
    }
    globfree(&found);
    hash_text(hash, "driver", file_text("/proc/driver/nvidia/version"));
    hash_text(hash, "visible", getenv("CUDA_VISIBLE_DEVICES"));
    return are_listed;
}

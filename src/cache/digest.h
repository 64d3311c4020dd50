// Knows files and programs by their contents, and the environment by what the tools read of it.
#pragma once

#include "cache/store.h"

#include <sys/stat.h>

// What changes whenever a file does.
Hash file_signature(const struct stat *status);
// Whether a change right now would be sure to give the file another signature.
bool file_has_settled(const struct stat *status);

// The hash of a regular file's contents, and its status once they were read. A large file is read
// once, and then found in the store by its signature.
bool digest_file(Store store, const char *path, Hash *digest, struct stat *status);
// A file that cannot be read counts as absent.
void hash_file(Hash *hash, const char *label, Store store, const char *path);

// The variables that reach a compiler's results, and the processor if a flag asks for "native".
void hash_surroundings(Hash *hash, Words flags);
// The GPUs that -arch=native would find. False if the driver does not list them.
bool hash_gpus(Hash *hash);

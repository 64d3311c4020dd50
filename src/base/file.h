// Whole-file reads and writes. A false result leaves the cause in errno.
#pragma once

#include "base/text.h"

#include <stdint.h>

// Fails with EFBIG, before reading it all, if the file has more than `limit` bytes.
bool file_read_limited(const char *path, size_t limit, Bytes *contents);
// Without copying it, for a large file.
bool file_contains(const char *path, const char *text);
bool file_read(const char *path, Bytes *contents);
// The contents, or "" if the file cannot be read.
const char *file_text(const char *path);
// Appends all that can be read now. False with EAGAIN or EIO is usual for pipes and terminals.
bool file_drain(int descriptor, size_t limit, Bytes *contents);
bool file_send(int descriptor, Bytes contents);

// As open with O_CREAT, making folders as needed.
int file_create(const char *path, int flags);
// Writes aside and renames, making folders as needed.
bool file_write(const char *path, Bytes contents);
// An unchanged file keeps its timestamp.
bool file_write_if_changed(const char *path, Bytes contents);
// The same for a path that a user chose, which may be a link or a pipe. Failure is fatal.
void file_update(const char *path, Bytes contents);
// The same for contents that are too large to hold in memory.
typedef void FileWriter(FILE *stream, const void *context);
void file_update_by(const char *path, FileWriter *writer, const void *context);
// One write to the end, so that parallel writers do not interleave. Makes folders as needed.
bool file_append(const char *path, Bytes contents);
// 0 if the file does not exist.
uint64_t file_size(const char *path);

bool folder_make(const char *path);
void folder_remove(const char *path);
extern const char TEMPORARY_PREFIX[]; // of the name, before six random characters
// A new private folder under TMPDIR whose path a shell reads as one plain word; or null.
char *folder_make_temporary();
// Removes those whose makers have died.
void folder_sweep_temporaries();
// The folder that folder_make_temporary uses.
const char *folder_for_temporaries();

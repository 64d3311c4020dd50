// The private file that holds the ledger, and its lock, which a dead holder drops.
#pragma once

#include <stddef.h>

const char *ledger_folder(void);
// NULL, with errno, if the folder is unusable or not private. A new file is all zeros.
void *ledger_file_map(size_t size);
void ledger_file_lock(void);
void ledger_file_unlock(void);

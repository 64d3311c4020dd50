// The private file that holds the ledger. Its contents are input: each user reads them under the
// lock into memory of its own, and believes them only if they are whole and from this boot.
#pragma once

#include <stddef.h>

constexpr int LEDGER_PARTS = 2;

typedef struct {
    void *data;
    size_t size, capacity;
} LedgerPart;

typedef enum {
    LEDGER_INTACT,
    LEDGER_EMPTY,
    LEDGER_DAMAGED,    // the parts hold nothing of use
    LEDGER_INTERRUPTED // and the lock was not taken
} LedgerContents;

const char *ledger_folder();
// False, with errno, if the folder is unusable or not private. `capacity` is that of all the parts.
bool ledger_file_open(size_t capacity);
// Takes the lock, from a holder that has stopped if need be, and fills in the parts.
LedgerContents ledger_file_begin(LedgerPart parts[LEDGER_PARTS]);
// Writes the parts and drops the lock. False if the lock was taken away, and nothing has changed.
bool ledger_file_commit(const LedgerPart parts[LEDGER_PARTS]);
// A glance without the lock: whether it is still the ledger last read, and was changed this
// recently.
bool ledger_file_is_tended(double seconds);

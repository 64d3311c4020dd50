// The names in our records, in words for someone who has not read the manual.
#pragma once

#include "base/json.h"

// Such as "GPU code to PTX" for "cicc".
const char *stage_purpose(const char *stage);
// Why the cache had a result, or had none.
const char *reason_in_words(const char *reason);
// Such as "1 job" and "2 jobs".
char *counted(double count, const char *noun);
char *duration_at(const json_t *object, const char *key);
char *size_at(const json_t *object, const char *key);

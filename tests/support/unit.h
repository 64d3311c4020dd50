// What every unit test includes.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"

#include <cmocka.h>

#define TEST(name) static void name([[maybe_unused]] void **state)

#define RUN_TESTS(...)                                                                             \
    int main() {                                                                                   \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        arena_adopt_json();                                                                        \
        return cmocka_run_group_tests(tests, nullptr, remove_scratch);                             \
    }

// A new, empty folder that is removed at the end.
char *scratch_folder();
int remove_scratch(void **state);
void write_text(const char *folder, const char *name, const char *text);

// Gives one input to every parser that we wrote. Returns 0, as libFuzzer asks.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Seeded, so that a failure repeats.
uint64_t random_below(uint64_t *seed, uint64_t bound);

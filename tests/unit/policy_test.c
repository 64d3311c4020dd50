#include "unit.h"

#include "config/rules.h"
#include "policy/pools.h"
#include "policy/threads.h"
#include "policy/window.h"

#include <stdlib.h>

TEST(thread_policy) {
    static const struct {
        long threads, least, most;
        double percentage;
        long available, expected;
    } CASES[] = {
        {UNSET, 1, UNSET, 1, 8, 8},   {UNSET, 1, UNSET, 0.6, 25, 15},
        {UNSET, 1, UNSET, 0.5, 5, 3}, {UNSET, 1, UNSET, 0.07, 100, 7},
        {UNSET, 0, UNSET, 0, 8, 1},   {UNSET, 1, 6, 0.1, 8, 6},
        {UNSET, 1, 60, 1, 8, 8},      {UNSET, 1, 0, 1, 8, 1},
        {UNSET, 4, 2, 1, 8, 4},       {UNSET, 40, UNSET, 0.1, 8, 8},
        {64, 1, 2, 0.1, 8, 64},       {0, 4, UNSET, 1, 8, 1},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Settings settings = {.threads = CASES[i].threads,
                             .min_threads = CASES[i].least,
                             .max_threads = CASES[i].most,
                             .percentage = CASES[i].percentage};
        assert_int_equal(thread_budget(&settings, CASES[i].available).count, CASES[i].expected);
    }
}

TEST(threads_of_one_file) {
    assert_int_equal(threads_for_file(nullptr, 4, 16), 4);
    assert_int_equal(threads_for_file(nullptr, 4, 2), 2);
    assert_int_equal(threads_for_file(nullptr, 1, 16), 0);
    assert_int_equal(threads_for_file(&(Rule){.threads = 3}, 8, 16), 3);
    assert_int_equal(threads_for_file(&(Rule){.threads = 0}, 8, 16), 0);
    assert_int_equal(threads_for_file(&(Rule){.threads = UNSET}, 8, 16), 8);
}

TEST(patterns) {
    static const char *const MATCHING[][2] = {{"gemm_*.cu", "src/deep/gemm_f16.cu"},
                                              {"src/*.cu", "src/a/b.cu"},
                                              {"**/k.cu", "k.cu"},
                                              {"src/**/k.cu", "src/k.cu"},
                                              {"src/**/k.cu", "src/a/b/k.cu"},
                                              {"**/a/**/k.cu", "a/k.cu"},
                                              {"k?.cu", "x/k1.cu"},
                                              {"k?.cu", "ké.cu"},
                                              {"k[0-3].cu", "k2.cu"},
                                              {"k[!0-3].cu", "k7.cu"},
                                              {"cutlass", "lib/cutlass_gemm.cu"},
                                              {"a[1]", "x/a[1].cu"},
                                              {"a[", "a[.cu"}};
    static const char *const OTHERS[][2] = {
        {"gemm_*.cu", "gemm_a.cuh"}, {"src/*.cu", "lib/src/a.cu"}, {"k?.cu", "k12.cu"},
        {"**/k.cu", "kk.cu"},        {"GEMM", "gemm.cu"},          {"k[0-3].cu", "k4.cu"}};
    for (size_t i = 0; i < COUNT_OF(MATCHING); i++)
        assert_true(pattern_matches(MATCHING[i][0], MATCHING[i][1]));
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        assert_false(pattern_matches(OTHERS[i][0], OTHERS[i][1]));
    assert_non_null(pattern_fault("**/**/**/**/**/**/**/x"));
}

TEST(first_rule_wins) {
    Rule items[] = {{.match = "flash"}, {.match = "*.cu"}};
    Rules rules = {items, 2, 2};
    assert_ptr_equal(rule_for(&rules, "flash.cu"), &items[0]);
    assert_ptr_equal(rule_for(&rules, "other.cu"), &items[1]);
    assert_null(rule_for(&rules, "other.cpp"));
}

TEST(static_pools_fit_the_budget) {
    for (long threads = 1; threads <= 256; threads++) {
        for (long each = 1; each <= threads; each++) {
            Pools pools = pools_for_static_mode(threads, 64 * GIB, (HeavyLoad){each, 0, true});
            assert_true(pools.compile >= 1 && pools.heavy >= 1 && pools.link >= 1);
            assert_true((pools.all_heavy ? 0 : pools.compile) + pools.heavy * each <= threads);
        }
    }
    assert_int_equal(pools_for_static_mode(16, 13 * GIB, (HeavyLoad){1, 6 * GIB, true}).heavy, 2);
}

TEST(limits_narrow_the_window_down_to_an_ordinary_one) {
    assert_int_equal(window_within(8, (WindowRoom){1024, 100000, 64 * GIB}), 512);
    assert_int_equal(window_within(8, (WindowRoom){256, 100000, 64 * GIB}), 192);
    assert_int_equal(window_within(8, (WindowRoom){1024, 4000, 64 * GIB}), 100);
    assert_int_equal(window_within(8, (WindowRoom){1024, 100000, GIB}), 128);
    assert_int_equal(window_within(8, (WindowRoom){20, 0, GIB}), 10);
}

TEST(every_way_to_ask_to_keep_going) {
    static const struct {
        bool is_ninja;
        const char *options;
        long allowed;
    } CASES[] = {{true, "", 1},          {true, "-k 0", 0},
                 {true, "-vk3 all", 3},  {true, "-d keepdepfile kernels", 1},
                 {true, "-dkeeprsp", 1}, {false, "-s kernels", 1},
                 {false, "-sk", 0},      {false, "--keep-going", 0},
                 {false, "-i", 0},       {false, "--ignore-errors", 0},
                 {false, "-Oline", 1}};
    unsetenv("MAKEFLAGS");
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(
            window_failures_allowed(CASES[i].is_ninja, words_split(CASES[i].options, " ")),
            CASES[i].allowed);
    setenv("MAKEFLAGS", "ks -j4", 1);
    assert_int_equal(window_failures_allowed(false, (Words){}), 0);
}

RUN_TESTS(cmocka_unit_test(limits_narrow_the_window_down_to_an_ordinary_one),
          cmocka_unit_test(every_way_to_ask_to_keep_going), cmocka_unit_test(thread_policy),
          cmocka_unit_test(threads_of_one_file), cmocka_unit_test(patterns),
          cmocka_unit_test(first_rule_wins), cmocka_unit_test(static_pools_fit_the_budget))

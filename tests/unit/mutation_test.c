#include "unit.h"

static const char *const SEEDS[] = {
    "1.5 GiB",
    "-DA=\"x,y\" -t4 -gencode arch=compute_90,code=[sm_90] -Xcompiler -Wall,-I,x "
    "--image3=kind=elf,file=a -o b c",
    "{\"version\":1,\"source\":\"a\",\"object\":\"b\",\"flags\":\"c\",\"stages\":[[\"cicc\",\"80\","
    "2.5,9,true]]}",
    "# 1 \"a.h\" 3\ntypedef int (*t)(int);\nnamespace n { extern \"C\" void f(t a[2]); }\n#pragma "
    "x \\\n R\"d()d\" '\\''",
    "{\"version\":1,\"build\":\"1\",\"start\":5,\"threads\":2,\"runs\":[{\"stage\":\"cicc\","
    "\"arch\":\"80\",\"result\":\"done\","
    "\"start\":1,\"end\":2}]}",
    "(anonymous namespace)::Gemm<ns::Tile<(ns::Mode)2, 8> >",
    "src/**/k[0-3]?.cu",
    "# 99999999999999999999 \"a.h\"\n\nint a;",
};

TEST(damaged_inputs_break_no_parser) {
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        const char *original = SEEDS[round % COUNT_OF(SEEDS)];
        size_t size = strlen(original);
        char *text = text_copy(original, size);
        for (uint64_t changes = random_below(&seed, 4); changes--;)
            text[random_below(&seed, size)] = original[random_below(&seed, size)];
        assert_int_equal(
            LLVMFuzzerTestOneInput((uint8_t *)text, round % 3 ? size : random_below(&seed, size)),
            0);
    }
}

RUN_TESTS(cmocka_unit_test(damaged_inputs_break_no_parser))

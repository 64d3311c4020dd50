#include "unit.h"

#include "base/file.h"
#include "nvcc/call.h"

TEST(sizes) {
    static const struct {
        const char *text;
        uint64_t bytes;
    } GOOD[] = {{"12G", 12 * GIB},  {"1.5 GiB", 1536 * MIB}, {"512mb", 512 * MIB},
                {" 4Gi ", 4 * GIB}, {"1T", 1024 * GIB},      {"2048", 2048},
                {"7B", 7}};
    static const char *const BAD[] = {"",    "G",    "-1G",  "0",   "1X",   "nan",
                                      "inf", "0x10", "1,5G", "1GG", "1e30", "1Gibb"};
    uint64_t bytes, seed = 1;
    for (size_t i = 0; i < COUNT_OF(GOOD); i++) {
        assert_true(parse_size(GOOD[i].text, &bytes));
        assert_int_equal(bytes, GOOD[i].bytes);
    }
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_false(parse_size(BAD[i], &bytes));
    for (int i = 0; i < 1000; i++) {
        uint64_t size = (1 + random_below(&seed, 4096)) << random_below(&seed, 40);
        assert_true(parse_size(format_size_exact(size), &bytes));
        assert_int_equal(bytes, size);
    }
}

static char *random_text(uint64_t *seed, const char *alphabet, uint64_t longest) {
    size_t size = random_below(seed, longest);
    char *text = arena_alloc(size + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = alphabet[random_below(seed, strlen(alphabet))];
    return text;
}

TEST(quoted_words_read_back) {
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        Words words = {};
        for (uint64_t count = 1 + random_below(&seed, 4); count--;)
            words_add(&words, random_text(&seed, "a \"'\\$\n=\xc3", 8));
        assert_string_equal(words_join(words_split_quoted(words_quote(words)), "\1"),
                            words_join(words, "\1"));
    }
}

static NvccOptions parse(const char *line) {
    NvccOptions options = {};
    nvcc_parse(&options, words_split_quoted(line).items, FROM_COMMAND, nullptr);
    return options;
}

TEST(thread_flags_in_every_spelling) {
    static const char *const FOUR[] = {"-t4",         "-t 4",        "-t=4",
                                       "--threads 4", "--threads=4", "-t0 -t4"};
    static const char *const NONE[] = {"-Xcompiler -t", "-time t.csv", "-target-dir x",
                                       "-traditional",  "-o -t4",      "-Xptxas=-t4",
                                       "-D -t"};
    for (size_t i = 0; i < COUNT_OF(FOUR); i++) {
        NvccOptions options = parse(FOUR[i]);
        assert_string_equal(nvcc_find(&options, FLAG_THREADS)->value, "4");
    }
    for (size_t i = 0; i < COUNT_OF(NONE); i++) {
        NvccOptions options = parse(NONE[i]);
        assert_null(nvcc_find(&options, FLAG_THREADS));
    }
}

TEST(architectures_are_counted_once) {
    NvccOptions options = parse("--generate-code=arch=compute_80,code=[compute_80,sm_80] "
                                "-gencode arch=compute_90a,code=sm_90a -arch=sm_80");
    assert_string_equal(words_join(nvcc_architectures(&options), " "), "80 90a");
    options = parse("-arch=sm_90a");
    assert_int_equal(nvcc_call_width(&options), 2);
    options = parse("-arch=all-major");
    assert_true(nvcc_call_width(&options) > 4);
}

TEST(options_files_are_read_and_loops_end) {
    char *folder = scratch_folder(), *path = path_join(folder, "a.rsp");
    write_text(folder, "a.rsp", "-DA=\"x y\"\r\n--threads 3\r\n");
    NvccOptions options = parse(text_format("--options-file %s -c", path));
    assert_string_equal(options.items[1].value, "A=x y");
    write_text(folder, "a.rsp", "-DC='7' -t 3 -DD=a\\ b");
    options = parse(text_format("-optf %s", path));
    assert_string_equal(options.items[1].value, "C='7'");
    assert_string_equal(options.items[3].value, "D=a b");
    options = nvcc_call_without(&options, 1U << FLAG_THREADS);
    const char *copy = text_after(nvcc_call_write(&options, folder).items[0], "--options-file=");
    assert_string_equal(file_text(copy), "-DC='7' \n-DD=a\\ b \n");
    assert_string_equal(file_text(path), "-DC='7' -t 3 -DD=a\\ b");
    write_text(folder, "a.rsp", text_format("-optf %s -optf %s", path, path));
    assert_non_null(parse(text_format("-optf %s", path)).unreadable_file);
}

TEST(any_arguments_can_be_put_together_again) {
    static char *const PIECES[] = {
        "-t",        "-t4",        "-D",   "-Dx", "-o",   "-",      "--",     "",     "=", "-arch",
        "-gencode=", "-Xcompiler", "a.cu", "-O",  "-Ofc", "--std=", "-ccbin", "-m64", "-é"};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        Words words = {};
        for (uint64_t count = 1 + random_below(&seed, 6); count--;)
            words_add(&words, PIECES[random_below(&seed, COUNT_OF(PIECES))]);
        NvccOptions options = parse(words_quote(words));
        nvcc_architectures(&options);
        assert_string_equal(words_quote(nvcc_call_write(&options, nullptr)), words_quote(words));
    }
}

RUN_TESTS(cmocka_unit_test(sizes), cmocka_unit_test(quoted_words_read_back),
          cmocka_unit_test(thread_flags_in_every_spelling),
          cmocka_unit_test(architectures_are_counted_once),
          cmocka_unit_test(options_files_are_read_and_loops_end),
          cmocka_unit_test(any_arguments_can_be_put_together_again))

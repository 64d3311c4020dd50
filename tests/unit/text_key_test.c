#include "unit.h"

#include "cxx/isolation.h"
#include "cxx/key_input.h"
#include "cxx/positions.h"

static const char BEFORE[] =
    "# 1 \"a.cu\"\n# 1 \"a.h\"\ntypedef unsigned size_type;\nstruct tensor;\nint count;\n"
    "template <class T> struct box;\ntemplate <class T> void put(T);\n";
static const char AFTER[] = "\nint used(int size);\nint main() { return used(1'0); }\n";

static Outline outline_with(const char *before, const char *inserted, const char *after) {
    return outline_of(bytes_view(text_format("%s%s%s%s%s", BEFORE, before, inserted, after, AFTER)),
                      false);
}

static bool has_same_key(const char *before, const char *inserted, const char *after) {
    return hash_equal(outline_with(before, "", after).key,
                      outline_with(before, inserted, after).key);
}

// Null if the insertion is not even worth asking a compiler about.
static const char *program_for(const char *before, const char *inserted, const char *after) {
    Difference difference;
    Bytes program;
    return difference_find(outline_with(before, "", after), outline_with(before, inserted, after),
                           bytes_view("in_stub"), &difference) &&
                   isolation_program(&difference.versions[1], &difference.shared_names, &program)
               ? bytes_text(program)
               : nullptr;
}

TEST(only_blank_space_leaves_the_key) {
    assert_true(has_same_key("", "\n\n\n", ""));
    assert_true(has_same_key("", "# 40 \"b.h\"\n", ""));
    assert_false(has_same_key("", "void fresh();", ""));
    assert_false(has_same_key("int a = 1 +", " ", "+b;"));
    assert_false(has_same_key("const char *s = R\"(\n", "# 7 \"x\"\n", ")\";"));
}

TEST(the_key_knows_the_main_file_and_system_headers) {
    assert_false(has_same_key("", "# 2 \"a.cu\"\n", ""));
    assert_false(has_same_key("", "# 9 \"a.h\" 3\n", ""));
}

TEST(lines_count_where_a_program_can_see_them) {
    assert_false(has_same_key("int line(int n = __builtin_LINE());", "\n", "int at = line();"));
    assert_false(has_same_key("", "\n", "__attribute__((global)) void kernel() {}"));
    assert_false(has_same_key("__attribute__((global)) void kernel() ", "\n", "{}"));
    assert_false(has_same_key("__attribute__((global)) void kernel() { {} ", "\n", "}"));
    Bytes first = bytes_view("int a;\nint b;"), second = bytes_view("int a;\n\nint b;");
    assert_false(hash_equal(outline_of(first, true).key, outline_of(second, true).key));
}

TEST(positions_count_only_in_the_files_that_line_tables_name) {
    const char *text = "# 1 \"/x/host.h\"\n%sint a;\n# 1 \"k.cuh\"\n%sint b;";
    Words files = WORDS("/tree/k.cuh");
    Hash original = positions_in_files(bytes_view(text_format(text, "", "")), files, "/tree");
    assert_true(hash_equal(
        original, positions_in_files(bytes_view(text_format(text, "\n", "")), files, "/tree")));
    assert_false(hash_equal(
        original, positions_in_files(bytes_view(text_format(text, "", " ")), files, "/tree")));
    assert_false(hash_equal(
        original, positions_in_files(bytes_view(text_format(text, "", "")), files, "/other")));
}

TEST(the_program_has_what_is_named_and_a_trap_for_each_shared_name) {
    const char *program =
        program_for("namespace n {", "void fresh(size_type size, int in_stub, int own);", "}");
    static const char *const PRESENT[] = {"typedef unsigned size_type;", "namespace n {",
                                          "namespace size {}", "namespace in_stub {}",
                                          "namespace size_type {}"};
    static const char *const ABSENT[] = {"tensor", "template", "namespace own", "namespace fresh",
                                         "namespace int"};
    for (size_t i = 0; i < COUNT_OF(PRESENT); i++)
        assert_non_null(strstr(program, PRESENT[i]));
    for (size_t i = 0; i < COUNT_OF(ABSENT); i++)
        assert_null(strstr(program, ABSENT[i]));
    assert_non_null(strstr(program_for("", "int *begin(tensor);", ""), "namespace begin {}"));
    assert_non_null(
        strstr(program_for("", "void fresh();", "\n#pragma weak fresh\n"), "namespace fresh {}"));
}

TEST(what_acts_at_a_distance_gets_no_program) {
    static const char *const CHANGES[] = {"bool operator==(tensor, tensor);",
                                          "using namespace fresh;",
                                          "template <> struct box<int>;",
                                          "void fresh() __asm__(\"used\");",
                                          "struct fresh { friend void other(); };",
                                          "inline void fresh() { put(1); }",
                                          "inline void fresh() { (put)(1); }",
                                          "inline void fresh() { extern long later; }",
                                          "\n#pragma pack(1)\n",
                                          "namespace fresh {}",
                                          "__attribute__((global)) void fresh();"};
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++)
        if (program_for("", CHANGES[i], ""))
            fail_msg("%s got a program", CHANGES[i]);
    assert_null(program_for("\n#pragma hd_warning_disable\n", "void fresh();", ""));
    assert_null(program_for("template <class T> bool operator<(T, tensor);",
                            "inline int fresh() { return 1; }", ""));
}

TEST(an_opening_has_its_scopes_closed) {
    Outline outline = outline_of(
        bytes_view("namespace a { extern \"C\" { int b; } namespace c { int d; int e; } }"), false);
    assert_string_equal(outline_text_up_to(&outline, 6).data,
                        "namespace a { extern \"C\" { int b; } namespace c { int d;\n}\n}\n");
}

TEST(padding_adds_only_blank_lines_before_markers) {
    const char *text = "# 1 \"a.h\"\nauto s = R\"(\n# 1 \"b.h\"\n)\";\n# 2 \"a.cu\"\nint x;\n";
    Bytes padded = pad_to_stable_lines(bytes_view(text), nullptr);
    assert_true(bytes_contain(padded, "R\"(\n# 1 \"b.h\"\n)\";"));
    long lines = 0;
    for (const char *at = padded.data; at < strstr(padded.data, "# 2"); at++)
        lines += *at == '\n';
    assert_int_equal(lines, 4096);
}

TEST(unnumbered_text_ignores_moves_and_gives_a_stub_its_lines_back) {
    const char *code = "int a;\n%s__attribute__((global))\nvoid k() {\n%s  R\"(\n\n)\"; }\n";
    Unnumbered first = unnumber_lines(bytes_view(text_format(code, "", "")), nullptr);
    Unnumbered moved = unnumber_lines(bytes_view(text_format(code, "\n\n", "\n")), nullptr);
    assert_string_equal(first.text.data, moved.text.data);
    assert_true(bytes_contain(first.text, "\n  R\"(\n\n)\"; }"));
    Bytes stub = bytes_view("# 10000002 \"a.cu\"\nvoid k()\n# 1 \"stub\"\n");
    assert_true(renumber_stub(&moved, &stub));
    assert_string_equal(stub.data, "# 5 \"a.cu\"\nvoid k()\n# 1 \"stub\"\n");
    stub = bytes_view("# 10000000 \"a.cu\"\n");
    assert_false(renumber_stub(&moved, &stub));
}

TEST(garbage_is_keyed_without_harm) {
    static const char *const PIECES[] = {"{",        "}",     ";",   "(",          ")",
                                         "\"",       "'",     "R\"", "\\",         "\n",
                                         "#",        "# 1 ",  "/*",  "//",         " ",
                                         "typedef ", "void ", "f",   "namespace ", "extern \"C\"",
                                         "struct ",  "*",     "1",   "enum ",      "const ",
                                         "int ",     "=",     ",",   "[",          "]",
                                         "using ",   "-",     "."};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        ArenaMark mark = arena_mark();
        Bytes text = {};
        for (uint64_t count = 1 + random_below(&seed, 30); count--;)
            bytes_format(&text, "%s", PIECES[random_below(&seed, COUNT_OF(PIECES))]);
        Outline outline = outline_of(text, round % 2);
        assert_true(hash_equal(outline.key, outline_of(text, round % 2).key));
        program_for("", text.data, "");
        assert_true(pad_to_stable_lines(text, nullptr).size >= text.size);
        arena_release(mark);
    }
}

RUN_TESTS(cmocka_unit_test(only_blank_space_leaves_the_key),
          cmocka_unit_test(the_key_knows_the_main_file_and_system_headers),
          cmocka_unit_test(lines_count_where_a_program_can_see_them),
          cmocka_unit_test(positions_count_only_in_the_files_that_line_tables_name),
          cmocka_unit_test(the_program_has_what_is_named_and_a_trap_for_each_shared_name),
          cmocka_unit_test(what_acts_at_a_distance_gets_no_program),
          cmocka_unit_test(an_opening_has_its_scopes_closed),
          cmocka_unit_test(padding_adds_only_blank_lines_before_markers),
          cmocka_unit_test(unnumbered_text_ignores_moves_and_gives_a_stub_its_lines_back),
          cmocka_unit_test(garbage_is_keyed_without_harm))

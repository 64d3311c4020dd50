#include "unit.h"

#include "cxx/key_input.h"
#include "cxx/text_key.h"

static const char BEFORE[] =
    "# 1 \"a.h\"\ntypedef unsigned size_type;\nstruct tensor;\nint count;\n";
static const char AFTER[] = "\nint used(int);\nint main() { return used(1'0); }\n";

static Hash key_with(const char *before, const char *inserted, const char *after) {
    Bytes text = bytes_view(text_format("%s%s%s%s%s", BEFORE, before, inserted, after, AFTER));
    return text_key(text, (TextKeyOptions){.witness = text});
}

static bool is_inert(const char *before, const char *inserted, const char *after) {
    return hash_equal(key_with(before, "", after), key_with(before, inserted, after));
}

TEST(unused_plain_declarations_and_blank_lines_leave_the_key) {
    static const char *const INERT[] = {
        "\n\n\n",
        "# 40 \"a.h\"\n",
        "void fresh();",
        "int fresh(void);",
        "size_type fresh(size_type n);",
        "extern \"C\" const char *fresh(struct tensor *t, int sizes[4]);",
        "void fresh(tensor &t);",
        "void fresh(struct unseen *);",
        "struct fresh { size_type n = 1 << 4, sizes[2][3]; fresh *next; void (*call)(tensor *); };",
        "typedef struct { union { int i; float f; } as; } fresh; void take(fresh *);",
        "struct fresh; void take(fresh *); struct fresh { bool on = true; };",
        "enum fresh : size_type { FIRST = -1, SECOND, };",
        "enum class fresh { count };",
        "using fresh = int (*)(int);",
        "static constexpr float FRESH = 1e-3f;",
        "const size_type FRESH = 4 * 1024;",
        "__attribute__ ((visibility (\"default\"))) extern struct tensor *\nfresh(\nint a);"};
    for (size_t i = 0; i < COUNT_OF(INERT); i++)
        assert_true(is_inert("", INERT[i], ""));
    assert_true(is_inert("namespace n { extern \"C\" {\n", "void fresh(int);", "\n} }"));
    assert_true(is_inert("int body() { return '}'; }\n", "void fresh(int);", ""));
}

TEST(anything_else_changes_the_key) {
    static const char *const CHANGES[] = {"int used(long);",
                                          "int fresh(count);",
                                          "int fresh(count * count);",
                                          "tensor fresh(tensor * count);",
                                          "int fresh(int(count));",
                                          "int fresh(sizeof count);",
                                          "struct fresh {} variable;",
                                          "struct fresh { tensor held; };",
                                          "struct fresh { virtual void f(); };",
                                          "struct fresh { static int shared; };",
                                          "struct fresh { int sizes[count]; };",
                                          "struct fresh { size_type size_type; };",
                                          "struct fresh : tensor {};",
                                          "struct tensor { int a; }; tensor held;",
                                          "union { int fresh; };",
                                          "enum { used };",
                                          "int fresh = 1;",
                                          "extern const int fresh = 1;",
                                          "extern const int fresh; const int fresh = 1;",
                                          "const char *fresh = nullptr;",
                                          "const int fresh = 1_km;",
                                          "const int fresh = used(1);",
                                          "const int fresh = 1, other = used(1);",
                                          "namespace { void fresh(); }",
                                          "void fresh(box<int> b);",
                                          "void fresh(int a = 1);",
                                          "void fresh() noexcept;",
                                          "static void fresh();",
                                          "void fresh() {}",
                                          "int fresh;",
                                          "int *begin(tensor);",
                                          "void __fresh();",
                                          "void *operator new(size_type);",
                                          "__attribute__((constructor)) void fresh();",
                                          "__attribute__((global)) void fresh();",
                                          "void fresh() __asm__(\"used\");",
                                          "template <class T> void fresh();",
                                          "void fresh(), other();",
                                          "\n#pragma pack(1)\n",
                                          "using namespace fresh;"};
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++)
        if (is_inert("", CHANGES[i], ""))
            fail_msg("%s left the key as it was", CHANGES[i]);
}

TEST(context_can_make_a_prototype_matter) {
    static const char *const CONTEXTS[][2] = {
        {"struct s {\n", "\n};"},
        {"const char *s = R\"x(\n);\n", "\n)x\";"},
        {"\n#pragma hd_warning_disable\n", ""},
        {"struct s <% int a;\n", "%>;"},
        {"", "\n#pragma weak fresh\n"},
        {"", "auto *p = fresh;"},
        {"template <class T> requires requires { T(); }\n", "void g() {}"},
        {"const char *s = \"\\\";", "\";"}};
    for (size_t i = 0; i < COUNT_OF(CONTEXTS); i++)
        if (is_inert(CONTEXTS[i][0], "void fresh(int);", CONTEXTS[i][1]))
            fail_msg("context %zu left the key as it was", i);
    assert_false(is_inert("namespace n { int size_type;\n", "int fresh(size_type * count);", "}"));
    assert_false(is_inert("int a = 1 +", " ", "+b;"));
    assert_false(is_inert("const char *s = R\"(\n", "# 7 \"x\"\n", ")\";"));
}

TEST(a_used_declaration_keeps_all_that_it_uses) {
    const char *before = "struct outer; typedef outer *handle; typedef struct { int a",
               *after = "; } inner; struct outer { inner *held; };";
    assert_true(is_inert(before, ", b", after));
    assert_false(is_inert(before, ", b", text_format("%s handle root;", after)));
    assert_false(is_inert("enum { A", " = 1", ", B }; int root = B;"));
    assert_false(
        is_inert("", "void fresh(struct unseen *);", "namespace n { struct unseen *root; }"));
}

TEST(constants_can_be_kept) {
    Bytes first = bytes_view("const int a = 1;"), second = bytes_view("const int a = 2;");
    assert_false(hash_equal(text_key(first, (TextKeyOptions){false, true, first}),
                            text_key(second, (TextKeyOptions){false, true, second})));
}

TEST(lines_count_where_a_program_can_see_them) {
    assert_false(is_inert("int line(int n = __builtin_LINE());", "\n", "int at = line();"));
    assert_false(is_inert("", "\n", "__attribute__((global)) void kernel() {}"));
    assert_false(is_inert("__attribute__((global)) void kernel() ", "\n", "{}"));
    assert_false(is_inert("__attribute__((global)) void kernel() { {} ", "\n", "}"));
    Bytes first = bytes_view("int a;\nint b;"), second = bytes_view("int a;\n\nint b;");
    TextKeyOptions options = {.keeps_lines = true};
    assert_false(hash_equal(text_key(first, options), text_key(second, options)));
}

TEST(a_prototype_that_no_compiler_has_seen_stays_in) {
    Bytes first = bytes_view("int a;"), second = bytes_view("int a; void fresh(int x, int x);");
    TextKeyOptions options = {.witness = first};
    assert_false(hash_equal(text_key(first, options), text_key(second, options)));
}

TEST(padding_adds_only_blank_lines_before_markers) {
    const char *text = "# 1 \"a.h\"\nauto s = R\"(\n# 1 \"b.h\"\n)\";\n# 2 \"a.cu\"\nint x;\n";
    Bytes padded = pad_to_stable_lines(bytes_view(text), NULL);
    assert_true(bytes_contain(padded, "R\"(\n# 1 \"b.h\"\n)\";"));
    long lines = 0;
    for (const char *at = padded.data; at < strstr(padded.data, "# 2"); at++)
        lines += *at == '\n';
    assert_int_equal(lines, 4096);
}

TEST(unnumbered_text_ignores_moves_and_gives_a_stub_its_lines_back) {
    const char *code = "int a;\n%s__attribute__((global))\nvoid k() {\n%s  R\"(\n\n)\"; }\n";
    Unnumbered first = unnumber_lines(bytes_view(text_format(code, "", "")), NULL);
    Unnumbered moved = unnumber_lines(bytes_view(text_format(code, "\n\n", "\n")), NULL);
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
        Bytes text = {0};
        for (uint64_t count = 1 + random_below(&seed, 30); count--;)
            bytes_format(&text, "%s", PIECES[random_below(&seed, COUNT_OF(PIECES))]);
        TextKeyOptions options = {.keeps_lines = round % 2, .witness = text};
        assert_true(hash_equal(text_key(text, options), text_key(text, options)));
        assert_true(pad_to_stable_lines(text, NULL).size >= text.size);
        arena_release(mark);
    }
}

RUN_TESTS(cmocka_unit_test(unused_plain_declarations_and_blank_lines_leave_the_key),
          cmocka_unit_test(anything_else_changes_the_key),
          cmocka_unit_test(context_can_make_a_prototype_matter),
          cmocka_unit_test(a_used_declaration_keeps_all_that_it_uses),
          cmocka_unit_test(constants_can_be_kept),
          cmocka_unit_test(lines_count_where_a_program_can_see_them),
          cmocka_unit_test(a_prototype_that_no_compiler_has_seen_stays_in),
          cmocka_unit_test(padding_adds_only_blank_lines_before_markers),
          cmocka_unit_test(unnumbered_text_ignores_moves_and_gives_a_stub_its_lines_back),
          cmocka_unit_test(garbage_is_keyed_without_harm))

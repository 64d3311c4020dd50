"""Of many random declarations, those that the text key leaves out change nothing in plain nvcc."""

import itertools
import random
import re

from harness import BUILT, NVCC, ProjectTest, kernel, object_contents

BEFORE = """typedef long i64; typedef float real; typedef bool flag; typedef const int fixed; typedef int &ref;
struct Pod { int a; }; struct Open; typedef struct Open *handle; enum Colour { RED }; class Big { virtual void f(); };
template <class T> struct Box { __attribute__((used)) static int emitted() { return 1; } }; typedef Box<int> boxed;
"""
AFTER = "int use(i64, real, flag, fixed, ref, Pod *, handle, Colour, Big *, boxed *) { return 0; }\n"

TYPES = ["int", "unsigned", "char", "unsigned char", "long long", "float", "double", "long double", "bool", "void", "i64", "real",
         "flag", "fixed", "ref", "Pod", "struct Pod", "Open", "handle", "Colour", "enum Colour", "Big", "boxed"]
VALUES = ["0", "1", "-1", "-1u", "300", "3u", "010", "0x7f", "0x80000000", "-0x80000000", "0xffffffffu", "4294967295u", "16777217",
          "9007199254740993", "1 << 4", "1 << 31", "1u << 31", "(1 << 40)", "1 << 2 * 3", "4 * 1024 * 1024", "65536 * 65536",
          "1.5", "0.1", "0.1f", "-.5f", "1e-3f", "1e300", "true", "nullptr", "'a'"]
WARNINGS = "-Wall,-Wextra,-Wconversion,-Wsign-conversion,-Wshadow,-Wdouble-promotion,-Weffc++,-Wzero-as-null-pointer-constant"


class Writer(random.Random):
    numbers = itertools.count()

    def pick(self, *choices):
        return self.choice(choices)

    def name(self):
        return f"n{next(self.numbers)}"

    def several(self, make, separator):
        return separator.join(make() for _ in range(self.randint(0, 3)))

    def value(self):
        return " = " + self.choice(VALUES)

    def type(self, may_define=False):
        if may_define and self.random() < 0.1:
            return self.pick(self.enum, lambda: self.struct(self.pick("", self.name()), False))()
        return self.pick("", "", "", "const ") + self.choice([*TYPES, f"struct {self.name()}"])

    def parameters(self):
        return "(" + self.several(lambda: self.type() + self.declarator(self.pick("", self.name())), ", ") + ")"

    def declarator(self, name):
        pointer = self.pick(" ", " ", " ", " *", " *const ", " &", " const ", " *__restrict__ ")
        if self.random() < 0.1:
            return f"{pointer}(*{name}){self.parameters()}"
        return pointer + name + self.pick("", "", "", "", "[4]", "[2][3]", "[]", f"[{self.choice(VALUES)}]")

    def struct(self, tag, nests=True):
        def member():
            return self.type(nests) + self.declarator(self.pick(self.name(), self.name(), "Pod", "")) + self.pick("", self.value()) + ";"
        return f"{self.pick('struct', 'union')} {tag} {{ {self.several(member, ' ')} }}"

    def enum(self):
        head = self.pick("", self.name(), f"class {self.name()}") + self.pick("", "", " : unsigned char", " : i64", " : bool")
        return f"enum {head} {{ {self.several(lambda: self.name() + self.pick('', self.value()), ', ')} }}"

    def declaration(self):
        return self.pick(
            lambda: self.struct(self.name()), self.enum, lambda: f"struct {self.name()}",
            lambda: f"typedef {self.type(True)}{self.declarator(self.name())}",
            lambda: f"using {self.name()} = {self.type()}{self.declarator('')}",
            lambda: f"{self.pick('', 'static ', 'extern ', 'constexpr ', 'inline constexpr ')}{self.type()} {self.name()}{self.value()}",
            lambda: self.pick("", 'extern "C" ') + self.type() + self.pick(" ", " *", " &", " *const ") + self.name() + self.parameters(),
        )() + ";"


class TestPlainDeclarations(ProjectTest):
    def compile(self, lines, *flags):
        self.write("plain.h", "\n".join(lines) + "\n")
        return self.call(NVCC, "-ccbin=g++", "-O2", "-c", "a.cu", *flags, status=None).stderr

    def test_what_is_left_out_changes_no_object_and_draws_no_warning(self):
        writer = Writer(1)
        everything = self.write("lines", "\n".join(writer.declaration() for _ in range(20000)))
        lines = self.call(BUILT / "tests/inert-lines", BEFORE, everything, AFTER).stdout.splitlines()
        self.write("a.cu", f'{BEFORE}#include "plain.h"\n{AFTER}{kernel("a")}')
        # Where cudafe++ has something to say, the key leaves nothing out.
        while faulty := set(re.findall(r"plain\.h\((\d+)\)", self.compile(lines, "-Xcudafe=--error_limit=99999"))):
            lines = [line for number, line in enumerate(lines, 1) if str(number) not in faulty]
        self.assertGreater(len(lines), 5000)
        results = [(self.compile(each, f"-Xcompiler={WARNINGS}"), object_contents(self.source / "a.o")) for each in (lines, [])]
        self.assertEqual(re.findall(r"plain\.h:\d.*\n.*", results[0][0])[:5], [])
        self.assertTrue(results[0][1] == results[1][1], "the objects differ")

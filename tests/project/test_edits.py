"""No edit may give a stale result. Reuse is forced on, and plain nvcc is the judge."""

import os
import re

import edits
from harness import NVCC, ProjectTest


class EditSuite(ProjectTest):
    lean = True

    nvcc = NVCC

    def setUp(self):
        super().setUp()
        self.env["FORGE_CACHE_ALWAYS"] = 1
        self.bare_tree(self.nvcc)
        self.write("runtime.h", edits.RUNTIME)

    def compile_edited(self, old="", new="", flags=()):
        self.assertTrue(old in edits.HEADER or old in edits.SOURCE)
        self.write("a.h", edits.HEADER.replace(old, new, 1) if old else edits.HEADER)
        self.write("a.cu", edits.SOURCE.replace(old, new, 1) if old not in edits.HEADER else edits.SOURCE)
        architecture = [] if any(flag.startswith("-arch") for flag in flags) else ["-arch=sm_80"]
        return self.compare_with_plain("a.cu", *architecture, *flags, nvcc=self.nvcc)

    def test_edits(self):
        # Every result stays in the cache, so each edit is also tried against all earlier ones.
        original = self.compile_edited()
        for old, new in edits.INERT:
            with self.subTest(new):
                self.assertEqual(self.compile_edited(old, new)[0], 0)
                self.assertRegex(self.reuse("cicc")[0], "^hit")
        for old, new in edits.CHANGES:
            with self.subTest(f"{old} -> {new}"):
                self.assertTrue(self.compile_edited(old, new) != original, "the edit changes nothing")
                self.assertNotRegex(str(self.reuse("cicc")), "cheaper|unknown|self-check")
        for flags in edits.FLAGS:
            with self.subTest(flags):
                self.assertEqual(self.compile_edited(flags=flags)[0], 0)

    def test_line_tables_and_relocatable_code_are_reused_and_right(self):
        for flag in ["-lineinfo", "-rdc=true"]:
            self.compile_edited(flags=[flag])
            for old, new in [edits.INERT[1], edits.INERT[7]]:
                self.compile_edited(old, new, [flag])
                self.assertRegex(self.reuse("cicc")[0], "^hit")
            for old, new in [("#pragma once", "#pragma once\n\n"), ("// before the kernel", "\n"), ("    data[0]", "      data[0]")]:
                self.compile_edited(old, new, [flag])

    def test_host_debug_info_has_the_lines_of_a_kernel_that_moved(self):
        self.write("a.h", edits.HEADER)
        for old, new in [("", ""), ("// before the kernel", "\n\n"), ("double d) {", "double d)\n\n{"), ("// in the kernel", "\n")]:
            self.write("a.cu", edits.SOURCE.replace(old, new, 1))
            command, tables = self.nvcc_command("a.cu", "-g", nvcc=self.nvcc), []
            for words in (command[5:], command):
                self.call(*words)
                tables.append(re.findall(r"(?m)^a\.cu +\d+ .*", self.call("objdump", "-WL", command[-1]).stdout))
            self.assertTrue(tables[0])
            self.assertEqual(tables[0], tables[1])
            if old == "// before the kernel":
                self.assertEqual(self.reuse("cicc"), ["hit: same device code"])


class TestEdits(EditSuite):
    pass


class TestEditsOnAnotherToolkit(EditSuite):
    nvcc = os.environ.get("TEST_OTHER_NVCC")

    @classmethod
    def setUpClass(cls):
        if not cls.nvcc:
            cls.skipTest(cls, "set TEST_OTHER_NVCC to the nvcc of another CUDA release")

    def test_one_cache_serves_two_toolkits(self):
        self.compile_edited()
        self.nvcc = NVCC
        self.bare_tree(NVCC)
        self.compile_edited()
        self.assertEqual(self.reuse("cicc"), ["miss: toolkit changed"])

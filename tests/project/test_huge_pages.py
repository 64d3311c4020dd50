"""The real tools ask the kernel for huge pages, and our own processes do not."""

import os
import re
import signal
import unittest
from pathlib import Path

from harness import LEAN, CompileTest, descendants, program
from watch import read


@unittest.skipUnless(Path("/sys/kernel/mm/transparent_hugepage").exists(), "the kernel has no transparent huge pages")
class TestHugePages(CompileTest):
    def asking(self, kills_first=False, reporting_order="-1", **env):
        """Each program of a compile that is held at an #include: whether it has asked, and its glibc settings."""
        header = self.source / "a.h"
        header.unlink()
        os.mkfifo(header)
        self.write("host/sys/module/page_reporting/parameters/page_reporting_order", reporting_order + "\n")
        compile = self.start(*self.nvcc_command("a.cu", *LEAN), FORGE_THREADS=1, FORGE_MEMORY="4G", FORGE_HOST_ROOT=self.source / "host", **env)
        if kills_first:
            with open(header, "w"):
                reader, = (pid for pid in descendants(compile.pid) if program(pid) == "cc1plus")
                os.mkfifo(self.source / "next.h")
                os.replace(self.source / "next.h", header)
                os.kill(reader, signal.SIGKILL)
        with open(header, "w") as held:
            seen = {program(pid): (bool(re.search(r"VmFlags:.* hg", read(f"/proc/{pid}/smaps"))),
                                   re.findall(r"glibc\.malloc\.(\w+=\d)", read(f"/proc/{pid}/environ")))
                    for pid in descendants(compile.pid)}
            self.write("plain.h", "")
            os.replace(self.source / "plain.h", header)
            held.write("\n")
        self.finish(compile, 0)
        return seen

    def test_the_compiler_asks_and_its_stand_in_does_not(self):
        seen = self.asking()
        self.assertEqual(seen["cc1plus"], (True, ["hugetlb=1"]))
        self.assertEqual(seen["forge-parallel"], (False, []))

    def test_the_users_other_settings_stay(self):
        self.assertEqual(self.asking(GLIBC_TUNABLES="glibc.malloc.mxfast=0")["cc1plus"], (True, ["hugetlb=1", "mxfast=0"]))

    def test_the_user_can_turn_it_off(self):
        self.assertEqual(self.asking(GLIBC_TUNABLES="glibc.malloc.hugetlb=0")["cc1plus"], (False, ["hugetlb=0"]))

    def test_a_stage_that_was_killed_is_tried_again_without(self):
        self.assertEqual(self.asking(kills_first=True)["cc1plus"], (False, []))

    def test_not_in_an_idle_machine_that_gives_free_pages_back(self):
        self.assertEqual(self.asking(reporting_order="9")["cc1plus"], (False, []))

"""Paths and files that are the user's, or another user's."""

import json
import os

from fake_builds import FakeBuildTest
from harness import kernel

NOBODY = 65534


class TestUserFiles(FakeBuildTest):
    def setting(self, section, key, *arguments, **keywords):
        return json.loads(self.helper("config", *arguments, **keywords).stdout)[section].get(key)

    def test_a_chosen_cache_folder_gains_one_entry_and_loses_none(self):
        self.bare_tree()
        self.write("a.cu", kernel("a"))
        names = ["statistics.json", "statistics.lock", "store-1/0/notes", "store-1/size", "history/00.jsonl"]
        own = {self.write(f"data/{name}", name): name for name in names}
        self.env["FORGE_CACHE_DIR"] = self.source / "data"
        self.call(*self.nvcc_command("a.cu"))
        self.helper("cache", "clear", self.tree)
        others = {path for path in (self.source / "data").rglob("*") if path.is_file() and "forge-parallel" not in path.parts}
        self.assertEqual({path: path.read_text() for path in others}, own)

    def test_the_history_of_the_release_is_still_found(self):
        self.bare_tree()
        record = {"version": 1, "source": "a.cu", "object": "a.cu.o", "flags": "", "stages": [["compile", "", 1.0, 900, True]]}
        self.write("data/history/80.jsonl", json.dumps(record, separators=(",", ":")))
        result = self.finish(self.fake("a.cu", 0, FORGE_CACHE_DIR=self.source / "data", FORGE_MEMORY="500M"))
        self.assertRegex(result.stderr, r"needs 9\d\d MiB")

    def test_settings_of_another_user_in_a_parent_folder(self):
        if os.geteuid():
            self.skipTest("making another user's file needs root")
        self.write("forge.json", '{"parallel": {"min_threads": 3}}')
        theirs = self.write("shared/forge.json", '{"parallel": {"min_threads": 7}}')
        project = self.write("shared/project/CMakeLists.txt", "").parent
        for foreign in (theirs, theirs.parent):
            os.chown(foreign, NOBODY, NOBODY)
            self.assertEqual(self.setting("parallel", "min_threads", cwd=project), 3)
            self.assertIn(f"ignoring {theirs}", self.helper("config", cwd=project).stderr)
            self.assertEqual(self.setting("parallel", "min_threads", cwd=theirs.parent), 7)  # a checkout of theirs
            os.chown(foreign, 0, 0)
        self.assertEqual(self.setting("parallel", "min_threads", cwd=project), 7)

    def test_a_tilde_means_home(self):
        self.env["HOME"] = home = self.top / "home"
        home.mkdir()
        self.write("forge.json", '{"cache": {"dir": "~/a"}, "compilation": {"dump_dir": "~", "source_cache": "b/~"}}')
        self.assertEqual(self.setting("cache", "dir"), f"{home}/a")
        self.assertEqual(self.setting("cache", "dir", FORGE_CACHE_DIR="~root/c"), os.path.expanduser("~root/c"))
        self.assertEqual(self.setting("compilation", "dump_dir"), str(home))
        self.assertEqual(self.setting("compilation", "source_cache"), f"{self.source}/b/~")
        self.assertIn("no home folder", self.helper("config", status=2, FORGE_CACHE_DIR="~no-such-user/c").stderr)
        self.helper("config", "--write=~/saved.json")
        self.fake_project(1)
        self.build(FORGE_STATE_DIR="~/state", FORGE_DEBUG_LOG="~/log")
        self.assertLessEqual({"saved.json", "state", "log"}, {path.name for path in home.iterdir()})

    def test_a_share_out_of_range(self):
        for share in (50, 1.01, -0.5):
            self.write("forge.json", json.dumps({"parallel": {"percentage": share}}))
            self.assertIn('"parallel.percentage" must be a number from 0 to 1', self.helper("threads", status=2).stderr)

    def test_a_build_folder_that_cmake_allows_no_custom_command_in(self):
        self.tree = self.top / "PR#1 <a>"
        self.write("a.c", "int a;")
        self.project("add_library(a a.c)", "C")
        self.configure()
        self.helper("build", self.tree)
        self.assertIn("a.c", (self.tree / "forge/compile_commands.json").read_text())

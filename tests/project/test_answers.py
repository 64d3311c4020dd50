"""explain, and what is said about settings that are not what was meant."""

import json
import re
import shutil

from fake_builds import FakeBuildTest
from harness import HELPER, LEAN, ROOT, CompileTest


class TestExplain(CompileTest):
    def explain(self, name, **keywords):
        return self.helper("explain", name, "--build", self.tree, **keywords)

    def test_it_answers_first_and_briefly(self):
        self.write("forge.json", '{"parallel": {"rules": [{"match": "a.cu", "memory": "1G"}]}}')
        flags = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (80, 86, 90)]
        self.compile(*flags)
        lines = self.explain("a.cu").stdout.splitlines()
        self.assertRegex(lines[0], r"^a\.cu was built in [\d.]+ s, using at most \d+ MiB\.$")
        self.assertEqual(lines[1], "Why its GPU code was compiled: first compile.")
        self.assertIn('"memory":"1G"', lines[3])
        self.assertLessEqual(len(lines), 12)
        self.assertNotRegex("\n".join(lines), "slot|cicc|key")
        self.compile(*flags)
        self.assertRegex(self.explain("a.cu", cwd=self.top).stdout, "^a.cu came from the cache")
        self.assertIn("came from the cache", json.loads(self.helper("explain", "a.cu", "--json", "--build", self.tree).stdout)["answer"])

    def test_a_changed_path_is_not_called_changed_flags(self):
        self.compile()
        (self.top / "link").symlink_to(self.source)
        self.call(*[str(word).replace(f"{self.source}/", f"{self.top}/link/") for word in self.nvcc_command("a.cu", *LEAN)])
        self.assertEqual(self.reuse("cicc"), ["miss: the file's path changed"])
        self.assertIn("Why its GPU code was compiled: the file's path changed.", self.explain("a.cu").stdout)
        self.compile("--use_fast_math")
        self.assertEqual(self.reuse("cicc"), ["miss: flags changed"])


class TestAnswers(FakeBuildTest):
    def warnings(self, **env):
        return self.helper("threads", **{"FORGE_THREADS": 1, **env}).stderr

    def test_an_unknown_file_is_an_error(self):
        self.assertIn("there is no file nowhere.cu", self.helper("explain", "nowhere.cu", status=2).stderr)
        self.fake_project(1, f"target_sources(objects PRIVATE {self.write('deep/a.c', '')})")
        self.assertIn("build it first", self.helper("explain", "deep/a.c", "--build", self.tree).stdout)
        self.build()
        for name, message in [("a.c", "there is no file a.c; did you mean deep/a.c?"), ("b.c", "there is no file b.c\n"),
                              (self.write("a.h", "").name, "a.h is not among the files compiled in")]:
            self.assertIn(message, self.helper("explain", name, "--build", self.tree, status=2).stderr)

    def test_a_mistyped_variable_is_named_with_the_nearest(self):
        for given, meant in [("THREDS", "THREADS"), ("NUM_THREADS", "THREADS"), ("JOBS", "THREADS"), ("MEM", "MEMORY"),
                             ("CACHEDIR", "CACHE_DIR"), ("CACHE_SIZE", "CACHE_MAX_SIZE"), ("state_dir", "STATE_DIR")]:
            self.assertIn(f"variable FORGE_{given}; did you mean FORGE_{meant}?", self.warnings(**{f"FORGE_{given}": 1}))
        self.assertIn("give CMake -DFORGE_PARALLEL=", self.warnings(FORGE_PARALLEL="OFF"))
        self.fake_project(3, "set(FORGE_OF_THIS_PROJECT 1)")
        self.assertEqual(re.findall("warning: unknown.*", self.configure("-DFORGE_MEMROY=1G").stderr),
                         ["warning: unknown CMake variable FORGE_MEMROY; did you mean FORGE_MEMORY?"])
        self.configure("-UFORGE_MEMROY")
        for command in (["cmake", "--build"], [HELPER, "build"]):
            self.build("--target", "clean")
            result = self.call(*command, self.tree, FORGE_THREDS=1)
            self.assertEqual((result.stdout + result.stderr).count("FORGE_THREDS"), 1, result)

    def test_no_variable_of_ours_is_called_unknown(self):
        names = {name for path in ROOT.glob("src/*/*.[ch]") if path.parent.name != "probe"
                 for name in re.findall(r'"(FORGE_[A-Z_0-9]*[A-Z0-9])"', path.read_text())}
        settings = set(re.findall(r'"(FORGE_\w+)"', (ROOT / "src/config/settings.c").read_text()))
        others = dict.fromkeys(names - settings - {"FORGE_DEBUG_OPTION"}, self.top / "value")
        self.assertIn("FORGE_WINDOW", others)
        self.assertEqual(self.warnings(**others, FORGE_DEBUG_OPTION="debug", FORGE_MODE="static"), "")

    def test_a_budget_above_the_machine_s(self):
        self.assertEqual(self.warnings(FORGE_MEMORY="10M"), "")
        self.assertRegex(self.warnings(FORGE_THREADS=4000), r"FORGE_THREADS asks for 4000 threads, but there \w+ only \d+ CPU")
        self.write("forge.json", '{"parallel": {"memory": "900T"}}')
        self.assertRegex(self.warnings(), r"forge.json allows .* of memory, but only .* is free")

    def test_comments_and_trailing_commas_are_named(self):
        for text, message in [('{\n  // Ours.\n  "cache": {}\n}', "2:3: JSON allows no comments"), ("/* a */ {}", "1:1: JSON allows no comments"),
                              ('{"cache": {"enabled": true # on\n}}', "no comments"), ("{}\n// End.", "2:1: JSON allows no comments"),
                              ('{"cache": {"enabled": true,\r\n}}', "2:1: JSON allows no trailing comma"),
                              ('{"parallel": {"rules": [{"match": "a"}, ]}}', "trailing comma; remove the one before this ]"),
                              (" \n", "the file is empty"), ("```json\n{}\n```", "Markdown"), ('{"cache": {"enabled": True}}', "true, false, null"),
                              ('{"version": "1"}', "must be the number 1"), ('{"cache": {"enabled": "true"}}', "true or false without quotes"),
                              ("{'cache': {}}", "plain double quotes"), ("{\u201ccache\u201d: {}}", "plain double quotes"),
                              ('{"cache": {"dir": "a//b,]" "enabled": true}}', "'}' expected")]:
            self.write("forge.json", text)
            self.assertIn(message, self.helper("config", status=2).stderr)

    def test_a_new_settings_file_takes_effect_without_a_configure(self):
        self.source = self.top / "a [1]/source"
        self.write("CMakeLists.txt", "")
        del self.env["FORGE_THREADS"]
        for generator in self.each_generator():
            self.fake_project(1, generator=generator)
            self.assertNotIn("Configuring", self.build().stdout)
            for folder, threads in [(self.source.parent, 7), (self.source, 5)]:
                (folder / "forge.json").write_text(json.dumps({"parallel": {"mode": "static", "threads": threads}}))
                self.assertIn(f"static mode, {threads} threads", self.build().stdout)
            (self.source / "forge.json").unlink()
            shutil.move(self.source.parent / "forge.json", self.top / "unused.json")
            self.assertIn("dynamic mode", self.helper("build", self.tree).stdout)
            self.assertNotRegex(self.helper("build", self.tree).stdout, "Configuring|globbed")

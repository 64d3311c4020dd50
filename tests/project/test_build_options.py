"""forge-parallel build takes what cmake --build takes."""

import json
import re

from fake_builds import FakeBuildTest
from harness import FAKE_STAGE

# Leaves the command line of the cmake --build above the compile in the file "above".
NOTE_ABOVE = 'pid=$$; while [ $pid -gt 1 ]; do tr "\\0" " " < /proc/$pid/cmdline; pid=$(cut -d" " -f4 /proc/$pid/stat); done > '


class TestBuildOptions(FakeBuildTest):
    def targets(self, *names):
        return "\n".join(f"add_library({name} OBJECT EXCLUDE_FROM_ALL {self.write(f'{name}.c', '').name})" for name in names)

    def built(self, *arguments, **env):
        self.forget_events()
        self.output = self.helper("build", *arguments, **env).stdout
        return sorted(self.started())

    def test_targets_verbose_and_clean_first(self):
        self.env["FORGE_CACHE"] = 0
        for generator in self.each_generator():
            self.fake_project(1, self.targets("a", "b", "c"), generator)
            self.assertEqual(self.built(self.tree, "-t", "a", "b"), ["a.c", "b.c"])
            self.assertNotIn(str(self.compiler), self.output)
            self.assertEqual(self.built(self.tree, "--target=a", "--target", "c", "-v"), ["c.c"])
            self.assertIn(str(self.compiler), self.output)
            self.assertEqual(self.built("--clean-first", "--target", "a", self.tree), ["a.c"])
            self.assertEqual(self.built("-j", self.tree, "-t", "b"), ["b.c"])

    def test_jobs_limit_compiles_and_custom_commands_and_do_not_stay(self):
        custom = f'foreach(i RANGE 8)\nadd_custom_target(t${{i}} ALL COMMAND "{FAKE_STAGE}" {self.top}/events custom 0.03 0)\nendforeach()'
        self.env.update(FORGE_CACHE=0, FORGE_THREADS=6, FORGE_MEMORY="8G", SECONDS_EACH=0.05, BEFORE=f"{NOTE_ABOVE}{self.top}/above")
        self.fake_project(6)
        self.built(self.tree, "-j2")
        self.assertLessEqual(self.most_at_once(), 2)
        self.assertGreater(int(re.search(r"--parallel (\d+)", (self.top / "above").read_text())[1]), 50)
        self.assertIn("2 threads", self.output)
        for generator in self.each_generator():
            self.fake_project(1, custom, generator)
            for options, most in [(["--parallel", "1"], 1), (["--", "-j", "3"], 3), (["--", "-j"], 8)]:
                self.assertEqual(self.built(self.tree, "--clean-first", *options).count("custom"), 9)
                self.assertLessEqual(self.most_at_once(), most)
                self.assertRegex((self.top / "above").read_text(), f"--parallel {most} -- [^-]")
        self.tree = self.top / "static"
        self.fake_project(1, options=["-DFORGE_MODE=static"])
        self.write("forge.json", "{}")
        self.built(self.tree, "-j", "1")
        self.assertIn("Configuring done", self.output)
        self.assertIn("pool forge_compile\n  depth = 6", self.ninja_text())

    def test_faults_are_named(self):
        for arguments, message in [(["-jx"], '-j must be a whole number'), (["-t"], "a value must follow --target"),
                                   (["--verbose=1"], "no value may follow --verbose"), (["-x"], "unknown option -x"), ([], "no build tree here"),
                                   (["--preset", "a"], "cannot read the presets")]:
            self.assertIn(message, self.helper("build", *arguments, status=2).stderr)
        self.assertIn("-j asks for 4000 threads", self.helper("build", "-j4000", status=2).stderr)
        self.assertIn("did you mean build?", self.helper("biuld", status=2).stderr)
        self.assertRegex(self.helper("help", "build").stdout, r"^forge-parallel build \[DIR\]")

    def test_a_preset_means_what_it_means_to_cmake(self):
        self.tree = self.top / "out/source-Ninja-main"
        self.fake_project(1, self.targets("a", "b"))
        self.write("CMakePresets.json", json.dumps({"version": 3, "configurePresets": [
            {"name": "base", "hidden": True, "generator": "Ninja", "environment": {"WHERE": "out", "A": "${presetName}", "B": "base", "C": "base"},
             "binaryDir": "${sourceParentDir}/$env{WHERE}/${sourceDirName}-${generator}-${presetName}"},
            {"name": "main", "inherits": "base", "environment": {"B": "main", "FORGE_CACHE": "0"}}]}))
        self.write("CMakeUserPresets.json", json.dumps({"version": 3, "buildPresets": [
            {"name": "first", "hidden": True, "targets": "a", "jobs": 1, "environment": {"D": "$penv{D}${dollar}$env{B}"}},
            {"name": "second", "hidden": True, "targets": ["b"], "cleanFirst": True, "verbose": True},
            {"name": "mine", "inherits": ["first", "second"], "configurePreset": "main", "environment": {"C": None}}]}))
        self.env.update(D="outer", TAG="", BEFORE=f'echo "$A $B $C $D" >> {self.top}/seen')
        self.call("cmake", "--build", "--preset", "mine")
        self.assertEqual(self.built("--preset", "mine"), ["a.c"])
        self.assertEqual((self.top / "seen").read_text(), 2 * "mine main  outer$main\n")
        self.assertRegex(self.output, f"(?s){self.compiler}.*1 thread ")
        self.assertEqual(self.built("--preset=mine", "-t", "b"), ["b.c"])
        self.assertIn('"mine"', self.helper("build", "--list-presets").stdout)
        self.assertRegex(self.helper("build", "--preset", "first", status=2).stderr, '(?s)no build preset "first".*"mine"')

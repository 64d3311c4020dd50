"""How wide forge-parallel build opens the build tool's -j, and what a failure does to the queue."""

import re

from fake_builds import FakeBuildTest
from harness import FAKE_STAGE, HELPER

ORDINARY = 4  # for the harness's two threads


class TestWindow(FakeBuildTest):
    def window(self, *prefix, **env):
        """The -j that the build tool gets, as the compiles below it see it."""
        self.build("--target", "clean")
        noting = ('pid=$$; while [ $pid -gt 1 ]; do tr "\\0" " " < /proc/$pid/cmdline; pid=$(cut -d" " -f4 /proc/$pid/stat); done '
                  f'> {self.top}/above.$$; mv {self.top}/above.$$ {self.top}/above')
        self.call(*prefix, HELPER, "build", self.tree, BEFORE=noting, **env)
        return int(re.search(r"--parallel (\d+)", (self.top / "above").read_text())[1])

    def custom_targets(self, count, form="add_custom_target(t${i} ALL COMMAND STAGE)"):
        form = form.replace("STAGE", f'"{FAKE_STAGE}" {self.top}/events custom 0.1 0')
        return f"foreach(i RANGE 1 {count})\n{form}\nendforeach()\n"

    def test_it_is_wide_unless_limits_or_the_ledger_forbid(self):
        self.env["FORGE_MEMORY"] = "8G"
        for generator in self.each_generator():
            folders = [self.write(f"folder{index}/CMakeLists.txt", "").parent.name for index in range(2 * ORDINARY)]
            self.fake_project(1, "include(CTest)\n" + "".join(f"add_subdirectory({name})\n" for name in folders), generator)
            self.assertGreater(self.window(), 50)
            self.assertLessEqual(self.window("prlimit", "--nofile=100"), 36)
            self.assertEqual(self.window("prlimit", "--fsize=1000000"), 2)
            (self.top / "open").mkdir(exist_ok=True)
            (self.top / "open").chmod(0o777)
            self.assertEqual(self.window(FORGE_STATE_DIR=self.top / "open"), 2)
            self.assertEqual(self.window(FORGE_SLOT_HELD=1), 1)
            self.configure("-DFORGE_PARALLEL=OFF", generator=generator)
            self.assertEqual(self.window(), 2)

    def test_custom_commands_that_a_new_configure_adds(self):
        for generator in self.each_generator():
            self.fake_project(1, generator=generator)
            lists = self.source / "CMakeLists.txt"
            self.wait_for(lambda lists=lists: (lists.touch(), lists.stat().st_mtime > (self.tree / "CMakeFiles/cmake.check_cache").stat().st_mtime + 0.1)[1])
            lists.write_text(lists.read_text() + self.custom_targets(12))
            self.helper("build", self.tree)
            self.assertEqual(len(self.started("custom")), 12)
            self.assertLessEqual(self.most_at_once("custom"), ORDINARY)

    def test_steps_after_links_when_the_pool_was_made_for_a_larger_budget(self):
        steps = "add_library(t${i} f00.c)\nadd_custom_command(TARGET t${i} POST_BUILD COMMAND STAGE)"
        self.env["FORGE_THREADS"] = 16
        self.fake_project(1, self.custom_targets(12, steps), "Ninja Multi-Config")
        self.helper("build", self.tree, "--config", "Release", FORGE_THREADS=2)
        self.assertLessEqual(self.most_at_once("custom"), ORDINARY)
        self.tree = self.top / "copies"
        self.fake_project(1, self.custom_targets(12, steps.replace("STAGE", "${CMAKE_COMMAND} -E copy CMakeCache.txt copy${i}")))
        self.assertGreater(self.window(FORGE_THREADS=2, FORGE_MEMORY="8G"), 50)

    def test_a_make_below_a_custom_command_or_a_compile(self):
        self.write("Makefile", f"STEPS = a b c d e f g h i j k l\nall: $(STEPS)\n$(STEPS):\n\t@'{FAKE_STAGE}' {self.top}/events sub 0.05 0\n")
        for body, env in [(f"add_custom_target(sub ALL COMMAND $(MAKE) -C {self.source})", {}),
                          ("", {"BEFORE": f'make -C {self.source} && [ -z "$MAKEFLAGS" ]'})]:
            self.forget_events()
            self.fake_project(1, body, "Unix Makefiles")
            self.build("--target", "clean")
            self.helper("build", self.tree, **env)
            self.assertEqual(len(self.started("sub")), 12)
            self.assertLessEqual(self.most_at_once("sub"), ORDINARY)

    def test_launchers_take_turns_if_the_ledger_is_lost_under_a_wide_window(self):
        self.fake_project(8, f"add_custom_target(spoil COMMAND chmod 777 {self.top}/state)\nadd_dependencies(objects spoil)")
        self.assertIn("cannot use the private folder", self.helper("build", self.tree, SECONDS_EACH=0.05).stdout)
        self.assertEqual((len(self.started()), self.most_at_once()), (8, 1))


class TestFailures(FakeBuildTest):
    def fails_once(self):
        return f"! mkdir {self.tree}/failed 2>/dev/null || {{ echo planted error; false; }}"

    def test_queued_work_ends_and_only_the_real_error_shows(self):
        for generator, keep_going in zip(self.each_generator(), ["-k0", "-k"]):
            self.fake_project(30, generator=generator)
            output = self.helper("build", self.tree, status=1, BEFORE=self.fails_once(), SECONDS_EACH=0.5).stdout
            self.assertLess(len(self.started()), 8)
            self.assertEqual((output.count("planted"), len(re.findall(r"FAILED|\*\*\*", output))), (1, 1), output)
            self.build("--target", "clean")
            (self.tree / "failed").rmdir()
            self.forget_events()
            self.helper("build", self.tree, "--", keep_going, status=1, BEFORE=self.fails_once())
            self.assertEqual(len(self.started()), 29)

    def test_a_custom_command_counts_by_its_status_not_its_words(self):
        self.script("step", f'until [ -e {self.top}/events ]; do sleep 0.01; done\necho "FAILED: something.o "\nexit $STATUS')
        self.fake_project(30, f"add_custom_target(step ALL COMMAND {self.source}/step)")
        self.helper("build", self.tree, status=1, STATUS=1, SECONDS_EACH=0.5)
        self.assertLess(len(self.started()), 15)
        self.helper("build", self.tree, STATUS=0)
        self.assertEqual(len(self.started()), 30)

    def test_a_flood_of_messages_is_passed_on_in_little_memory(self):
        self.fake_project(1)
        size = 100_000_000
        flood = self.launcher("f00.c", "sh", "-c", f"yes 'a.c:1:1: error: once more' | head -c {size} >&2; exit 1")
        measure = ("import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:], stderr=subprocess.PIPE)\n"
                   "print(sum(map(len, iter(lambda: child.stderr.read(1 << 20), b''))), os.wait4(child.pid, 0)[2].ru_maxrss)")
        passed_on, kibibytes = map(int, self.call("python3", "-c", measure, *flood).stdout.split())
        self.assertEqual(passed_on, size)
        self.assertLess(kibibytes * 1024, 1.5 * size)

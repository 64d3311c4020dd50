"""Builds that are stopped, killed, nested or upgraded, and the builds beside and after them."""

import os
import shutil
import signal
import time

from fake_builds import FakeBuildTest
from harness import HELPER, ROOT, descendants, kernel, program


class TestDeaths(FakeBuildTest):
    def test_nothing_outlives_a_killed_build(self):
        for generator in self.each_generator():
            self.fake_project(8, generator=generator)
            for command, victim in [((HELPER, "build"), "group"), ((HELPER, "build"), "top"), (("cmake", "--build"), "tool")]:
                with self.subTest(generator, victim=victim):
                    self.forget_events()
                    build = self.start_job(*command, self.tree, *(["-j16"] if victim == "tool" else []), SECONDS_EACH=60)
                    self.wait_for(lambda build=build: len(self.started()) == 2 and len(self.settled_launchers(build)) >= 8)
                    family = descendants(build.pid)
                    if victim == "group":
                        os.killpg(build.pid, signal.SIGKILL)
                    else:
                        os.kill(build.pid if victim == "top" else family[0], signal.SIGKILL)
                    self.wait_for(lambda family=family: not any(map(program, family)), 30)
                    self.assertEqual((len(self.started()), list(self.tree.rglob("*.o"))), (2, []))
            self.assertFalse((self.tree / "forge/timeline.jsonl").exists())

    def test_ctrl_c_ends_a_build_that_waits_for_another_and_has_said_so(self):
        self.env["FORGE_THREADS"] = 1
        self.fake_project(3)
        self.fake_project(3, tree=self.top / "other")
        self.start_build(self.top / "other", SECONDS_EACH=60)
        self.wait_for(self.started)
        waiter = self.start_job("ninja", "-C", self.tree)
        self.assertRegex(waiter.stderr.readline(), rf"waiting for a thread that another build holds \(process \d+ in {self.top}/other")
        os.killpg(waiter.pid, signal.SIGINT)
        self.assertNotEqual(self.finish(waiter, None).returncode, 0)
        self.assertEqual(len(self.started()), 1)

    def test_a_nested_build_needs_no_slot_even_with_a_cleared_environment(self):
        self.env["FORGE_THREADS"] = 1
        self.fake_project(1)
        self.fake_project(1, tree=self.top / "inner")
        nested = f"env -i PATH=$PATH FORGE_THREADS=1 FORGE_STATE_DIR=$FORGE_STATE_DIR cmake --build {self.top}/inner"
        self.build(BEFORE=nested)
        self.assertEqual(len(self.started()), 2)

    def test_a_new_helper_in_mid_compile_and_the_folder_of_a_killed_one(self):
        self.bare_tree()
        self.write("a.cu", kernel("a"))
        self.env.update(FORGE_THREADS=1, FORGE_CACHE=0)
        own = shutil.copy(HELPER, self.top / "helper")
        killed = self.start_job(*self.nvcc_command("a.cu"))
        self.wait_for_stage(killed.pid, "cudafe++")
        upgraded = self.start(own, *self.nvcc_command("a.cu")[1:])
        self.wait_for(lambda: program(upgraded.pid) == "helper")
        os.replace(shutil.copy(HELPER, self.top / "new"), own)
        (self.temporary / "forge-parallel-backup").mkdir()
        self.end_job(killed)
        self.finish(upgraded)
        self.call(*self.launcher("a.c", "true"))
        self.assertEqual([path.name for path in self.temporary.iterdir()], ["forge-parallel-backup"])


class TestStops(FakeBuildTest):
    def test_ctrl_z_pauses_one_build_and_fg_waits_for_slots(self):
        gate = self.top / "gate"
        for generator in self.each_generator():
            other = self.tree.with_suffix(".other")
            self.fake_project(4, generator=generator)
            self.fake_project(4, tree=other)
            first = self.start_build(TAG="first", SECONDS_EACH=60)
            self.wait_for(lambda: len(self.started("first")) == 2)
            os.killpg(first.pid, signal.SIGTSTP)
            self.wait_for(lambda: not self.running("first"))
            second = self.start_build(other, TAG="second", BEFORE=f"echo >> {gate}; while [ -e {gate} ]; do sleep 0.02; done")
            self.wait_for(lambda: gate.exists() and gate.read_text() == "\n\n")
            os.killpg(first.pid, signal.SIGCONT)
            time.sleep(0.5)
            self.wait_for(lambda: not self.running("first"), 20)
            self.assertEqual(len(self.started()), 2)
            os.killpg(second.pid, signal.SIGINT)
            self.finish(second, -signal.SIGINT)
            gate.unlink()
            self.wait_for(lambda: len(self.running("first")) == 2)
            self.end_job(first)

    def test_ctrl_z_and_fg_while_ninja_is_starting_commands(self):
        self.fake_project(60)
        build = self.start_build()
        for _ in range(30):
            for number in (signal.SIGTSTP, signal.SIGCONT):
                time.sleep(0.005)
                os.killpg(build.pid, number)
        self.finish(build)
        self.assertEqual(len(self.started()), 60)

    def test_a_stopped_build_gives_up_memory_that_another_cannot_do_without(self):
        self.env["FORGE_MEMORY"] = "100M"
        self.write("forge.json", '{"parallel": {"rules": [{"match": "*", "memory": "70M"}]}}')
        for generator in self.each_generator():
            self.fake_project(1, generator=generator)
            hold = f"x = 'x' * 60_000_000; open('{self.tree}/full', 'w'); import time; time.sleep(60)"
            first = self.start_build(TAG="first", BEFORE=f'! mkdir {self.tree}/once || {{ SECONDS_EACH=0; python3 -c "{hold}"; }}')
            self.wait_for((self.tree / "full").exists)
            time.sleep(0.3)
            os.killpg(first.pid, signal.SIGTSTP)
            self.finish(self.fake("other", 0))
            os.killpg(first.pid, signal.SIGCONT)
            self.finish(first)
            results = [run["result"] for record in self.timeline() if record["source"] == "f00.c" for run in record["runs"]]
            self.assertEqual(results, ["restarted", "done"])


class TestSharedState(FakeBuildTest):
    def test_messages_do_not_reach_the_ledger_when_streams_are_closed(self):
        self.fake_project(1)
        self.call("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *self.launcher("a.c", "sh", "-c", "echo planted; echo planted >&2"))
        for path in [*(self.top / "state").iterdir(), self.tree / "forge/timeline.jsonl"]:
            self.assertNotIn(b"planted", path.read_bytes())

    def test_a_ledger_of_another_boot_is_not_believed(self):
        if self.call("unshare", "-m", "true", status=None).returncode:
            self.skipTest("another boot id needs root and a mount namespace")
        self.env["FORGE_THREADS"] = 1
        self.fake_project(1)
        boot = self.write("boot_id", "another\n")
        earlier = self.start_job("unshare", "-m", "sh", "-c", f'mount --bind {boot} /proc/sys/kernel/random/boot_id && exec "$@"', "sh",
                                 *self.launcher("a.c", "sleep", "600"))
        self.wait_for_stage(earlier.pid, "sleep")
        time.sleep(0.1)
        earlier.send_signal(signal.SIGSTOP)  # it keeps its ticket, but cannot enter it again
        self.build()

    def test_zeros_in_the_timeline_and_the_history_hide_nothing(self):
        self.fake_project(3)
        self.helper("build", self.tree)
        for path in self.top.rglob("*.jsonl"):
            path.write_bytes(path.read_bytes() + bytes(50))
        (self.source / "f01.c").touch()
        self.helper("build", self.tree, MEBIBYTES=100, SECONDS_EACH=0.2)
        self.assertRegex(self.helper("report", self.tree).stdout, r"^1 job")
        self.assertRegex(self.helper("pools", "--build", self.tree, "--json", FORGE_MEMORY="150M").stdout, r'"forge_heavy": 2\b')

    def test_a_seeded_slice_of_the_chaos_run(self):
        self.call("python3", "-B", ROOT / "tests/benchmarks/chaos.py", "--helper", HELPER, "--builds", 8, "--nvcc-every", 0, "--grace", 5)

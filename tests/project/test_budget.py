"""Slots, memory, kills and order."""

import os
import pty
import signal
import subprocess
import time

from fake_builds import FakeBuildTest
from harness import (FAKE_STAGE, HELPER, MIB, MODULE, NVCC, TWO_ARCHITECTURES, ProjectTest, Watch, descendants,
                     kernel, object_contents, program)

SLOW_KERNEL = """__global__ void slow(float *x) {
#pragma unroll
    for (int i = 0; i < 200; i++) x[i] = sinf(x[i / 2]);
}
"""
MORE_ARCHITECTURES = [*TWO_ARCHITECTURES, "-gencode=arch=compute_75,code=sm_75", "-gencode=arch=compute_86,code=sm_86"]


class BudgetTest(FakeBuildTest):
    def setUp(self):
        super().setUp()
        self.bare_tree()

    def finish_all(self, processes):
        return [self.finish(process) for process in processes]


class TestMemory(BudgetTest):
    def mix(self):
        self.forget_events()
        with Watch() as watch:
            jobs = [self.fake(f"heavy{i}", 1.5, 400) for i in range(4)] + [self.fake(f"light{i}", 0.3, 10) for i in range(24)]
            self.finish_all(jobs)
        if "ASAN_OPTIONS" not in os.environ:  # which makes every launcher megabytes larger
            self.assertLessEqual(watch.peak, 1024 * MIB)
        self.assertEqual(len(self.events("end")), 28)

    def test_heavy_files_stay_in_budget_while_light_ones_fill_the_rest(self):
        self.env.update(FORGE_THREADS=8, FORGE_MEMORY="1G")
        self.mix()
        self.mix()
        self.assertEqual(len(self.events("start")), 28)  # with a history, nothing is restarted
        self.assertIn(self.most_at_once("heavy"), (2, 3))  # two peaks fit, and a third can start to grow
        self.assertEqual(self.most_at_once(), 8)

    def test_stages_whose_peaks_do_not_fit_together_overlap_by_their_history(self):
        self.env["FORGE_MEMORY"] = "300M"
        for name in "ab":
            self.finish(self.fake(name, 1.5, 160))
        (self.top / "events").unlink()
        with Watch() as watch:
            self.finish_all([self.fake(name, 1.5, 160) for name in "ab"])
        self.assertEqual((len(self.events("start")), self.most_at_once()), (2, 2))
        self.assertLessEqual(watch.peak, 300 * MIB)

    def test_a_rule_states_memory(self):
        self.write("forge.json", '{"parallel": {"memory": "8G", "rules": [{"match": "heavy", "memory": "6G"}]}}')
        self.finish_all([self.fake(f"heavy{i}", 0.2, FORGE_THREADS=4) for i in range(3)])
        self.assertEqual(self.most_at_once(), 1)

    def test_a_file_over_the_whole_budget_runs_alone(self):
        self.env.update(FORGE_THREADS=4, FORGE_MEMORY="400M")
        for _ in range(2):
            self.forget_events()
            giant, *_ = self.finish_all([self.fake("giant", 0.6, 600)] + [self.fake(f"light{i}", 0.1) for i in range(4)])
            self.assertRegex(giant.stderr, r"giant \(compile\) needs 6\d\d MiB, more than the whole budget of 400 MiB")
        start, end = ([time for name, time, _ in self.events(kind) if name == "giant"][0] for kind in ("start", "end"))
        self.assertEqual([name for name, time, _ in self.events("start") + self.events("end") if start < time < end], [])

    def test_free_memory_is_read_at_build_time(self):
        self.write("forge.json", '{"parallel": {"rules": [{"match": "*", "memory": "1G"}]}}')
        for gibibytes, expected in [(6, 4), (3, 2)]:
            self.forget_events()
            self.write("host/proc/meminfo", f"MemAvailable: {gibibytes << 20} kB\n")
            self.finish_all([self.fake(f"f{i}", 0.6, FORGE_THREADS=4, FORGE_HOST_ROOT=self.source / "host") for i in range(4)])
            self.assertEqual(self.most_at_once(), expected)

    def test_history_puts_heavy_targets_in_the_heavy_pool(self):
        self.write("heavy.c", "")
        self.write("light.c", "")
        self.finish_all([self.fake("heavy.c", 0.1, 300), self.fake("light.c", 0.1, 10)])
        self.project("add_library(heavy heavy.c)\nadd_library(light light.c)", "C")
        self.configure(FORGE_MEMORY="700M", FORGE_THREADS=8)
        self.assertEqual(self.ninja_text().count("pool = forge_heavy"), 1)
        self.assertIn("pool forge_heavy\n  depth = 3", self.ninja_text())


class TestKills(BudgetTest):
    def setUp(self):
        super().setUp()
        self.write("slow.cu", SLOW_KERNEL)
        self.output = self.tree / "slow.cu.o"

    def test_a_killed_stage_or_stand_in_or_nvcc_is_retried(self):
        self.env["FORGE_CACHE"] = 0
        command = self.nvcc_command("slow.cu", *TWO_ARCHITECTURES)
        self.call(*command[5:])
        expected = object_contents(self.output)
        for victim, message in [("cicc", r"slow.cu \(cicc \d+\) was killed.* peak of .* budget of .*more room"),
                                ("cc1plus", "was killed"), ("stand-in", "nvcc was killed"), ("nvcc", "nvcc was killed")]:
            self.output.unlink()
            launcher = self.start(*command)
            pid = self.wait_for_stage(launcher.pid, "cicc")
            if victim == "stand-in":
                pid = next(other for other in descendants(launcher.pid)[::-1] if pid in descendants(other))
            elif victim != "cicc":
                pid = self.wait_for_stage(launcher.pid, victim)
            os.kill(pid, signal.SIGKILL)
            self.assertRegex(self.finish(launcher).stderr, message)
            self.assertEqual(object_contents(self.output), expected)

    def test_retries_are_bounded_and_the_peak_is_remembered(self):
        dies = self.script("dies", f'"{FAKE_STAGE}" {self.top}/events dies 0.1 300\nkill -KILL $$')
        result = self.call(*self.launcher("dies", dies), status=-signal.SIGKILL)
        self.assertEqual(len(self.events("start")), 3)
        self.assertIn("giving up", result.stderr)
        self.assertRegex("".join(path.read_text() for path in self.top.glob("user-cache/**/history/*")), r',30\d,false')

    def test_a_compile_error_is_not_retried(self):
        self.write("bad.cu", '__global__ void bad() { asm("nonsense;"); }')
        self.call(*self.nvcc_command("bad.cu"), status=255)
        self.assertEqual([run["result"] for run in self.timeline()[0]["runs"] if run["stage"] == "ptxas"], ["failed"])

    def test_survivors_count_and_then_the_slot_is_freed(self):
        self.env["FORGE_THREADS"] = 1
        holder = self.fake("holder", 60)
        survivor = self.wait_for(lambda: self.events("start"))[0][2]
        waiter = self.fake("waiter", 0)
        time.sleep(0.1)
        holder.kill()
        time.sleep(1)
        self.assertEqual(len(self.events("start")), 1)
        os.kill(survivor, signal.SIGKILL)
        self.finish(waiter)
        self.finish(holder, -signal.SIGKILL)

    def test_an_interrupt_leaves_nothing(self):
        for send in (os.killpg, os.kill):
            self.output.write_text("half an object")
            launcher = self.start(*self.nvcc_command("slow.cu", *MORE_ARCHITECTURES), options={
                "start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)})
            self.wait_for_stage(launcher.pid, "cicc")
            family = descendants(launcher.pid)
            send(launcher.pid, signal.SIGINT)
            self.finish(launcher, -signal.SIGINT)
            self.assertEqual([pid for pid in family if program(pid)], [])
            self.assertEqual(list(self.temporary.iterdir()), [])
            self.assertFalse(self.output.exists())

    def test_a_full_temporary_folder_is_named(self):
        if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
            self.skipTest("a small file system needs a mount namespace")
        for size in ["64k", "1m"]:
            result = self.call("unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={size} none "$TMPDIR" && exec "$@"', "sh",
                               *self.nvcc_command("slow.cu"), status=None)
            self.assertNotEqual(result.returncode, 0)
            self.assertEqual(result.stderr.count(f"the temporary folder {self.temporary} is full"), 1, result.stderr)
            self.assertNotIn("memory", result.stderr)


class TestThreadsOfOthers(BudgetTest):
    def test_the_projects_own_thread_flags(self):
        self.write("a.cu", kernel("a"))
        self.write("options", "--threads=8")
        self.env["FORGE_CACHE"] = 0
        for flags, env in [(["-t0"], {}), ([], {"NVCC_APPEND_FLAGS": "-t 8"}), (["-optf", "options"], {})]:
            with self.subTest(flags), Watch() as watch:
                self.assertEqual(self.call(*self.nvcc_command("a.cu", *MORE_ARCHITECTURES, *flags), **env).stderr, "")
            self.assertEqual(watch.most_stages, 2)
        with Watch() as watch:
            self.call(*self.launcher("a.cu", "env", NVCC, *MORE_ARCHITECTURES, "-t8", "-c", "a.cu"))
        self.assertEqual(watch.most_stages, 1)
        self.compare_with_plain("a.cu", "-Xcompiler", "-t")

    def test_jobserver_tokens_are_taken_and_given_back(self):
        self.write("slow.cu", SLOW_KERNEL)
        fifo = self.top / "jobserver"
        os.mkfifo(fifo)
        server = os.open(fifo, os.O_RDWR | os.O_NONBLOCK)
        self.addCleanup(os.close, server)
        self.env.update(FORGE_THREADS=8, FORGE_CACHE=0)
        for address, kills in [(f"fifo:{fifo}", False), (f"{server},{server}", True)]:
            os.write(server, b"+")
            with Watch() as watch:
                launcher = self.start(*self.nvcc_command("slow.cu", *MORE_ARCHITECTURES), options={"pass_fds": [server]},
                                      MAKEFLAGS=f" -j2 --jobserver-auth={address}")
                if kills:
                    self.wait_for_stage(launcher.pid, "cicc", [self.wait_for_stage(launcher.pid, "cicc")])
                    for pid in descendants(launcher.pid):
                        if program(pid) == "forge-parallel":
                            os.kill(pid, signal.SIGKILL)
                self.finish(launcher)
            self.assertEqual(os.read(server, 9), b"+")
            if not kills:  # a killed stand-in's token is free a moment before its stage has been ended
                self.assertEqual(watch.most_stages, 2)


class FakeCompilerTest(ProjectTest):
    def fake_project(self, seconds):
        """Sources whose compiler is the fake stage, for as long as each one's text says."""
        compiler = self.script("compiler", f'for last; do :; done\n"{FAKE_STAGE}" {self.top}/events "${{last##*/}}" "$(cat $last)" 0\n'
                                           'exec "$@" -E')
        names = [self.write(f"f{index:02}.c", str(time)).name for index, time in enumerate(seconds)]
        self.project(f"set(CMAKE_C_COMPILER_LAUNCHER {compiler})\nadd_library(all_of_it OBJECT {' '.join(names)})", "C")


class TestFirstWave(FakeCompilerTest):
    def test_a_straggler_listed_last_starts_in_the_first_wave(self):
        self.fake_project([0.05] * 20 + [1])
        self.configure()
        total = 22 if self.call("ninja", "--version").stdout.startswith("1.11") else 23  # 1.13 counts one more
        self.assertRegex(self.helper("build", self.tree).stdout, rf"(?s)\[22/{total}\].*\nforge-parallel: finished in .* 21 jobs")
        self.build("--target", "clean")
        (self.top / "events").unlink()
        self.helper("build", self.tree)
        self.assertIn("f20.c", [name for name, _, _ in self.events("start")[:2]])


class TestWholeBuilds(FakeCompilerTest):
    def test_progress_on_a_terminal_and_failure(self):
        self.fake_project([1, 1, 1])
        self.configure()
        reader, terminal = pty.openpty()
        self.helper("build", self.tree, options={"stdout": terminal}, TERM="xterm")
        screen = b""
        while b"finished in" not in screen:
            screen += os.read(reader, 1 << 16)
        self.assertRegex(screen, rb"\d files? waiting.*\n2 of 2 threads busy, memory .*\n.*Doing.*\n.* a whole compile .* f0\d\.c")
        self.assertRegex(self.helper("build", self.tree).stdout, r"finished in [\d.]+ s\n$")
        self.write("f00.c", "#error planted")
        self.assertRegex(self.helper("build", self.tree, status=1).stdout, r"(?s)planted.*forge-parallel: failed")

    def test_two_trees_and_a_nested_project_share_one_budget(self):
        self.fake_project([0.2] * 5)
        outer = self.source / "outer"
        self.write("outer/CMakeLists.txt", f"""cmake_minimum_required(VERSION 4.4)
            project(outer NONE)
            include("{MODULE}")
            include(ExternalProject)
            ExternalProject_Add(inner SOURCE_DIR "{self.source}" INSTALL_COMMAND ""
                                CMAKE_ARGS "-DFORGE_PARALLEL_EXECUTABLE={HELPER}")""")
        self.configure()
        self.call("cmake", "-S", outer, "-B", self.top / "outer", "-G", "Ninja", f"-DFORGE_PARALLEL_EXECUTABLE={HELPER}")
        self.build("--target", "inner-prefix/src/inner-stamp/inner-configure", tree=self.top / "outer")
        with Watch() as watch:
            for build in [self.start("cmake", "--build", tree, "-j64") for tree in (self.tree, self.top / "outer")]:
                self.finish(build)
        self.assertEqual((len(self.events("end")), watch.most_stages), (10, 2))

    def test_device_links_are_counted_and_get_no_threads(self):
        self.write("a.cu", "__device__ int value();\n__global__ void a(int *p) { *p = value(); }\nint main() {}")
        self.write("b.cu", "__device__ int value() { return 1; }")
        self.project("add_executable(app a.cu b.cu)\nset_property(TARGET app PROPERTY CUDA_SEPARABLE_COMPILATION ON)")
        self.configure("-DCMAKE_CUDA_ARCHITECTURES=80;90")
        with Watch() as watch:
            self.build()
        links = [command for command in watch.nvcc_commands if "-dlink" in command]
        self.assertEqual({command.count("--threads") for command in links}, {0})
        self.assertIn("link", [record["runs"][0]["stage"] for record in self.timeline() if "device_link" in record["object"]])

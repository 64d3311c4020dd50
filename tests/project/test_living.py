"""Living in someone's project: it builds as it would without us."""

import json
import os
import pty
import re
import signal
import socket

from harness import (FOUR_ARCHITECTURES, MODULE, NVCC, TWO_ARCHITECTURES, ProjectTest, Watch, host_compiler, kernel, real_nvcc,
                     object_contents, optional_tool)


class TestOtherPeoplesSettings(ProjectTest):
    lean = True

    def test_the_parents_pools_stay_and_ours_exist_once(self):
        for pools in ["set_property(GLOBAL PROPERTY JOB_POOLS own=3)", "set(CMAKE_JOB_POOLS own=3)"]:
            for name in "ab":
                self.write(f"{name}/{name}.c", f"int {name};")
                self.write(f"{name}/CMakeLists.txt", f'include("{MODULE}")\nadd_library({name} {name}.c)')
            self.project(f"add_subdirectory(a)\nadd_subdirectory(b)\n{pools}\n"
                         "set_property(TARGET a PROPERTY JOB_POOL_COMPILE own)", "C", include=False)
            self.configure()
            text = self.ninja_text()
            self.assertEqual(sorted(re.findall(r"^pool (\w+)", text, re.M)), ["forge_compile", "forge_heavy", "forge_link", "own"])
            self.assertEqual((text.count("pool = own"), text.count("pool = forge_compile")), (1, 2))  # b.c and the database
            self.build()

    def test_another_launcher_runs_once_with_the_same_arguments(self):
        self.write("a.cu", kernel("a"))
        wrapper = self.script("wrapper", f'echo "$MARK $*" >> {self.top}/calls\nexec "$@"')
        self.project(f'add_library(a a.cu)\nset_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "cd . && MARK=1 {wrapper}")', include=False)
        for switch in ["OFF", "ON"]:
            self.configure(f"-DFORGE_PARALLEL={switch}", f"-DCMAKE_PROJECT_INCLUDE={MODULE}", FOUR_ARCHITECTURES)
            self.build()
        plain, ours = (self.top / "calls").read_text().splitlines()
        self.assertEqual(plain, ours)
        self.assertEqual(len(self.timeline()), 4)  # the compile, and three steps of the archive

    def test_clang_as_the_cuda_compiler_gets_no_nvcc_flag(self):
        clang = optional_tool("clang++")
        self.write("a.cu", "__attribute__((global)) void a() {}")
        # Stated by hand, as CMake's own checks would need a toolkit as old as this clang.
        self.project(f'set(CMAKE_CUDA_COMPILER "{clang}")\nset(CMAKE_CUDA_COMPILER_ID Clang)', "NONE")
        self.configure()
        self.call(*self.launcher("a.cu", clang, "-nocudainc", "-nocudalib", "--cuda-device-only", "--cuda-gpu-arch=sm_75",
                                 "--cuda-gpu-arch=sm_80", "-w", "-fsyntax-only", "a.cu"), NVCC_THREADS=2)
        self.assertEqual([run["stage"] for run in self.timeline()[0]["runs"]], ["compile"])


class TestCompilerCaches(ProjectTest):
    def cached_project(self, extra=""):
        self.write("a.h", "")
        self.write("a.cu", '#include "a.h"\n' + kernel("a"))
        self.write("b.cu", kernel("b"))
        self.project("add_library(a a.cu b.cu)\n" + extra)

    def ccache_counts(self):
        counts = dict(line.split("\t") for line in self.call("ccache", "--print-stats").stdout.splitlines())
        self.call("ccache", "--zero-stats")
        return int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]), int(counts["cache_miss"])

    def check_ccache(self, *options, **env):
        optional_tool("ccache")
        self.configure(FOUR_ARCHITECTURES, *options, **env)
        self.ccache_counts()
        with Watch() as watch:
            self.build("-j64", FORGE_THREADS=3)
        self.assertEqual((watch.most_stages, self.ccache_counts()), (3, (0, 2)))
        self.build("--clean-first", FORGE_THREADS=1, FORGE_MEMORY="2G")
        self.assertEqual(self.ccache_counts(), (2, 0))

    def test_ccache_by_variable_shares_hits_and_misses_get_our_reuse(self):
        self.cached_project()
        self.env["FORGE_CACHE_ALWAYS"] = 1
        self.check_ccache("-DCMAKE_CUDA_COMPILER_LAUNCHER=ccache")
        self.write("a.h", "void a_new_function(int);\n")
        self.build()
        self.assertEqual((self.ccache_counts(), self.reuse("cicc")), ((0, 1), ["hit: proved unaffected"] * 4))
        self.configure(FOUR_ARCHITECTURES, "-DFORGE_PARALLEL=OFF")
        self.build("--clean-first")
        self.assertEqual(self.ccache_counts(), (2, 0))

    def test_ccache_by_environment(self):
        self.cached_project()
        self.check_ccache(CMAKE_CUDA_COMPILER_LAUNCHER="ccache")

    def test_ccache_by_rule(self):
        self.cached_project("set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ccache)")
        self.check_ccache()

    def test_ccache_keeps_its_own_prefix(self):
        self.bare_tree()
        self.write("a.cu", kernel("a"))
        prefix = self.script("prefix", f'echo >> {self.top}/calls\nexec "$@"')
        self.call(*self.launcher("a.cu", optional_tool("ccache"), NVCC, "-c", "a.cu", "-o", "a.o"), CCACHE_PREFIX=prefix)
        self.assertEqual((self.top / "calls").read_text(), "\n")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class TestSccache(ProjectTest):
    lean = True

    def setUp(self):
        super().setUp()
        self.sccache = optional_tool("sccache")
        if tuple(map(int, re.findall(r"\d+", self.call(self.sccache, "--version").stdout)[:2])) < (0, 9):
            self.skipTest("sccache knows cicc and ptxas from 0.9; set TEST_SCCACHE to a newer one")
        self.env.update(SCCACHE_DIR=self.top / "sccache", SCCACHE_SERVER_PORT=free_port())
        self.addCleanup(lambda: self.call(self.sccache, "--stop-server", status=None))
        for name in "ab":
            self.write(f"{name}.cu", kernel(name))
        self.project("add_library(a a.cu b.cu)")

    def hits(self):
        return json.loads(self.call(self.sccache, "--show-stats", "--stats-format=json").stdout)["stats"]["cache_hits"]["counts"]

    def test_in_front_of_nvcc(self):
        self.configure(f"-DCMAKE_CUDA_COMPILER_LAUNCHER={self.sccache}")
        self.build("-j64", FORGE_THREADS=1)
        first, second = sorted((record["runs"][0]["start"], record["runs"][0]["end"]) for record in self.timeline()[:2])
        self.assertLessEqual(first[1], second[0])
        self.build("--clean-first", FORGE_THREADS=5)
        self.assertEqual(self.hits()["CUDA"], 2)

    def test_two_trees_share_stages_through_redis(self):
        port = free_port()
        redis = self.start(optional_tool("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "")
        self.addCleanup(lambda: (redis.terminate(), redis.communicate()))
        while "Ready to accept" not in redis.stdout.readline():
            self.assertIsNone(redis.poll())
        self.env.update(SCCACHE_REDIS_ENDPOINT=f"tcp://127.0.0.1:{port}", FORGE_STAGE_LAUNCHER=self.sccache)
        objects = []
        for name, switch in [("first", "ON"), ("second", "ON"), ("plain", "OFF")]:
            if name == "second":  # a new server and an empty cache, as on another machine
                self.env["XDG_CACHE_HOME"] = self.top / "other-cache"
                self.call(self.sccache, "--stop-server")
            self.configure(f"-DFORGE_PARALLEL={switch}", tree=self.top / name)
            self.build(tree=self.top / name)
            objects.append(object_contents(self.top / name / "CMakeFiles/a.dir/a.cu.o"))
        self.assertIn("redis", self.call(self.sccache, "--show-stats").stdout)
        self.assertEqual(sum(self.hits().values()), 4)
        self.assertEqual(len(set(objects)), 1)


class TestPassingThrough(ProjectTest):
    lean = True

    def setUp(self):
        super().setUp()
        self.bare_tree()

    def test_warnings_errors_and_status(self):
        slow_for_the_first = """template <int N> __global__ void k(float *x) {
            int unused[N];
            #pragma unroll
            for (int i = 0; i < N; i++) x[0] = sinf(x[0]);
        }
        #if __CUDA_ARCH__ == 800
        template __global__ void k<100>(float *);
        #elif __CUDA_ARCH__ == 900
        template __global__ void k<1>(float *);
        #endif
        """
        for status, text in [(0, slow_for_the_first + "__global__ void a() { int unused; }"),
                             (2, "__global__ void a() { missing(); }"),
                             (1, "#include <missing.h>"),
                             (1, "__global__ void a() {\n#ifdef __CUDA_ARCH__\nmissing();\n#endif\n}"),
                             (1, "__global__ void a() {\n#if __CUDA_ARCH__ == 900\nmissing();\n#endif\n}")]:
            self.write("a.cu", text)
            result = self.compare_with_plain("a.cu", *TWO_ARCHITECTURES)
            self.assertEqual(result[0], status)
            self.assertTrue(result[2])

    def test_colours_on_a_terminal(self):
        self.write("a.cu", "#warning colourful\n__global__ void a() { int unused; }")
        command, screens = self.nvcc_command("a.cu", *TWO_ARCHITECTURES), []
        for words in (command[5:], command):
            reader, terminal = pty.openpty()
            self.call(*words, options={"stderr": terminal}, TERM="xterm")
            os.close(terminal)
            screens.append(os.read(reader, 1 << 16))
            os.close(reader)
        self.assertIn(b"\033[", screens[0])
        self.assertEqual(sorted(screens[0].splitlines()), sorted(screens[1].splitlines()))

    def test_signals_and_statuses_of_any_compiler(self):
        self.call(*self.launcher("a.c", "sh", "-c", "exit 42"), status=42)
        self.call(*self.launcher("a.c", "sh", "-c", "kill -SEGV $$"), status=-signal.SIGSEGV)
        self.assertIn("cannot run", self.call(*self.launcher("a.c", "no-such-compiler"), status=127).stderr)
        result = self.call(*self.launcher("a.c", "sh", "-c", "echo out; echo err >&2"))
        self.assertEqual((result.stdout, result.stderr), ("out\n", "err\n"))

    def test_every_kind_of_architecture_and_unknown_flags(self):
        self.write("a.cu", kernel("a"))
        for flags in [["-gencode=arch=compute_90,code=compute_90", "-gencode=arch=compute_90a,code=sm_90a"],
                      ["-gencode=arch=compute_120a,code=sm_120a"], ["-arch=all-major"], ["-arch=native"],
                      ["--no-such-flag"], ["-Xptxas=--no-such-flag"], ["-forward-unknown-to-host-compiler", "-fwrapv"],
                      ["-ccbin", os.path.dirname(host_compiler())], ["-dc"]]:
            with self.subTest(flags):
                self.compare_with_plain("a.cu", *flags)
                self.assertTrue("--no-such-flag" in flags or "cudafe++" in [run["stage"] for run in self.timeline()[-1]["runs"]])

    def test_native_architecture_behind_a_script(self):
        self.write("a.cu", kernel("a"))
        for name, line, stage in [("forwards", "# A comment.", "ptxas"), ("acts", "test -d /", "compile")]:
            with self.subTest(name):
                nvcc = self.script(f"{name}/nvcc", f'\n{line}\nexec {real_nvcc()} "$@"\n')
                self.bare_tree(nvcc)
                self.compare_with_plain("a.cu", "-arch=native", nvcc=nvcc)
                self.assertIn(stage, [run["stage"] for run in self.timeline()[-1]["runs"]])

    def test_options_files_and_flag_variables(self):
        self.write("a.cu", 'static_assert(sizeof(TEXT) == 4, "");\n' + kernel("a"))
        self.write("options", '"-DTEXT=unsigned int"\n' + "\n".join(TWO_ARCHITECTURES))
        self.assertEqual(self.compare_with_plain("a.cu", "--options-file", "options", NVCC_PREPEND_FLAGS=f" -ccbin={host_compiler()} -w")[0], 0)
        self.assertIn("cicc", [run["stage"] for run in self.timeline()[-1]["runs"]])
        self.write("options", f"-DTEXT=int -ccbin {host_compiler()}")
        self.assertEqual(self.compare_with_plain("a.cu", "--options-file", "options")[0], 0)

    def test_a_state_folder_of_others_is_not_used(self):
        shared = self.top / "shared"
        shared.mkdir()
        shared.chmod(0o777)
        result = self.call(*self.launcher("a.c", "true"), FORGE_STATE_DIR=shared)
        self.assertIn("outside the budget", result.stderr)
        self.assertEqual(list(shared.iterdir()), [])


class TestAwkwardProjects(ProjectTest):
    lean = True

    def objects_both_ways(self, *options, generator="Ninja", **env):
        results = []
        for switch in ["OFF", "ON"]:
            self.configure(f"-DFORGE_PARALLEL={switch}", "-DCMAKE_CUDA_ARCHITECTURES=80;90", *options, generator=generator)
            self.build("--clean-first", "-j1", **env)
            paths = [path for suffix in ("o", "o.d") for path in sorted(self.tree.rglob(f"*.cu.{suffix}"))]
            results.append({path: object_contents(path) for path in paths})
        self.assertEqual(results[0], results[1])
        return results[1]

    def test_spaces_accents_quotes_and_backslashes(self):
        self.source, self.tree = self.top / "sourcé (1)", self.top / "build trée"
        self.write("à b/é k.cu", '__device__ char text[] = TEXT;\n' + kernel("a"))
        self.project('add_library(a "à b/é k.cu")\ntarget_compile_definitions(a PRIVATE [[TEXT="a \\\\n b\'cd"]])')
        (self.top / "t m p").mkdir()
        self.assertTrue(self.objects_both_ways(generator="Unix Makefiles", TMPDIR=self.top / "t m p"))

    def test_same_names_and_one_source_twice(self):
        self.write("x/kernel.cu", "__global__ void x(int *p) { *p = VALUE; }")
        self.write("y/kernel.cu", "__global__ void y(int *p) { *p = VALUE; }")
        self.project("foreach(value 1 2)\nadd_library(l${value} x/kernel.cu y/kernel.cu)\n"
                     "target_compile_definitions(l${value} PRIVATE VALUE=${value})\nendforeach()")
        for flags in ["", "--keep"]:
            self.assertEqual(len(set(self.objects_both_ways(f"-DCMAKE_CUDA_FLAGS={flags}").values())), 4)

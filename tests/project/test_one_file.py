"""One file uses idle slots, and its object is still plain nvcc's."""

import contextlib
import os
import time

from harness import LEAN, NVCC, TWO_ARCHITECTURES, CompileTest, descendants, object_contents, program
from random_edits import sections_of

# Only the size of its text marks a file as worth it, on a machine of any speed.
LARGE = 'inline const char *padding() { return ""\n' + f'"{"x" * 4000}"\n' * 670 + "; }\n"
# The device code is slow enough for the stages ahead to start first.
SLOW = """template <class T> __global__ void slow(T *x) {
#pragma unroll
    for (int i = 0; i < 250; i++) x[i] = x[i + 1] / x[i + 2] + STEP;
}
void launch(float *x) { slow<<<1, 1>>>(x); }
"""
# Enough kernels for cicc to split them, and for ptxas to take a second.
MANY = SLOW.replace("class T", "class T, int N = 0").replace("STEP", "N") + "".join(
    f"template __global__ void slow<float, {n}>(float *);\n" for n in range(1, 12))


class OneFileTest(CompileTest):
    def setUp(self):
        super().setUp()
        self.env.update(FORGE_CACHE_ALWAYS=0, FORGE_THREADS=4)

    def runs(self, stage):
        return [run for run in self.timeline()[-1]["runs"] if run["stage"] == stage]


class TestKernelEdits(OneFileTest):
    def test_the_host_compile_is_reused_and_no_key_pass_runs(self):
        for flags in [[], ["-rdc=true", "-O2"], ["-lineinfo", *TWO_ARCHITECTURES]]:
            for body in ["* 3", "* 5 + x[1] / x[2]; x[3] = x[4] * x[5]"]:
                self.write("a.cu", self.SOURCE.replace("* 3", body))
                self.compare(*flags)
            self.assertEqual((set(self.reuse("cicc")), self.reuse("host")), ({"miss: device code changed"}, ["hit: same tokens"]))
            self.assertEqual(self.runs("key") + self.runs("host"), [])

    def test_architectures_with_equal_text_are_still_compiled_apart(self):
        self.write("a.cu", "__global__ void a(float *x) { *x = sinpif(*x); }")
        self.compare_with_plain("a.cu", "-gencode=arch=compute_80,code=compute_80", "-gencode=arch=compute_86,code=compute_86")
        self.assertEqual(len(self.runs("cicc")), 2)

    def test_host_warnings_come_back_with_today_s_lines(self):
        for lines, body, reuse in [(0, "* 3", "miss"), (0, "* 5", "hit"), (1, "* 5", "miss")]:
            self.write("a.h", "\n" * lines + "int f(int unused) { return 1; }")
            self.write("a.cu", self.SOURCE.replace("* 3", body))
            self.assertIn("unused", self.compare("-Xcompiler=-Wextra,-Wall")[2])
            self.assertRegex(self.reuse("host")[0], f"^{reuse}")


class TestStagesAhead(OneFileTest):
    def edit(self, step, rest="", *flags, **env):
        self.write("a.h", LARGE)
        self.write("a.cu", '#include "a.h"\n' + SLOW.replace("STEP", str(step)) + rest)
        return self.compare(*flags, **env)

    def test_right_guesses_run_each_stage_once_and_early(self):
        for architectures, flags in [(1, []), (2, TWO_ARCHITECTURES)]:
            for step, rest in [(1, ""), (2, "static int more() { return 1; } int (*kept)() = more;")]:
                self.edit(step, rest, *flags, FORGE_THREADS=4 * architectures)
                (host,) = self.runs("host")
                self.assertEqual(len(self.runs("cicc")), architectures)
                self.assertLess(host["start"], max(run["end"] for run in self.runs("ptxas")))
                self.assertEqual([reuse.split(":")[0] for reuse in self.reuse("cicc") + self.reuse("host")], ["miss"] * (architectures + 1))
            self.assertEqual(len(self.runs("preprocess")), 1 + 2 * architectures)

    def test_a_first_compile_makes_its_stub_beside_cudafe(self):
        self.edit(1, "namespace { __device__ int state; __global__ void hidden() { state++; } }\n"
                     "void use() { hidden<<<1, 1>>>(); }")
        self.assertEqual((len(self.runs("key")), len(self.runs("host"))), (1, 1))
        self.assertLess(self.runs("key")[0]["queued"], self.runs("cicc")[0]["start"])

    def test_wrong_guesses_change_nothing(self):
        for flags in [TWO_ARCHITECTURES, []]:
            self.edit(1, "", *flags)
            self.edit(1, "void other(double *x) { slow<<<1, 1>>>(x); }", *flags)
            self.write("a.cu", "int first_symbol;\n" + (self.source / "a.cu").read_text())
            self.compare(*flags)
            self.assertIn("missing", self.edit(1, "__global__ void bad() {\n#ifdef __CUDA_ARCH__\nmissing();\n#endif\n}", *flags)[2])
        self.assertIn("never", self.edit(1, "__global__ void warns() { int never; } int f(int idle) { return 0; }", "-Xcompiler=-Wall,-Wextra")[2])
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_nothing_runs_ahead_without_an_idle_slot(self):
        self.edit(1, FORGE_THREADS=2)
        other = self.fake("other.c", 60)
        self.wait_for(lambda: self.events("start"))
        self.edit(2, "int more;", FORGE_THREADS=2)
        self.assertEqual((len(self.runs("preprocess")), self.runs("key")), (2, []))
        other.terminate()
        self.finish(other, None)

    def test_the_host_compile_of_a_last_file_with_large_ptx_does_not_wait_for_ptxas(self):
        self.env["FORGE_THREADS"] = 2
        comment = "/* " + "x" * 60000 + " */"
        self.write("a.h", LARGE)
        self.write("a.cu", '#include "a.h"\n' + MANY + "".join(f'__global__ void k{i}() {{ asm volatile("{comment}"); }}\n' for i in range(20)))
        self.compare(*TWO_ARCHITECTURES)
        (host,) = self.runs("host")
        self.assertLess(host["queued"], max(run["end"] for run in self.runs("ptxas")))


class TestSplitting(OneFileTest):
    def setUp(self):
        super().setUp()
        if "--frandom-seed" not in self.call(NVCC, "--help").stdout:
            self.skipTest("stages are split from CUDA 12.9")
        self.output = self.tree / "a.cu.o"

    def cubin(self, step, *, plain=False, keeps_object=True, **env):
        """The PTX is large, but quick to assemble."""
        comment = "/* " + "x" * 60000 + " */"
        self.write("a.cu", "".join(f'__global__ void k{i}(float *x) {{ asm volatile("{comment}"); *x = *x / x[{i}] + {step}; }}\n' for i in range(20)))
        command = ["-cubin" if word == "-c" else word for word in self.nvcc_command("a.cu", *LEAN)]
        if not keeps_object:
            self.output.unlink(missing_ok=True)
        self.call(*command[5 * plain:], **env)
        return object_contents(self.output)

    def test_a_rebuild_has_the_same_instructions_and_is_never_given_to_a_first_build(self):
        def instructions(cubin):
            return {name.split()[1]: code for name, code in sections_of(cubin).items() if " .text." in name}
        self.assertTrue(self.cubin(1, plain=True) == self.cubin(1, keeps_object=False))
        plain, split = self.cubin(2, plain=True), self.cubin(2)
        self.assertEqual((plain == split, len(instructions(plain)), instructions(plain) == instructions(split)), (False, 20, True))
        self.assertTrue(self.cubin(2) == split and self.reuse("compile") == ["hit: nothing changed"])
        self.assertTrue(self.cubin(2, keeps_object=False) == plain)

    def test_the_setting_splits_cicc_too_and_its_code_is_the_same_under_any_load(self):
        self.env.update(FORGE_SPLIT_COMPILE=1, FORGE_DUMP_DIR=self.top / "dump")
        texts = []
        for threads in [1, 6]:
            self.cubin(1, keeps_object=False, FORGE_THREADS=threads, FORGE_CACHE_DIR=self.top / f"cache{threads}")
            texts.append(next(self.top.glob("dump/*/cicc.*.ptx")).read_text())
        self.assertTrue(texts[0] == texts[1])
        self.cubin(1, FORGE_SPLIT_COMPILE=0, FORGE_CACHE_DIR=self.top / "cache6")
        self.assertEqual(self.reuse("cicc"), ["miss: flags changed"])

    def test_a_split_cicc_with_one_slot_keeps_to_one_cpu(self):
        self.write("a.cu", MANY)
        compile = self.start(*self.nvcc_command("a.cu", *LEAN), FORGE_SPLIT_COMPILE=1, FORGE_THREADS=1)
        widths = []
        while compile.poll() is None:
            time.sleep(0.01)
            with contextlib.suppress(OSError):
                for threads in (os.listdir(f"/proc/{pid}/task") for pid in descendants(compile.pid) if program(pid) == "cicc"):
                    widths += [len(set().union(*(os.sched_getaffinity(int(thread)) for thread in threads)))] * (len(threads) > 1)
        self.finish(compile, 0)
        self.assertEqual(widths[-1:], [1])

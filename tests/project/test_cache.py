"""What the cache reuses, what it says about it, and how it fails."""

import json
import os
import shutil
import subprocess

from harness import LEAN, NVCC, ROOT, TWO_ARCHITECTURES, CompileTest, NeedsGpu, ProjectTest, host_compiler, object_contents, real_nvcc

HOST_IS_CLANG = "clang" in os.environ.get("TEST_HOST_COMPILER", "")


class TestReuse(CompileTest):
    def test_each_kind_of_edit_and_its_reason(self):
        for name, text, cicc, ptxas, host in [
            ("a.h", "int old();", "miss: first compile", "miss", "miss"),
            ("a.h", "// A comment.\nint old();", "hit: same tokens", "hit", "hit"),
            ("a.h", "void a_new_function(int);\n", "hit: proved unaffected", "hit", "hit"),
            ("a.h", "struct Unused { int a; };\nenum { NEW };\n", "hit: proved unaffected", "hit", "hit"),
            ("a.h", "inline int idle() { return 1; }\n", "hit: proved unaffected", "hit", "hit"),
            ("a.h", "template <class T> __device__ T unused() { return 1; }\n", "hit: same device code", "hit", "miss"),
            ("a.cu", self.SOURCE + "int on_host() { return 1; }\n", "hit: proved unaffected", "hit", "miss"),
            ("a.cu", self.SOURCE.replace("* 3", "* 5"), "miss: device code changed", "miss", "hit"),
        ]:
            self.write(name, text)
            self.compare()
            self.assertEqual(self.reuse("cicc"), [cicc], text)
            self.assertEqual([self.reuse(stage)[0].split(":")[0] for stage in ("ptxas", "host")], [ptxas, host], text)
        self.assertIn("miss: device code changed", self.helper("explain", "a.cu", "--build", self.tree).stdout)
        totals = json.loads(self.helper("cache", self.tree, "--json").stdout)
        self.assertEqual(totals["stages"]["cicc"]["hits"], {"same tokens": 1, "proved unaffected": 4, "same device code": 1})
        self.assertGreater(totals["seconds_saved"], 0)
        self.assertRegex(self.helper("cache", "clear", cwd=self.tree).stdout, "in 0 entries\nhits +0")
        self.assertTrue(list(self.cache.glob("history/*")))

    def test_files_with_the_same_opening_share_one_proof(self):
        self.write("b.cu", self.SOURCE.replace("void a", "void b"))
        proofs = []
        for header in ["int old();", "int old(); int fresh(int);"]:
            self.write("a.h", header)
            for name in ["a.cu", "b.cu"]:
                self.compare_with_plain(name, *LEAN)
                proofs.append(sum(run["arch"] == "proof" for run in self.timeline()[-1]["runs"]))
        # Under Clang the host key holds positions, and so the main file's name.
        self.assertEqual(proofs, [0, 0, 4, HOST_IS_CLANG])
        self.assertEqual(self.reuse("cicc") + self.reuse("host"), ["hit: proved unaffected"] * 2)

    def test_line_tables_follow_only_the_files_that_hold_device_code(self):
        self.write("device.h", "__device__ __noinline__ float f(float x) { return x * x; }")
        self.write("a.cu", '#include "a.h"\n#include "device.h"\n__global__ void a(float *x) { *x = f(*x); }')
        for flags in [["-lineinfo"], ["-lineinfo", "-rdc=true"]]:
            for name, expected in [("a.h", "miss"), ("a.h", "hit: same tokens"), ("device.h", "miss")]:
                self.write(name, "// A comment.\n" + (self.source / name).read_text() + "\nint on_host();" * (expected == "miss"))
                self.compare(*flags)
                self.assertRegex(self.reuse("cicc")[0], f"^{expected}")

    def test_a_header_that_one_architecture_includes(self):
        self.write("a.cu", '__global__ void a(int *p) {\n#if __CUDA_ARCH__ == 900\n#include "a.h"\n#endif\n}\n')
        for text in ["", "*p = 1;"]:
            self.write("a.h", text)
            self.compare(*TWO_ARCHITECTURES)
        self.assertEqual(sorted(self.reuse("cicc")), ["hit: same input", "miss: device code changed"])

    def test_warnings_keep_their_lines_on_a_hit(self):
        for blank_lines in range(3):
            self.write("a.h", "\n" * blank_lines + "inline __device__ void f() { int unused; }\n")
            self.assertIn(f"a.h({blank_lines + 1}): warning", self.compare()[2])
        self.assertEqual(self.reuse("cicc"), ["hit: same device code"])

    def test_the_host_compiler_s_view_of_unused_declarations(self):
        for flags, text, host in [(["-O2"], "const int UNUSED = 1;", "hit"), (["-O2"], "constexpr long UNUSED = 8 << 30;", "miss"),
                                  (["-Xcompiler=-Wpadded,-Wno-error"], "struct Unused { char a; int b; };", "hit" if HOST_IS_CLANG else "miss")]:
            for header in ["", text]:
                self.write("a.h", header)
                self.compare(*flags)
            self.assertRegex(self.reuse("host")[0], f"^{host}")

    def test_another_gcc_on_the_path_counts_if_nvcc_ignores_nvcc_ccbin(self):
        self.write("a.h", "#ifdef WHICH\nint which = WHICH;\n#endif")
        for which in (1, 2):
            gcc = self.script(f"{which}/gcc", f'exec {host_compiler()} -DWHICH={which} "$@"')
            self.assertEqual(self.compare(PATH=f"{gcc.parent}:{self.env['PATH']}")[0], 0)

    def test_idle_slots_compile_while_the_key_is_computed(self):
        slow = ('#include "a.h"\n__global__ void a(float *x) {\n#pragma unroll\n'
                "for (int i = 0; i < 80; i++) x[i] = sinf(x[i + 1]) + STEP; }\n")
        self.write("a.cu", slow)
        for header, threads, reuse, runs in [("#define STEP 1", 3, "miss: first compile", ["done"]),
                                             ("#define STEP 2", 3, "miss: device code changed", ["done"]),
                                             ("#define STEP 2\ntemplate <int> void f() {}", 2, "hit: same device code", ["cancelled"]),
                                             ("#define STEP 2\ntemplate <int> void g() {}", 1, "hit: same device code", [])]:
            self.write("a.h", header)
            self.compare(FORGE_THREADS=threads)
            record = self.timeline()[-1]["runs"]
            compiles = [run for run in record if run["stage"] == "cicc"]
            self.assertEqual((self.reuse("cicc"), [run["result"] for run in compiles]), ([reuse], runs))
            for key_pass in [run for run in record if (run["stage"], run["arch"]) == ("key", compiles[0]["arch"])] if runs else []:
                self.assertLess(compiles[0]["start"], key_pass["end"])
            totals = json.loads(self.helper("report", self.tree, "--json").stdout)["totals"]
            self.assertLessEqual(totals["chain_seconds"], totals["wall_seconds"])

    def test_ptxas_verbose_output_on_a_hit(self):
        first = self.compile("-Xptxas=-v")
        self.forget_whole_result()
        second = self.compile("-Xptxas=-v")
        self.assertIn("registers", first.stderr)
        self.assertEqual((second.stderr, self.reuse("ptxas")), (first.stderr, ["hit: same input"]))

    def test_a_file_with_no_external_symbol(self):
        if "--frandom-seed" not in self.call(NVCC, "--help").stdout:
            self.skipTest("before CUDA 12.9 such a file always misses")
        self.write("a.cu", '#include "a.h"\nnamespace { __device__ int count; }\n'
                           "template <class T> __global__ void k(T *p) { *p = count++; }\ntemplate __global__ void k(int *);")
        self.compile()
        self.write("a.h", "template <int> void unused() {}")
        self.compile()
        self.assertEqual(self.reuse("cicc"), ["hit: same device code"])

    def test_a_quick_optimiser_gets_no_key_pass(self):
        command = self.nvcc_command("a.cu")  # with all of cuda_runtime.h, parsing is most of the work
        self.call(*command, FORGE_CACHE_ALWAYS=0)
        self.write("a.h", "template <int> void unused() {}")
        self.call(*command, FORGE_CACHE_ALWAYS=0)
        self.assertEqual(self.reuse("cicc") + self.reuse("ptxas"), ["miss: cheaper to compile than to look up", "hit: same input"])


class TestCacheLimits(CompileTest):
    def test_what_is_bypassed_has_a_reason(self):
        for flags, stage, reason in [(["-G"], "cicc", "device debug info (-G)"), (["-g"], "host", "host debug info (-g)"),
                                     (["-dlto", "-rdc=true"], "cicc", "link-time optimisation (-dlto)"),
                                     (["--keep"], "cicc", "intermediate files are kept (--keep)"),
                                     (["-Xptxas=--disable-optimizer-constants"], "ptxas", "unknown flag --disable-optimizer-constants (-Xptxas)"),
                                     (["-Xcompiler=--coverage"], "host", "unknown flag --coverage (-Xcompiler)")]:
            self.compile(*flags)
            self.assertEqual(self.reuse(stage), [f"miss: {reason}"])

    def test_flags_and_targets_that_keep_their_stages(self):
        seed = ["-frandom-seed=1"] if "--frandom-seed" in self.call(NVCC, "--help").stdout else []
        newer = [["-static-global-template-stub=false"], ["-Ofc=min"]] if seed else []
        for flags in [*newer, ["--split-compile=2"], ["-Xcompiler=-ffile-prefix-map=/a=/b,-fdebug-prefix-map=/a=/b"], ["-arch=sm_90a"]]:
            self.compile(*flags)
            self.forget_whole_result()
            self.compare(*flags)
            self.assertEqual([entry for entry in self.timeline()[-1]["reuse"] if not entry["hit"] and entry["stage"] != "compile"], [])
        self.assertEqual(len(self.reuse("cicc")), 2)
        for target in ["-ptx", "-cubin", "-fatbin"]:
            command = [target if word == "-c" else word for word in self.nvcc_command("a.cu", *LEAN)]
            self.call(*command[5:])
            expected = command[-1].read_bytes()
            for reuse in [None, None, "compile"]:
                if not reuse:
                    self.forget_whole_result()
                command[-1].unlink()
                self.call(*command)
                self.assertEqual(command[-1].read_bytes(), expected)
                self.assertRegex(self.reuse(reuse or "cicc")[0], "^hit|first compile|flags changed")
            self.assertEqual([entry["hit"] for entry in self.timeline()[-2]["reuse"]][:-1], [True] * (1 + ["-ptx", "-cubin", "-fatbin"].index(target)))

    def test_restrict_passes_the_self_check(self):
        for flags in [["-restrict"], []]:
            for header in ["", "template <int> void unused() {}"]:
                self.write("a.h", header)
                self.compare(*flags)
            self.assertEqual(self.reuse("cicc"), ["hit: same device code"])

    def test_damage_and_an_unwritable_folder_are_misses(self):
        self.compile()
        for entry in self.cache.glob("store-*/??/*"):
            entry.write_bytes(entry.read_bytes()[:-1] + b"?!")
        self.compare()
        self.assertEqual(self.reuse("cicc"), ["miss: first compile"])
        self.compare(FORGE_CACHE_DIR="/proc/nowhere")

    def test_a_full_disk_is_a_miss(self):
        if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
            self.skipTest("a small file system needs a mount namespace")
        expected = self.compare(FORGE_CACHE=0)[3]
        self.call("unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=16k none "$FORGE_CACHE_DIR" && "$@" && "$@"', "sh",
                  *self.nvcc_command("a.cu", *LEAN), FORGE_CACHE_DIR=self.write("small/file", "").parent)
        self.assertEqual(object_contents(self.tree / "a.cu.o"), expected)

    def test_trees_share_a_folder_at_the_same_time(self):
        self.env["FORGE_CACHE_DIR"] = self.top / "shared"
        launchers = []
        for name in ["first", "second", "third"]:
            self.tree = self.top / name
            self.bare_tree()
            launchers.append(self.nvcc_command("a.cu", *LEAN))
        for process in [self.start(*command) for command in launchers[:2]]:
            self.finish(process)
        self.compare()
        self.assertEqual(self.reuse("cicc"), ["hit: same input"])

    def toolkit_with(self, cicc_script):
        """A copy of nvcc whose cicc is a script in front of the real one."""
        plan = dict(line[3:].split("=", 1) for line in self.call(NVCC, "--dryrun", "-c", "a.cu").stderr.splitlines() if "=" in line)
        real = plan["CICC_PATH"]
        self.script("toolkit/stage/cicc", cicc_script.replace("CICC", f"{real}/cicc"))
        names = ["NVVMIR_LIBRARY_DIR", "PATH", "INCLUDES", "SYSTEM_INCLUDES"]
        self.write("toolkit/nvcc.profile", f"CICC_PATH = {self.source}/toolkit/stage\n"
                   + "".join(f"{name} = {plan[name]}\n" for name in names if name in plan))
        nvcc = shutil.copy(real_nvcc(), self.source / "toolkit/nvcc")
        self.bare_tree(nvcc)
        return nvcc

    def test_a_changed_toolkit_misses(self):
        for comment, expected in [("", "miss: first compile"), ("# upgraded\n", "miss: toolkit changed")]:
            self.compare(nvcc=self.toolkit_with(comment + 'exec CICC "$@"'))
            self.assertEqual(self.reuse("cicc"), [expected])

    def test_a_toolkit_with_a_blind_key_is_not_trusted(self):
        nvcc = self.toolkit_with('CICC "$@" || exit\nfor word; do [ "$last" = -o ] && out=$word; last=$word; done\n'
                                 '[ "$last" != -lto ] || echo same > "$out"')
        for function in ["* 5", "* 7"]:
            self.write("a.cu", self.SOURCE.replace("* 3", function))
            self.compare(nvcc=nvcc)
        self.assertEqual(self.reuse("cicc"), ["miss: toolkit failed the self-check"])


class SampleTest(ProjectTest):
    def builds_with_each_kind_of_hit(self, architecture):
        """Yields the program after each."""
        shutil.copytree(ROOT / "samples/kernels", self.source, dirs_exist_ok=True)
        self.project("add_executable(kernels main.cpp gemm.cu sort.cu statistics.cu)", "CXX CUDA")
        self.env.update(FORGE_CACHE_ALWAYS=1, FORGE_THREADS=8)
        self.configure(f"-DCMAKE_CUDA_ARCHITECTURES={architecture}")
        for addition, expected in [("", "miss: first compile"), ("// A comment.\n", "hit: same input"),
                                   ("void a_new_function();\n", "hit: proved unaffected"),
                                   ("template <int> struct Unused {};\n", "hit: same device code")]:
            self.write("kernels.h", (self.source / "kernels.h").read_text() + addition)
            self.build()
            gemm = self.reuses_of_gemm()[0]
            self.assertEqual(f"{'hit' if gemm['hit'] else 'miss'}: {gemm['reason']}", expected)
            yield self.tree / "kernels"
        for split in [0, 1]:
            self.write("gemm.cuh", (self.source / "gemm.cuh").read_text().replace("__syncthreads();", "__syncthreads(); __threadfence();"))
            self.build(FORGE_SPLIT_COMPILE=split)
            self.assertEqual([self.reuse(stage)[0].split(":")[0] for stage in ("ptxas", "host")], ["miss", "hit"])
            yield self.tree / "kernels"
        gemm = self.tree / "CMakeFiles/kernels.dir/gemm.cu.o"
        stored = gemm.read_bytes()
        self.build("--clean-first", FORGE_SPLIT_COMPILE=1)
        self.assertEqual([(reuse["hit"], reuse["reason"]) for reuse in self.reuses_of_gemm()], [(True, "nothing changed")])
        self.assertTrue(gemm.read_bytes() == stored)
        yield self.tree / "kernels"

    def reuses_of_gemm(self):
        return [record for record in self.timeline() if record["source"] == "gemm.cu"][-1]["reuse"]


class TestReusedCodeOnAGpu(NeedsGpu, SampleTest):
    def test_the_sample_is_right_after_each_kind_of_hit(self):
        for sample in self.builds_with_each_kind_of_hit("native"):
            self.assertEqual(self.call(sample).stdout.count("right"), 3)


class TestReusedSample(SampleTest):
    def test_each_kind_of_hit_without_a_gpu(self):
        self.assertEqual(len(list(self.builds_with_each_kind_of_hit(90))), 7)

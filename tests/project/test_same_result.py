"""Whatever stands around nvcc, and whatever the edit, the result is plain nvcc's."""

import json
import os
import re
import shutil
from pathlib import Path

from harness import HELPER, LEAN, NVCC, CompileTest, ProjectTest, host_compiler, kernel, optional_tool, real_nvcc
from random_edits import compare_edits

STRICT = ["-O2", "-Werror=all-warnings"]


class TestUnusedDeclarations(CompileTest):
    def edit(self, *versions, flags=("-O2",)):
        """Each version is the header, and what follows the kernel. Returns the last result."""
        for header, rest in versions:
            self.write("a.h", header)
            self.write("a.cu", self.SOURCE + rest)
            result = self.compare(*flags)
        return result

    def test_a_warning_or_error_that_only_one_tool_gives(self):
        for flags, versions, message in [
            (STRICT, [("", ""), ("", "constexpr int SIZE = 256;")], "#177"),
            (STRICT, [("static __device__ int f(int x) { return x; }", ""), ("", "static __device__ int f(int x) { return x; }")], "#177"),
            (["-O2"], [("", ""), ("constexpr unsigned long BYTES = 8 << 30;", "")], "a.h"),
            (["-O2"], [("", ""), ('extern "C" void cexp(float *, const float *);', "")], "cexp"),
            (["-O2"], [("typedef struct { int a; } *Handle;", ""), ("typedef struct { int a; } *Handle; struct S { Handle h; };", "")], "Handle|S::h"),
        ]:
            if "clang" not in os.environ.get("TEST_HOST_COMPILER", "") or message == "#177":
                self.assertRegex(self.edit(*versions, flags=flags)[2], message)

    def test_declarations_that_look_unused_but_change_the_code(self):
        classes = "namespace lib { using Option = int; } struct Option { Option(int); };"
        later = "template <class T> __global__ void k(T *) {} template <class T> void go(T *p) { k<<<1, 1>>>(p); }"
        complete = ("template <class T, class = void> struct Has { enum { it = 0 }; }; struct Open; typedef Has<Open> Known;"
                    "template <class T> struct Has<T, decltype(void(sizeof(T)))> { enum { it = 1 }; };")
        uses_it = "struct Open { int a; }; __device__ int answer = Known::it;"
        for header, addition, rest in [
            (classes, "const Option registered = 3;", ""),
            ("void go(long *); template <class T> void go(T *);", "inline void fresh(int *p) { go(p); }", later),
            (complete, "struct Fresh { Known held; };", uses_it),
            ("int pick(long);", "int pick(int fresh);", "int use() { return pick(1); }"),
            ("int pick(long);", "__attribute__((weak)) int pick(long fresh);", "int use() { return pick(1); }"),
            ("", "enum { FRESH };", "enum { OLD }; template <class T> __attribute__((noinline)) int f(T) { asm(\"\"); return 1; } int v = f(OLD);"),
        ]:
            self.edit((header, rest), (header + addition, rest))
            self.assertIn("miss", str(self.reuse("cicc") + self.reuse("host")), addition)


class RandomEdits(ProjectTest):
    def check(self, mode, seed, share_of_header_changes=0.0):
        self.bare_tree()
        env = {name: str(value) for name, value in {**self.env, "FORGE_CACHE_ALWAYS": 1}.items()}
        self.assertEqual(compare_edits(HELPER, NVCC, self.source, self.tree, env, mode=mode, seed=seed, count=12,
                                       share_of_header_changes=share_of_header_changes), [])
        self.assertTrue(any(entry["hit"] for record in self.timeline() for entry in record["reuse"]))


class TestRandomEdits(RandomEdits):
    def test_under_strict_warnings(self):
        self.check("strict", 1)

    def test_without_warnings(self):
        self.check("quiet", 2)


class TestRandomEditsWithDebugInfo(RandomEdits):
    def test_on_the_host(self):
        self.check("debug", 3)

    def test_with_line_tables(self):
        self.check("lines", 4)


class TestRandomHeaderChanges(RandomEdits):
    def test_headers_come_go_and_move(self):
        self.check("quiet", 5, 0.9)


class TestKeys(CompileTest):
    def test_every_variable_that_a_device_tool_reads_is_in_its_key(self):
        log = self.write("log", "")
        watch = shutil.copy(HELPER.with_name("libforge-watch.so"), self.top)  # LD_PRELOAD cannot hold a space
        self.call(NVCC, *LEAN, "-c", "a.cu", LD_PRELOAD=watch, FORGE_TRACE_LOG=log)
        read, tool = set(), ""
        for event in log.read_text().split("\0"):
            tool = event if event.startswith("P") and ".so" not in event else tool
            if event.startswith("V") and re.search("/(cicc|ptxas|fatbinary)$", tool):
                read.add(event[1:])
        self.assertIn("NOCOLOR", read)
        # Temporary folders, the allocator, an assembler directive of Darwin's, and a question that LLVM asks of no purpose.
        read -= {"TMPDIR", "TMP", "TEMP", "TEMPDIR", "PWD", "MALLOC_CONF", "AS_SECURE_LOG_FILE", "bar"}
        self.compile()
        for name in sorted(read):
            self.compile(status=None, **{name: "nvvm-latest"})
            self.assertRegex(self.reuse("cicc")[0], "^miss", name)

    def test_a_file_that_the_assembler_reads(self):
        self.write("a.h", 'asm(".pushsection .rodata; .INC" "BIN \\"data\\"; .popsection");')
        for text in ["first", "other"]:
            self.write("data", text)
            self.assertIn(text.encode(), self.compare()[3])

    def test_line_tables_name_this_folder_s_header(self):
        self.write("a.cu", "#include <made.h>\n__global__ void a(float *x) { *x = f(*x); }")
        for name, env in [("one", {}), ("two", {}), ("three", {"FORGE_STAGE_LAUNCHER": "env"})]:
            folder = self.write(f"{name}/made/made.h", "__device__ __noinline__ float f(float x) { return x * x; }").parents[1]
            self.assertIn(f"{folder}/made".encode(), self.compare("-lineinfo", "-Imade", cwd=folder, PWD=folder, **env)[3])

    def test_line_tables_have_the_time_of_a_touched_source(self):
        for flags, stage in [([], "compile"), (["-DOTHER"], "ptxas")]:
            self.compare("-lineinfo")
            os.utime(self.source / "a.cu", (10**9, 10**9 + len(flags)))
            self.compare("-lineinfo", *flags)
            self.assertRegex(self.reuse(stage)[0], "^hit")

    def test_different_objects_from_one_source_link_together(self):
        self.write("a.cu", '#include "a.h"\nnamespace { __global__ void k(Real *p) { *p += 1; } struct S { S() { k<<<1, 1>>>(0); } } s; }')
        for index, (tree, real) in enumerate([("one", "float"), ("two", "float"), ("two", "double")]):
            self.tree = self.top / tree
            self.bare_tree()
            self.write("a.h", f"typedef {real} Real;")
            self.call(*self.launcher("a.cu", NVCC, *LEAN, "-dc", self.source / "a.cu", "-o", "a.cu.o"), cwd=self.tree)
            shutil.copy(self.tree / "a.cu.o", self.source / f"{index}.o")
        self.write("main.cpp", "int main() {}")
        self.call(NVCC, "main.cpp", "0.o", "1.o", "2.o")

    def test_verify_passes_true_hits_and_fails_a_false_one(self):
        self.env["FORGE_CACHE_VERIFY"] = 1
        for flags in [[], ["-g", "-lineinfo"], ["-G"]]:
            for header in ["", "", "void fresh();"]:
                self.write("a.h", header)
                self.compile(*flags)
        # A program in front of cicc that changes its result, unseen by any key.
        self.script("edits", '"$@" && for word; do case $word in *.ptx) sed -i s/0f40400000/0f40A00000/ $word;; esac; done')
        self.compile("-DOTHER", "-fmad=false", FORGE_CACHE_VERIFY=0, FORGE_STAGE_LAUNCHER=self.source / "edits")
        self.assertRegex(self.compile("-DOTHER", "-fmad=false", status=1).stderr, "cache.verify: for a.cu.* differ in the section .nv_fatbin")
        self.assertFalse((self.tree / "a.cu.o").exists())


class TestWrappers(CompileTest):
    def fallbacks(self):
        return {entry["reason"] for entry in self.timeline()[-1]["reuse"] if entry["fallback"]}

    def stages(self):
        return {run["stage"] for run in self.timeline()[-1]["runs"]}

    def test_a_script_that_only_forwards_keeps_everything(self):
        host = self.script("host/g++", f'exec {host_compiler()} -fwrapv "$@"')
        nvcc = self.script("bin/nvcc", f'# A comment.\nset -e\nexec "{NVCC}" -DADDED=1 "$@"')
        self.write("a.h", "static_assert(ADDED);")
        self.bare_tree(nvcc)
        self.compare("-ccbin", host, nvcc=nvcc)
        self.assertEqual((self.fallbacks(), "cicc" in self.stages()), (set(), True))
        self.compare("-ccbin", host, nvcc=nvcc)
        self.assertEqual(self.reuse("compile"), ["hit: nothing changed"])

    def test_a_script_may_set_nvcc_s_variables(self):
        self.write("a.h", "int added() { return ADDED; }")
        host = self.script("host/g++", f'exec {host_compiler()} -DADDED=3 "$@"')
        objects = set()
        for text in ['export NVCC_APPEND_FLAGS="-w -DADDED=1"\nexec', "exec env NVCC_APPEND_FLAGS=-DADDED=2",
                     f"export NVCC_CCBIN=none\nenv NVCC_CCBIN={host} NVCC_APPEND_FLAGS="]:
            nvcc = self.script("bin/nvcc", f'{text} {real_nvcc()} "$@"')
            self.bare_tree(nvcc)
            objects.add(repr(self.compare(nvcc=nvcc, NVCC_APPEND_FLAGS="-DADDED=0")[3]))
            self.assertEqual((self.fallbacks(), "cudafe++" in self.stages()), (set(), True), text)
            self.assertEqual(self.compare(nvcc=nvcc)[0], 0)
            self.assertEqual(self.reuse("compile"), ["hit: nothing changed"])
        self.assertEqual(len(objects), 3)

    def test_a_script_that_sets_anything_else_is_run(self):
        for text in ["exec env CPATH=/none", "export CPATH=/none\nexec", "exec env -u CPATH", "export NVCC_APPEND_FLAGS=-I$HOME\nexec",
                     "export NVCC_APPEND_FLAGS=-w CPATH=/none\nexec", "exec env NVCC_APPEND_FLAGS=-I$HOME"]:
            nvcc = self.script("bin/nvcc", f'{text} {NVCC} "$@"')
            self.bare_tree(nvcc)
            self.assertEqual((self.compare(nvcc=nvcc)[0], self.fallbacks()), (0, {"the compiler is a script: nvcc"}), text)

    def test_the_toolkit_s_nvcc_may_have_made_way_for_a_script(self):
        here = real_nvcc().parent
        self.write("toolkit/nvcc.profile", (here / "nvcc.profile").read_text().replace("$(_HERE_)", str(here)))
        real = shutil.copy(real_nvcc(), self.source / "toolkit/nvcc.real")
        nvcc = self.script("toolkit/nvcc", f'exec {real} "$@"')
        self.bare_tree(nvcc)
        self.compare(nvcc=nvcc)
        self.assertEqual((self.fallbacks(), "cicc" in self.stages()), (set(), True))

    def test_any_other_nvcc_script_gets_the_command_untouched(self):
        nvcc = self.script("bin/nvcc", f'echo "$@" >> {self.top}/calls\nexec {NVCC} "$@"')
        self.bare_tree(nvcc)
        self.compare(nvcc=nvcc)
        plain, ours = (self.top / "calls").read_text().splitlines()
        self.assertEqual((plain, self.fallbacks(), self.stages()), (ours, {"the compiler is a script: nvcc"}, {"compile"}))

    def test_an_nvcc_script_that_calls_ccache_sees_the_real_host_compiler(self):
        nvcc = self.script("bin/nvcc", f'exec {optional_tool("ccache")} {NVCC} "$@"')
        self.bare_tree(nvcc)
        for host, mark in [(host_compiler(), b"GCC: "), (optional_tool("clang++"), b"clang version")]:
            self.compile("-ccbin", shutil.which(host), nvcc=nvcc)
            self.assertIn(mark, (self.tree / "a.cu.o").read_bytes())

    def test_a_host_wrapper_s_flags_always_count_and_device_code_is_still_reused(self):
        host = self.script("host/g++", f'for word; do [ "$word" = -v ] && exec {host_compiler()} "$@"; done\nexec {host_compiler()} "$@" $ADDED')
        self.write("a.h", "int grows(int x) { return x + 1 > x; }")
        first, second = (self.compare("-O2", "-ccbin", host, ADDED=added)[3] for added in ["", "-fwrapv"])
        self.assertNotEqual(first, second)
        self.assertEqual((self.reuse("cicc"), self.fallbacks()), (["hit: same input"], {"the host compiler (-ccbin) is a wrapper"}))

    def test_a_server_that_a_script_starts_does_not_hold_the_build(self):
        server = f'setsid sleep 600 </dev/null >/dev/null 2>&1 &\necho $! >> {self.top}/servers\nexec {host_compiler()} "$@"'
        self.addCleanup(lambda: [os.kill(int(pid), 9) for pid in (self.top / "servers").read_text().split()])
        host = self.script("host/g++", server)
        self.write("b.cpp", "int b;")
        self.project(f'set(CMAKE_CUDA_COMPILER "{NVCC}")\nset(CMAKE_CUDA_COMPILER_ID NVIDIA)\n'
                     f'set(CMAKE_CXX_COMPILER "{host}")\nset(CMAKE_CXX_COMPILER_ID GNU)', "NONE")
        self.configure()
        for command in [self.launcher("b.cpp", host, "-c", "b.cpp"), self.nvcc_command("a.cu", *LEAN, "-ccbin", host)]:
            process = self.start(*command)
            process.communicate(timeout=60)  # which waits for the pipes, as Ninja does
            self.assertEqual(process.returncode, 0)

    def test_a_profile_with_a_lower_case_line(self):
        here = str(real_nvcc().parent)
        profile = Path(here, "nvcc.profile").read_text().replace("$(_HERE_)", here)
        self.write("toolkit/nvcc.profile", f"{profile}\ncompiler-bindir = {os.path.dirname(host_compiler())}\n")
        nvcc = shutil.copy(real_nvcc(), self.source / "toolkit/nvcc")
        self.bare_tree(nvcc)
        self.compare(nvcc=nvcc)
        self.assertEqual((self.fallbacks(), "cicc" in self.stages()), (set(), True))


class TestOtherLaunchers(ProjectTest):
    lean = True

    def test_ctest_s_launcher_a_missing_ranlib_and_the_summary_s_reasons(self):
        self.write("a.cu", kernel("a"))
        self.write("b.cu", kernel("b"))
        self.project("include(CTest)\nadd_library(a a.cu b.cu)\nset_property(SOURCE b.cu PROPERTY COMPILE_OPTIONS -src-in-ptx)")
        self.configure("-DCTEST_USE_LAUNCHERS=ON", "-DCMAKE_RANLIB=:")
        self.assertRegex(self.helper("build", self.tree).stdout, r"0 of 8 stages reused\n.*reuse is limited for b.cu: .*\(-src-in-ptx\)\n")
        self.assertIn("(-src-in-ptx)", self.helper("explain", "b.cu", "--build", self.tree).stdout)

    def test_cmake_s_instrumentation_sees_each_command(self):
        self.write("a.c", "int main(void) { return 0; }")
        self.project("cmake_instrumentation(API_VERSION 1 DATA_VERSION 1)\nadd_executable(a a.c)", "C")
        self.call("cmake", "-S", self.source, "-B", self.tree, "-G", "Ninja", f"-DFORGE_PARALLEL_EXECUTABLE={HELPER}")
        self.build()
        snippets = [json.loads(path.read_text()) for path in self.tree.glob(".cmake/instrumentation*/v1/data/*.json")]
        self.assertEqual(sorted(each["role"] for each in snippets if each.get("target") == "a"), ["compile", "link"])
        self.assertEqual([record["source"] for record in self.timeline()], ["a.c", "a"])

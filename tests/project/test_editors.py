"""The compile database for clang tools."""

import json
import shlex

from harness import NVCC, ProjectTest, host_compiler, kernel, optional_tool

THRUST = """#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include "own.h"
static_assert(!__nv_is_extended_device_lambda_closure_type(int), "");
static_assert(FROM_A_DEFINE && FROM_THE_HOST_OPTIONS && __cplusplus > 201703, "");
int sum() { thrust::device_vector<int> v(3); return thrust::reduce(v.begin(), v.end()); }
"""


class TestDatabase(ProjectTest):
    def entries(self, name="compile_commands.json"):
        return json.loads((self.tree / "forge" / name).read_text())

    def test_clangd_and_clang_tidy_understand_it(self):
        clangd, tidy = optional_tool("clangd-22"), optional_tool("clang-tidy-22")
        self.write("a b/own.h", "")
        self.project('add_library(a a.cu)\ntarget_include_directories(a PRIVATE "a b")\ntarget_compile_options(a PRIVATE -std=c++20)\n'
                     "target_compile_options(a PRIVATE -DNDEBUG -DFROM_A_DEFINE --extended-lambda -rdc=true -Xptxas=-v "
                     '"SHELL:-Xcompiler -fno-gnu-unique,-DFROM_THE_HOST_OPTIONS")')
        for generator in ["Ninja", "Unix Makefiles"]:
            self.tree = self.top / generator
            source = self.write("a.cu", THRUST)
            self.configure(f"-DCMAKE_CUDA_HOST_COMPILER={host_compiler()}", generator=generator)
            self.helper("compdb", self.tree)
            check = [clangd, f"--compile-commands-dir={self.tree}/forge", f"--check={source}", "--check-locations=false"]
            self.assertIn(" 0 errors", self.call(*check).stderr)
        self.write("a.cu", THRUST + "int planted = missing;\n")
        self.assertIn("undeclared identifier 'missing'", self.call(*check, status=3).stderr)
        self.write("a.cu", "int *p = 0;\n__global__ void k() {}")
        found = self.call(tidy, "-p", self.tree / "forge", "--checks=-*,clang-diagnostic-*,modernize-use-nullptr", source).stdout
        self.assertEqual((found.count("warning:"), "use nullptr" in found), (1, True), found)

    def test_the_build_keeps_it_fresh_and_nvcc_entries_run(self):
        self.write("deep/a.cu", kernel("a"))
        self.write("b.c", "int b;")
        self.project("add_library(a deep/a.cu b.c)\ntarget_compile_definitions(a PRIVATE ${EXTRA})", "C CUDA")
        self.configure("-DCMAKE_CUDA_ARCHITECTURES=80;90")
        self.helper("compdb", self.tree, "--nvcc")
        cuda, plain = self.entries("nvcc_commands.json")
        self.assertEqual((cuda["arguments"][:2], cuda["pool"], plain["pool"]), ([NVCC, "--threads=2"], "forge_compile", "forge_compile"))
        self.call(*cuda["arguments"], cwd=cuda["directory"])
        for extra in ["FIRST", "SECOND"]:
            self.configure(f"-DEXTRA={extra}")
            original = (self.tree / "compile_commands.json").read_text()
            self.build()
            self.assertIn(extra, self.entries()[0]["arguments"])
            self.assertEqual(self.entries()[1], json.loads(original)[1])
            self.assertEqual((self.tree / "compile_commands.json").read_text(), original)

    def test_translation_and_faults(self):
        self.tree = self.source
        self.write("options", "-I\"x y\",z -DPAIR=1\\\\,2")
        flags = "-optf options -isystem=/s -gencode arch=compute_120f,code=sm_120f -std c++17 -dc -Werror all-warnings -MD -MF a.d -t4"
        good = json.dumps([{"directory": str(self.source), "file": "a.cu", "arguments": [NVCC, *shlex.split(flags), "a.cu"]}])
        self.write("compile_commands.json", good)
        self.helper("compdb", ".")
        entries = self.entries()
        for expected in ["--cuda-gpu-arch=sm_120 -fgpu-rdc -std=c++17 ", " -I 'x y' -I z -D PAIR=1,2 -isystem /s -isystem /"]:
            self.assertIn(expected, shlex.join(entries[0]["arguments"]))
        for text, message in [(good[:-9], "compile_commands.json:1:"), ("{}", "must be a list"), ("[{}]", "entry 0 needs"),
                              (good.replace('"options"', '"lost"'), "options file"), (None, "No such file")]:
            self.write("compile_commands.json", text) if text else (self.source / "compile_commands.json").unlink()
            self.assertIn(message, self.helper("compdb", ".", status=1).stderr)
            self.assertEqual(self.entries(), entries)


# Both nvcc and clangd must accept this.
NEEDS_EVERY_FLAG = """#if !defined __NVCC__ || __CUDACC_VER_MAJOR__ < 12 || !defined __CUDACC_RDC__ || !defined __CUDACC_DEBUG__
#error the macros of nvcc
#endif
#if !defined CUDA_API_PER_THREAD_DEFAULT_STREAM || !defined _OPENMP || !defined _REENTRANT || defined __EXCEPTIONS
#error the macros of flags
#endif
#include <omp.h>
#include "quoted.h"
#include <late.h>
#include <prepended.h>
constexpr int architectures[] = {__CUDA_ARCH_LIST__};
static_assert(architectures[1] == 900 && FROM_WP == 2 && FROM_A_FILE == 3 && FROM_IMACROS == 4 && OVERRIDDEN == 5, "");
static_assert(__GXX_ABI_VERSION == 1011, "only GCC knows this flag");
#ifdef __clang__
static_assert(char(-1) > 0, "a macro cannot stand in for this flag");
#endif
"""


class TestAskingTheCompilers(ProjectTest):
    lean = True

    def convert(self, *commands, **env):
        self.write("compile_commands.json", json.dumps([
            {"directory": str(self.source), "file": str(words[-1]), "arguments": list(map(str, words))} for words in commands]))
        self.warnings = self.helper("compdb", ".", **env).stderr
        return [entry["arguments"] for entry in json.loads((self.source / "forge/compile_commands.json").read_text())]

    def check(self, name, folder):
        self.call(optional_tool("clangd-22"), f"--compile-commands-dir={folder}/forge", f"--check={self.source / name}",
                  "--check-locations=false")

    def test_clangd_sees_the_macros_and_flags_that_nvcc_does(self):
        for name, text in [("q/quoted.h", ""), ("l/late.h", ""), ("p/prepended.h", ""), ("macros.h", "#define FROM_IMACROS 4\n"),
                           ("flags", "-DFROM_A_FILE=3"), ("a.cu", NEEDS_EVERY_FLAG)]:
            self.write(name, text)
        self.env.update(NVCC_PREPEND_FLAGS=self.env["NVCC_PREPEND_FLAGS"] + " -Ip", NVCC_APPEND_FLAGS="-UOVERRIDDEN -DOVERRIDDEN=5")
        command = [NVCC, "-forward-unknown-to-host-compiler", "-DOVERRIDDEN=0", "-dc", "-G", "--default-stream=per-thread", "-noeh",
                   "-gencode=arch=compute_90,code=sm_90", "-gencode=arch=compute_80,code=sm_80", "-pthread", "-Wp,-DFROM_WP=2",
                   "-Xcompiler=-fopenmp,-fopenmp-simd,-funsigned-char,-fabi-version=11,-fno-gnu-unique,-flto=2,@flags",
                   "-Xcompiler=-iquote,q,-idirafter,l,-imacros,macros.h", "-MD", "-MF", "a.d", "-o", "a.o", "a.cu"]
        if "TEST_HOST_COMPILER" in self.env:
            self.skipTest("the flags are GCC's")
        self.assertIn("--cuda-gpu-arch=sm_80", self.convert(command)[0])
        self.assertEqual((self.warnings, list(self.source.glob("a.[do]"))), ("", []))
        self.check("a.cu", self.source)
        self.call(*command)

    def test_what_wrappers_add_and_how_often_they_are_asked(self):
        # As sccache does, this one fails on a compile whose source it cannot read.
        nvcc = self.script("bin/nvcc", f'echo >> {self.top}/calls\ncase " $* " in *" -c "*) exit 2;; esac\nexec {NVCC} -DFROM_NVCC "$@"')
        host = self.script("mpicxx", f'exec {host_compiler()} -DFROM_THE_HOST -I{self.top}/source/mpi "$@"')
        self.write("mpi/mpi.h", "")
        self.write("0.cu", '#include <mpi.h>\n#include <nv/target>\nstatic_assert(FROM_NVCC && FROM_THE_HOST && NUMBER == 0, "");\n')
        entries = self.convert(*([nvcc, "-ccbin", host, f"-DNUMBER={i}", "-c", "-o", f"{i}.o", f"{i}.cu"] for i in range(50)))
        self.assertEqual((self.top / "calls").read_text(), "\n")
        self.assertIn("NUMBER=49", entries[49])
        self.check("0.cu", self.source)

    def test_a_compiler_that_refuses_is_named_once(self):
        for flag, message in [("--no-such-flag", "did not say how it compiles a.cu.*no-such-flag"),
                              ("-Xcompiler=-fno-such-flag", "(did not say what these flags do|a.cu).*")]:
            entries = self.convert([NVCC, flag, "-Iown", "a.cu"], [NVCC, flag, "-Iown", "b.cu"])
            self.assertRegex(self.warnings, f"^[^\n]*{message}[^\n]*\n$")
            self.assertIn("own", entries[1])

    def test_tuning_sources_have_entries_while_their_calls_last(self):
        for name in ["tune.cu", "tune.c"]:
            self.write(name, '#include <forge/roofline.h>\n#if WIDTH != 8 || !FROM_THE_TARGET\n#error flags\n#endif\n')
        self.write("main.c", "")
        calls = [f"forge_parallel_tune(TARGET app NAME {name} SOURCE tune.{name} PARAMETERS WIDTH=8,16 SIZES 1)\n" for name in ["c", "cu"]]
        for count in [2, 1]:
            self.project("add_library(app main.c)\ntarget_compile_definitions(app PRIVATE FROM_THE_TARGET)\n" + "".join(calls[:count]), "C CUDA")
            self.configure()
            self.build("--target", "forge_parallel_compdb")
            names = [entry["file"].split("/")[-1] for entry in json.loads((self.tree / "forge/compile_commands.json").read_text())]
            self.assertEqual(names, ["main.c", "tune.c", "tune.cu"][:count + 1])
            self.check(names[-1], self.tree)

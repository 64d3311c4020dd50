"""Each setting, judged by what the compiler made or the program did."""

import json
import re
import shutil
import signal

from harness import NVCC, ROOT, CompileTest, NeedsGpu, ProjectTest, kernel, optional_tool


class SettingsTest(ProjectTest):
    def settings(self, **sections):
        self.write("forge.json", json.dumps(sections))

    def rebuilt(self, *options):
        return sorted(re.findall(r"Building \w+ object .*/(\S+)\.o", self.build(*options).stdout))


class TestDebugInfo(SettingsTest):
    lean = True

    def level(self, name, configuration=""):
        """Read from the uncompressed cubin in the object."""
        contents = next(self.tree.glob(f"CMakeFiles/*.dir/{configuration}/{name}.o".replace("//", "/"))).read_bytes()
        return "full" if b".debug_info" in contents else "lines" if b".debug_line" in contents else "none"

    def debug_project(self, body, *options, **keywords):
        for name in "ab":
            self.write(f"{name}.cu", kernel(name))
        self.write("c.c", "int c;")
        self.project(body, "C CUDA")
        # Without host debug info, whose sections have the same names.
        self.configure("-DCMAKE_CUDA_FLAGS_DEBUG=", "-DCMAKE_CUDA_FLAGS=--no-compress -Werror=all-warnings", *options, **keywords)

    def test_floor_request_and_ceiling(self):
        rule = {"rules": [{"match": "b.cu", "debug_info": "full"}]}
        self.settings()
        self.debug_project("add_library(l a.cu b.cu c.c)", "-DCMAKE_BUILD_TYPE=Debug")
        self.build()
        self.assertEqual((self.level("a.cu"), self.level("b.cu")), ("none", "none"))
        for limit, expected in [("full", ("lines", "full")), ("line-tables", ("lines", "lines")), ("none", ("none", "none"))]:
            self.settings(parallel=rule, compilation={"debug_info": limit})
            self.assertNotIn("c.c", self.rebuilt())
            self.assertEqual((self.level("a.cu"), self.level("b.cu")), expected)

    def test_the_ceiling_lowers_the_projects_own_flags(self):
        body = ("add_library(flags INTERFACE)\ntarget_compile_options(flags INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-G>)\n"
                "add_library(a a.cu c.c)\ntarget_link_libraries(a PRIVATE flags)\nadd_library(b b.cu)")
        for mode in ["dynamic", "static"]:
            self.settings(parallel={"mode": mode})
            self.debug_project(body, "-DCMAKE_BUILD_TYPE=Release")
            self.build()
            self.assertEqual((self.level("a.cu"), self.level("b.cu")), ("full", "none"))
            self.settings(parallel={"mode": mode}, compilation={"debug_info": "line-tables"})
            self.build()
            self.assertEqual((self.level("a.cu"), self.level("b.cu")), ("lines", "none"))

    def test_a_changed_ceiling_rebuilds_under_make(self):
        for limit, expected in [("full", "full"), ("none", "none")]:
            self.debug_project("add_definitions(-G)\nadd_library(a a.cu)", f"-DFORGE_DEBUG_INFO={limit}", generator="Unix Makefiles")
            self.build()
            self.assertEqual(self.level("a.cu"), expected)

    def test_flags_are_settled_wherever_they_come_from(self):
        self.write("a.cu", "static_assert(DIGIT == '7', \"quoted\");\n" + CompileTest.KERNEL)
        options = self.write("options", "-DDIGIT='7' -optf inner")
        self.write("inner", '"-G"')
        for limit, flags, env, expected in [
            ("none", ["-G", "-DDIGIT='7'"], {}, "none"),
            ("full", ["-lineinfo", "-DDIGIT='7'"], {"NVCC_APPEND_FLAGS": "-G"}, "full"),
            ("line-tables", [], {"NVCC_PREPEND_FLAGS": "--device-debug -DDIGIT='7'"}, "lines"),
            ("line-tables", ["-optf", options], {}, "lines"),
            ("full", ["-lineinfo", f"--options-file={options}"], {}, "full"),
        ]:
            output = self.tree / "CMakeFiles/a.dir/a.cu.o"
            output.parent.mkdir(parents=True, exist_ok=True)
            done = self.helper("limit-debug", limit, NVCC, "--no-compress", *flags, "-c", "a.cu", "-o", output, **env)
            self.assertEqual((self.level("a.cu"), done.stderr), (expected, ""))
        self.assertEqual(options.read_text(), "-DDIGIT='7' -optf inner")

    def test_each_configuration_and_a_targets_request(self):
        self.settings(compilation={"debug_info": "full"})
        self.debug_project("add_library(a a.cu)\nadd_library(b b.cu)\nset_property(TARGET b PROPERTY FORGE_DEBUG_INFO full)",
                           generator="Ninja Multi-Config")
        for configuration, expected in [("Debug", "lines"), ("Release", "none")]:
            self.build("--config", configuration)
            self.assertEqual((self.level("a.cu", configuration), self.level("b.cu", configuration)), (expected, "full"))

    def test_a_debugger_finds_sources_after_the_trees_are_gone(self):
        gdb = optional_tool("gdb")
        self.write("main.cu", '#include "made.h"\n__global__ void k() {}\nint main() { return made(); }')
        self.settings(compilation={"source_cache": str(self.top / "kept")}, parallel={"rules": [{"match": "*", "debug_info": "full"}]})
        self.project('file(WRITE ${CMAKE_BINARY_DIR}/made.h "int made() { return 0; } // generated")\n'
                     "add_executable(app main.cu)\ntarget_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})")
        self.configure("-DCMAKE_BUILD_TYPE=Debug")
        self.build()
        app = shutil.copy(self.tree / "app", self.top)
        shutil.rmtree(self.tree)
        shutil.rmtree(self.source)
        listing = self.call(gdb, "-batch", "-ex", f"directory {self.top}/kept", "-ex", "list made", "-ex", "list main", app, cwd=self.top).stdout
        self.assertIn("// generated", listing)
        self.assertIn("return made();", listing)


INDEXES = """#include <forge/bounds.h>
#include <string.h>
int main(int count, char **arguments) {
    int numbers[8] = {0}, index = atoi(arguments[count - 1]);
    if (strcmp(arguments[1], "checked") == 0) FORGE_AT(numbers, index++, 4) = 1;
    else FORGE_AT_UNCHECKED(numbers, index++, 4) = 1;
    return numbers[index - 1] - 1;
}
"""
INDEXES_ON_A_GPU = """#include <forge/bounds.h>
#include <string.h>
__device__ int numbers[8];
__global__ void store(bool checked, int index) {
    if (checked) FORGE_AT(numbers, index, 4) = 1;
    else FORGE_AT_UNCHECKED(numbers, index, 4) = 1;
}
int main(int, char **arguments) {
    store<<<1, 1>>>(strcmp(arguments[1], "checked") == 0, atoi(arguments[2]));
    return cudaDeviceSynchronize() != cudaSuccess;
}
"""


class ChecksTest(SettingsTest):
    def check_modes(self, name, text, languages, stopped, function):
        self.write(name, text)
        self.write("other.c", "int other;")
        self.settings()
        self.project(f"add_executable(app {name} other.c)", languages)
        self.configure("-DCMAKE_CUDA_ARCHITECTURES=native")
        self.build()
        for mode in ["enforce", "validate", "auto"]:
            self.settings(compilation={"check_mode": mode})
            self.assertEqual(self.rebuilt(), [name])
            for accessor in ["checked", "unchecked"]:
                self.call(self.tree / "app", accessor, 3)
                result = self.call(self.tree / "app", accessor, 4, status=0 if (mode, accessor) == ("auto", "unchecked") else stopped)
                report = rf"{name}:\d: in {function}: index 4 is out of bounds for length 4\n" if mode == "validate" else r"\A\Z"
                self.assertRegex(result.stdout + result.stderr, report)
            self.call(self.tree / "app", "checked", -1, status=stopped)


class TestChecksOnAGpu(NeedsGpu, ChecksTest):
    def test_the_three_modes(self):
        self.check_modes("main.cu", INDEXES_ON_A_GPU, "C CUDA", 1, "store")


SUM = """#include <forge/f16.h>
#include <stdio.h>
volatile forge_f16 big = 2048, one = 1;
int main(void) {
    forge_f16 in_one_go = big + one + one;
    forge_f16_accumulator in_steps = big;
    for (int i = 0; i < 2; i++) in_steps += one;
    printf("%g %g", (double)in_one_go, (double)in_steps);
}
"""


class TestCodeSettings(ChecksTest):
    def test_checks_in_c(self):
        self.check_modes("main.c", INDEXES, "C", -signal.SIGABRT, "main")

    def test_checks_in_cpp(self):
        self.check_modes("main.cpp", INDEXES, "C CXX", -signal.SIGABRT, "main")

    def test_the_ptx_of_each_accessor(self):
        def ptx(access, mode):
            self.write("k.cu", f"#include <forge/bounds.h>\n__global__ void k(float *p, int i, int n) {{ {access} += 1; }}")
            return self.call(NVCC, "-ptx", "k.cu", "-o", "/dev/stdout", f"-I{ROOT}/include", f"-DFORGE_CHECK_MODE={mode}").stdout

        self.assertEqual(ptx("FORGE_AT_UNCHECKED(p, i, n)", 0), ptx("p[i]", 0))
        self.assertIn("trap;", ptx("FORGE_AT(p, i, n)", 0))
        self.assertRegex(ptx("FORGE_AT_UNCHECKED(p, i, n)", 2), "(?s)vprintf.*trap;")

    def test_a_sum_differs_by_f16_mode(self):
        self.write("main.c", SUM)
        if self.call("cc", f"-I{ROOT}/include", "-fsyntax-only", "main.c", status=None).returncode:
            self.skipTest("this compiler has no _Float16")
        self.settings()
        self.project("add_executable(app main.c)", "C")
        self.configure()
        for mode, expected in [(None, "2050 2048"), ("per-operation", "2048 2048"), ("chain", "2050 2048"), ("accumulators", "2050 2050")]:
            self.settings(compilation={"f16_evaluation": mode})
            self.build()
            self.assertEqual(self.call(self.tree / "app").stdout, expected)

    def test_a_compiler_that_cannot_honour_a_mode_is_named(self):
        old = self.script("old-cc", 'case "$*" in *excess-precision*) exit 1;; esac\nexec cc "$@"')
        self.write("main.c", "int main(void) {}")
        self.project("add_executable(app main.c)", "C")
        self.assertIn("old-cc does not take -fexcess-precision=16", self.configure(CC=old, FORGE_F16_EVALUATION="per-operation").stderr)
        self.build()

    def test_the_default_stream(self):
        self.write("a.cu", "void a() { cudaStreamSynchronize(0); }")
        self.settings()
        self.project("add_library(a a.cu)")
        self.configure()
        for stream in [None, "per-thread", "legacy"]:
            self.settings(streaming={"default_stream": stream})
            self.build()
            self.assertEqual(b"cudaStreamSynchronize_ptsz" in (self.tree / "liba.a").read_bytes(), stream == "per-thread")


class TestLogs(SettingsTest):
    lean = True

    def test_dumps_and_times_rebuild_nothing(self):
        self.write("a.cu", kernel("a"))
        self.settings()
        self.project("add_library(a a.cu)")
        self.configure()
        self.build()
        self.settings(compilation={"dump_dir": "dump", "time_passes": True, "logger": {"level": "basic", "file": "log"}})
        self.assertEqual(self.rebuilt(), [])
        self.assertRegex(self.build("--clean-first").stdout, r"\[profiling\] a.cu: cudafe\+\+: [\d.]+ s, peak")
        self.assertIn("[compilation] a.cu: made CMakeFiles/a.dir/a.cu.o\n", (self.source / "log").read_text())
        dump = self.source / "dump/CMakeFiles/a.dir/a.cu.o"
        self.assertIn("sinf(x[0])", (dump / "preprocess.80.ii").read_text())
        self.assertIn(".entry _Z1aPf", (dump / "cicc.80.ptx").read_text())
        self.assertEqual((dump / "ptxas.80.cubin").read_bytes()[:4], b"\x7fELF")
        self.assertIn("-arch=sm_80", (dump / "ptxas.80.command").read_text())

    def test_the_debug_variables(self):
        self.bare_tree()

        def loggers(**env):
            config = json.loads(self.helper("config", cwd=self.tree, **env).stdout)
            return [config[name]["logger"] for name in ("compilation", "profiling", "autotune")]

        self.settings(profiling={"logger": {"level": "basic"}})
        for log, option, expected in [("stderr", "", "full medium full"), ("false", "", "disabled disabled disabled"),
                                      ("0", "debug", "full medium full"), ("", "debug-full", "full full full"),
                                      ("1", "profile", "full basic full"), ("", "profile-medium", "disabled medium disabled"),
                                      ("", "profile-full", "disabled full disabled")]:
            self.assertEqual(" ".join(logger["level"] for logger in loggers(FORGE_DEBUG_LOG=log, FORGE_DEBUG_OPTION=option)), expected)
        self.assertIn("profile-medium", self.helper("config", FORGE_DEBUG_OPTION="loud", status=2).stderr)
        command = self.launcher("a.c", "true")
        self.assertIn("a.c: command: true", self.call(*command, FORGE_DEBUG_LOG="stdout").stdout)
        for value, path in [("true", self.tree / "forge/forge.log"), ("logs/own.log", self.source / "logs/own.log")]:
            self.assertEqual(self.call(*command, FORGE_DEBUG_LOG=value).stderr, "")
            self.assertIn("[profiling] a.c: compile:", path.read_text())

    def test_long_lines_of_parallel_jobs_stay_whole(self):
        self.bare_tree()
        script = 'for i in 1 2 3 4 5 6 7 8; do "$@" & done | cat'
        lines = self.call("sh", "-c", script, "sh", *self.launcher("a.c", "true", "x" * 100000), FORGE_DEBUG_LOG="stdout", FORGE_THREADS=8).stdout
        self.assertEqual(lines.splitlines().count("[compilation] a.c: command: true " + "x" * 100000), 8)

    def test_ccache_does_not_store_log_lines(self):
        self.bare_tree()
        self.write("a.c", "int a;")
        command = self.launcher("a.c", optional_tool("ccache"), "cc", "-c", "a.c", "-o", "a.o")
        self.assertIn("a.c: made", self.call(*command, FORGE_DEBUG_LOG="stderr").stderr)
        self.assertEqual(self.call(*command).stderr, "")


def leaves(schema, prefix=""):
    for name, inner in schema["properties"].items():
        if "properties" in inner:
            yield from leaves(inner, f"{prefix}{name}.")
        elif "description" in inner:
            yield prefix + name, inner


class TestReference(SettingsTest):
    def test_the_schema_and_the_docs_follow_the_table(self):
        schema = self.helper("config", "--schema").stdout
        self.assertEqual((ROOT / "forge.schema.json").read_text(), schema)
        expected = []
        for key, entry in leaves(json.loads(schema)):
            choices = ", ".join(f"`{choice}`" for choice in entry.get("enum", []) if isinstance(choice, str))
            default = f"`{json.dumps(entry['default'])}`".replace('"', "") if "default" in entry else ""
            variable = f"`{entry['x-variable']}`" if "x-variable" in entry else ""
            expected.append(f"| `{key}` | {default} | {variable} | {entry['description']}{choices and f' One of {choices}.'} |")
        rows = [line for line in (ROOT / "docs/settings.md").read_text().splitlines() if re.match(r"\| `\w+\.", line)]
        self.assertEqual(rows, expected)

    def test_config_write(self):
        self.write("real.json", '{"$schema": "x", "cache": {"max_size": "1G"}}')
        (self.source / "forge.json").symlink_to("real.json")
        self.helper("config", "--write", "forge.json", FORGE_AUTOTUNE_LEVEL=0)
        saved = json.loads((self.source / "real.json").read_text())
        self.assertEqual((saved["cache"]["max_size"], saved["autotune"]["level"]), ("1G", "minimal"))

"""forge-parallel run, in front of builds that know nothing of it; and custom commands."""

import json
import shutil
from pathlib import Path

from harness import HELPER, NVCC, Watch, host_compiler, optional_tool
from bare_builds import Bare, lean_kernel

NAMES = [f"k{index}" for index in range(5)]
SOURCES = [f"{name}.cu" for name in NAMES]


class Run(Bare):
    def setUp(self):
        super().setUp()
        self.env["PATH"] = f"{Path(NVCC).parent}:{self.env['PATH']}"
        for name in NAMES:
            self.write(f"{name}.cu", lean_kernel(name))

    def device_code(self, path):
        self.call("objcopy", "-O", "binary", "--only-section=.nv_fatbin", path, self.top / "fatbin")
        code = (self.top / "fatbin").read_bytes()
        self.assertTrue(code)
        return code

    def check(self, command, clean, objects, **env):
        """Inside a budget of 1, hits the second time, and the device code of the plain build."""
        def code():
            found = sorted(objects())
            self.assertTrue(found)
            return [self.device_code(path) for path in found]
        self.call(*command, **env)
        plain = code()
        for expected in ("miss", "hit"):
            clean()
            with Watch() as watch:
                result = self.helper("run", "--", *command, FORGE_THREADS=1, **env)
            self.assertLessEqual(watch.most_stages, 1)
            self.assertIn("forge-parallel: finished", result.stderr)
            kernels = [record for record in self.records() if record["source"].endswith(".cu")][-len(NAMES):]
            self.assertEqual([self.verdicts(record)[0].split(":")[0] for record in kernels], [expected] * len(NAMES))
            self.assertTrue(code() == plain, "the device code differs")
        report = json.loads(self.helper("report", "--json").stdout)
        self.assertLessEqual(set(SOURCES), {Path(entry["source"]).name for entry in report["files"]})

    def remove(self, pattern):
        for path in self.source.glob(pattern):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


class TestRun(Run):
    lean = True

    def ninja_file(self, extra="", files=30):
        self.write("empty.c", "")
        rules = "rule c\n  command = cc -DN=$out -c $in -o $out\nrule other\n  command = echo $out > $out\n"
        self.write("build.ninja", rules + extra + "".join(f"build {index}.o: c empty.c\n" for index in range(files)))

    def width_of_ninja(self, *options):
        """As its own command line has it."""
        self.remove("*.o")
        self.remove("*.txt")
        with open(self.source / "build.ninja", "a") as manifest:
            if "rule spy" not in (self.source / "build.ninja").read_text():
                manifest.write("rule spy\n  command = tr '\\0' ' ' < /proc/$$PPID/cmdline > $out\nbuild spy.txt: spy\n")
        self.helper("run", "--", "sh", "-c", " ".join(["ninja", *options]))
        return int((self.source / "spy.txt").read_text().split("-j")[1].split()[0])

    def test_make_with_an_absolute_path_to_nvcc(self):
        self.write("Makefile", f"all: {' '.join(f'{name}.o' for name in NAMES)}\n%.o: %.cu\n\t'{NVCC}' -arch=sm_80 -c $<\n")
        self.check(["make", "-j"], lambda: self.remove("*.o"), lambda: self.source.glob("*.o"))

    def test_a_cargo_build_script(self):
        self.write("Cargo.toml", '[package]\nname = "user"\nversion = "1.0.0"\nedition = "2021"\n')
        self.write("src/lib.rs", "")
        self.write("build.rs", """fn main() {
            let out = std::env::var("OUT_DIR").unwrap();
            let running: Vec<_> = NAMES.iter().map(|name: &&str| std::process::Command::new("nvcc")
                .args(["-c", &format!("{name}.cu"), "-o", &format!("{out}/{name}.o")]).spawn().unwrap()).collect();
            for mut child in running { assert!(child.wait().unwrap().success()); }
        }""".replace("NAMES", json.dumps(NAMES)))
        self.check([optional_tool("cargo"), "build", "--offline"], lambda: self.remove("target"),
                   lambda: self.source.glob("target/debug/build/*/out/*.o"))

    def test_ninja_starts_wide_only_for_compilers(self):
        self.ninja_file()
        self.assertGreater(self.width_of_ninja(), 30)
        self.assertGreater(self.width_of_ninja("-v -j $MAX_JOBS"), 30)  # as PyTorch calls it
        self.assertEqual(self.width_of_ninja("-j3"), 3)
        self.ninja_file("".join(f"build {index}.txt: other\n" for index in range(10)))
        self.assertEqual(self.width_of_ninja(), 2)

    def test_queued_compiles_end_at_a_failure(self):
        self.write("bad.c", "int broken(;\n")
        self.ninja_file("build 00.o: c bad.c\n", files=0)
        slow = "".join(f"build {index}.o: c slow.c\n" for index in range(60))
        self.write("slow.c", "".join(f"int f{index}(int x) {{ return x * {index}; }}\n" for index in range(1500)))
        self.write("build.ninja", (self.source / "build.ninja").read_text() + slow)
        result = self.helper("run", "--", "ninja", status=1)
        self.assertIn("bad.c:1", result.stdout)
        self.assertEqual(result.stdout.count("FAILED"), 1)
        self.assertLess(len(list(self.source.glob("*.o"))), 60)

    def test_cmakes_trial_compiles_are_no_part_of_the_build(self):
        self.write("own.c", "int main(void) { return 0; }\n")
        self.project('try_compile(works "${CMAKE_BINARY_DIR}" "${CMAKE_SOURCE_DIR}/own.c")', "C", include=False)
        self.helper("run", "--", "cmake", "-S", ".", "-B", self.tree, "-G", "Ninja")
        self.assertIn("works:INTERNAL=TRUE", (self.tree / "CMakeCache.txt").read_text())
        self.assertEqual([record["source"] for record in self.records()], [])

    def test_the_command_keeps_its_streams_and_status(self):
        result = self.helper("run", "sh", "-c", 'echo "$MAX_JOBS"; echo warning >&2; exit 7', status=7)
        self.assertEqual(result.stdout, "2\n")
        self.assertRegex(result.stderr, "^warning\nforge-parallel: failed")
        self.assertIn("no-such-tool", self.helper("run", "--", "no-such-tool", status=127).stderr)
        self.assertIn("needs a command", self.helper("run", status=2).stderr)

    def test_a_builds_own_max_jobs_does_not_change_the_budget(self):
        self.write("empty.c", "")
        self.helper("run", "--", "env", "MAX_JOBS=1", "cc", "-c", "empty.c", FORGE_THREADS=None, MAX_JOBS=2)
        self.assertEqual(self.records()[-1]["threads"], 2)

    def test_compilers_and_sanitized_programs_do_not_notice(self):
        self.write("a.c", "int main(void) { return 0; }\n")
        self.write("empty.c", "")
        self.helper("cc", "-c", "empty.c")
        for cache in (self.cache.parent, self.top / "with a space"):
            result = self.helper("run", "sh", "-c", "cc -fsanitize=address a.c && ./a.out && cc -c empty.c",
                                 XDG_CACHE_HOME=cache, ASAN_OPTIONS="detect_leaks=0")
            self.assertNotIn("preloaded", result.stderr)
        self.assertEqual(self.verdicts(), ["hit: nothing changed"])  # so the key knows nothing of it


class TestRunMeson(Run):
    def test_meson(self):
        meson = optional_tool("meson")
        self.env["CCACHE_DISABLE"] = "1"  # Meson puts it in front wherever it is installed
        self.write("meson.build", f"project('user', 'cpp', 'cuda')\nstatic_library('user', {SOURCES}, cuda_args: ['-arch=sm_80'])\n")
        self.call(meson, "setup", "out", "--buildtype=release")
        self.check([meson, "compile", "-C", "out"], lambda: self.remove("out/*.p/*"), lambda: self.source.glob("out/*.p/*.o"))


class TestRunPip(Run):
    def install(self, programs, **env):
        def clean():
            self.remove("build")
            self.call(programs / "pip", "uninstall", "-y", "user")
        self.check([programs / "pip", "install", "--no-build-isolation", "."], clean,
                   lambda: programs.parent.glob("lib/*/site-packages/user/*.o"), **env)

    def test_setuptools(self):
        self.write("user/__init__.py", "")
        self.write("setup.py", f"""
import subprocess
from setuptools import setup
from setuptools.command.build_py import build_py

class Kernels(build_py):
    def run(self):
        super().run()
        running = [subprocess.Popen(["nvcc", "-c", name + ".cu", "-o", f"{{self.build_lib}}/user/{{name}}.o"]) for name in {NAMES}]
        assert not any([process.wait() for process in running])

setup(name="user", version="1", packages=["user"], cmdclass={{"build_py": Kernels}})
""")
        self.install(self.python_environment("setuptools"))

    def test_scikit_build_core(self):
        """It builds in a new temporary folder each time."""
        self.project(f"add_library(a OBJECT {' '.join(SOURCES)})\ninstall(FILES $<TARGET_OBJECTS:a> DESTINATION user)", include=False)
        self.write("pyproject.toml", '[build-system]\nrequires = ["scikit-build-core"]\n'
                   'build-backend = "scikit_build_core.build"\n[project]\nname = "user"\nversion = "1"\n')
        self.install(self.python_environment("scikit-build-core"), FORGE_CACHE_BASE_DIR=self.top, CUDAARCHS="80-real")


class TestCustomCommands(Run):
    lean = True

    def custom_project(self, prefix=""):
        self.project("".join(f'add_custom_command(OUTPUT {name}.ptx COMMAND {prefix} "{NVCC}" -ptx "{self.source}/{name}.cu"'
                             f' -o "{self.tree}/{name}.ptx" WORKING_DIRECTORY "{self.source}" VERBATIM)\n' for name in NAMES)
                     + f"add_custom_target(kernels ALL DEPENDS {' '.join(f'{name}.ptx' for name in NAMES)})", "NONE")

    def check_tree(self, *command):
        for expected in ("miss: new source or flags", "hit: nothing changed"):
            self.build("--target", "clean")
            with Watch() as watch:
                self.call(*command, FORGE_THREADS=1)
            self.assertLessEqual(watch.most_stages, 1)
            self.assertEqual(self.reuse("compile"), [expected])
        self.assertIn("k3.cu", self.helper("report", self.tree, "--json").stdout)

    def test_under_forge_parallel_build(self):
        self.custom_project()
        self.configure()
        self.check_tree(HELPER, "build", self.tree)

    def test_through_the_variable_under_any_build_tool(self):
        self.custom_project("${ForgeParallel_PREFIX}")
        self.configure(generator="Unix Makefiles")
        self.check_tree("make", "-j", "-C", self.tree)
        self.configure("-DFORGE_PARALLEL=OFF", generator="Unix Makefiles")
        self.build("--clean-first")

    def test_find_cuda(self):
        self.project(f"set(CUDA_HOST_COMPILER {host_compiler()} CACHE FILEPATH host)\n"
                     "find_package(CUDA REQUIRED)\ncuda_add_library(a k3.cu)", "CXX", policies="3.18")
        self.assertIn("unless you build with `forge-parallel build` or put ${ForgeParallel_PREFIX}",
                      self.configure("-Wno-error=author").stdout)  # CMake warns against FindCUDA
        for _ in range(2):
            self.build("--target", "clean")
            self.helper("build", self.tree)
        compiles = [self.verdicts(record) for record in self.timeline() if record["source"] == "k3.cu"]
        self.assertEqual([verdict for verdict in compiles if verdict], [["miss: new source or flags"], ["hit: nothing changed"]])

    def test_cmake_finds_the_toolkit_behind_a_lone_link(self):
        link = self.top / "links/nvcc"
        link.parent.mkdir()
        link.symlink_to(HELPER)
        self.project("find_package(CUDAToolkit REQUIRED)\nenable_language(CUDA)\nadd_library(a k0.cu)\n"
                     "target_link_libraries(a CUDA::cudart)", "CXX", include=False)
        self.env.update(PATH=f"{link.parent}:{self.env['PATH']}", CUDACXX=link, NVCC_PREPEND_FLAGS=None)
        self.configure(helper=None)
        self.build()
        self.assertEqual([record["source"] for record in self.records()], ["../source/k0.cu"])

    def test_the_prefix_as_cmakes_launcher_with_and_without_the_module(self):
        for include in (False, True):
            self.tree = self.top / f"tree-{include}"
            self.project("add_library(a k0.cu)", include=include)
            self.configure(f"-DCMAKE_CUDA_COMPILER_LAUNCHER={HELPER}")
            for _ in range(2):
                self.build("--clean-first")
            records = self.timeline() if include else self.records()
            self.assertEqual([self.verdicts(record) for record in records if record["source"].endswith("k0.cu")][-1],
                             ["hit: nothing changed"])

"""The helper in front of a compiler, with no build tree."""

import os
import re
import shutil
import subprocess

from bare_builds import Bare, lean_kernel
from harness import HELPER, NVCC, TWO_ARCHITECTURES, Watch, optional_tool


class TestPrefix(Bare):
    lean = True

    def setUp(self):
        super().setUp()
        self.write("a.h", "")
        self.write("a.cu", '#include "a.h"\n' + lean_kernel("a"))
        self.write("b.cu", lean_kernel("b"))
        self.write("c.cpp", "int c() { return 3; }\n")

    def both_ways(self, *command, text=None):
        """Requires the same status, messages and files as without the prefix."""
        inputs, results = set(self.outputs()), []
        for prefix in ([], [HELPER]):
            for name in set(self.outputs()) - inputs:
                (self.source / name).unlink()
            done = subprocess.run([*prefix, *command], cwd=self.source, env=self.env, input=text or "", text=True,
                                  capture_output=True, timeout=300)
            streams = [re.sub(r"\S*/tmpxft_\w+", "TEMPORARY", stream) for stream in (done.stdout, done.stderr)]
            results.append((done.returncode, streams, self.outputs()))
        self.assertEqual(results[0][:2], results[1][:2])
        self.assertEqual(set(results[0][2]), set(results[1][2]))
        self.assertTrue(results[0][2] == results[1][2], f"the files differ: {command}")
        for name in set(self.outputs()) - inputs:
            (self.source / name).unlink()
        return results[1]

    def test_a_compile_is_found_in_the_command_and_is_a_hit_the_second_time(self):
        for flags in (["-c", "a.cu"], ["a.cu", "-dc", "-o=x.o", "-MMD", "-MP"], ["-ptx", "a.cu"], ["--cubin", "a.cu"],
                      ["-c", "c.cpp", "--output-file", "y.o"], ["-x", "cu", "-c", "c.cpp"]):
            with self.subTest(flags):
                self.both_ways(NVCC, *flags)
                self.assertEqual(self.verdicts(), ["miss: new source or flags"])
                self.both_ways(NVCC, *flags)
                self.assertEqual(self.verdicts(), ["hit: nothing changed"])
        self.write("a.h", "#define x y\n")
        self.both_ways(NVCC, "-c", "a.cu")
        self.assertEqual(self.verdicts(), ["miss: an input changed: a.h"])
        self.assertEqual(self.records()[-1]["source"], "a.cu")
        self.assertIn("a.cu", self.helper("report").stdout)
        self.assertIn("a.h", self.helper("explain", "a.cu").stdout)

    def test_host_compilers(self):
        for flags in (["-c", "c.cpp"], ["-MD", "-I", ".", "-c", "c.cpp", "-oc2.o"], ["-S", "-c", "c.cpp"]):
            for _ in range(2):
                self.both_ways("g++", *flags)
            self.assertEqual(self.verdicts(), ["hit: nothing changed"])
        self.both_ways("g++", "-shared", "-fPIC", "c.cpp", "-o", "c.so")
        self.assertEqual(self.verdicts(), ["miss: one command compiles and links; with -c the compile can be reused"])

    def test_any_other_command_is_right(self):
        self.write("bad.cu", "int broken(;\n")
        for flags in (["--version"], [], ["--list-gpu-arch"], ["-E", "a.cu"], ["-M", "a.cu"], ["-M", "a.cu", "-o", "a.dep"],
                      ["-c", "bad.cu"], ["-c", "missing.cu"], ["-c", "a.cu", "-o", "/dev/null"], ["--no-such-flag", "a.cu"],
                      ["-ptx", "a.cu", "-o", "/dev/stdout"], ["-c", "a.cu", "-odir", "."], ["-c", "a.cu", "b.cu"]):
            with self.subTest(flags):
                self.both_ways(NVCC, *flags)
        self.assertEqual(self.verdicts(), ["miss: one command compiles several files"])
        self.assertTrue(os.path.exists("/dev/null"))

    def test_standard_input(self):
        for index in range(2):
            _, (out, _), _ = self.both_ways(NVCC, "-x", "cu", "-ptx", "-", "-o", "-", text=lean_kernel(f"piped{index}"))
            self.assertIn(f"piped{index}", out)
        # The reader must not take the only slot from the writer.
        pipe = f'(sleep 0.2; "{HELPER}" g++ -E c.cpp) | "{HELPER}" g++ -x c++ -c - -o piped.o'
        self.call("sh", "-c", pipe, FORGE_THREADS=1)
        self.assertIn(b"_Z1cv", (self.source / "piped.o").read_bytes())

    def test_compile_and_link_at_once(self):
        self.write("main.cu", '#include <stdio.h>\nint c();\nint main() { printf("%d\\n", c()); }\n')
        self.helper(NVCC, "main.cu", "c.cpp", "-o", "app", NVCC_PREPEND_FLAGS=None)
        self.assertEqual(self.call(self.source / "app").stdout, "3\n")
        self.assertEqual(len(self.records()[-1]["runs"]), 1)

    def test_architectures_run_side_by_side_inside_the_budget(self):
        del self.env["NVCC_PREPEND_FLAGS"]  # so that nvcc lasts long enough to be seen
        with Watch() as watch:
            for process in [self.start(HELPER, NVCC, *TWO_ARCHITECTURES, "-c", name) for name in ("a.cu", "b.cu")]:
                self.finish(process)
        self.assertLessEqual(watch.most_stages, 2)
        self.assertRegex(str(watch.nvcc_commands), "--threads[= ]2")

    def test_settings_apply(self):
        self.write("forge.json", '{"parallel": {"rules": [{"match": "b.cu", "debug_info": "line-tables"}]}}')
        self.helper(NVCC, "-ptx", "b.cu")
        self.assertIn(".loc", (self.source / "b.ptx").read_text().replace(".local", ""))
        self.helper(NVCC, "-ptx", "-lineinfo", "a.cu", FORGE_DEBUG_INFO="none")
        self.assertNotIn(".file", (self.source / "a.ptx").read_text())

    def test_links_named_after_compilers(self):
        links = self.top / "links"
        links.mkdir()
        for name in ("nvcc", "gcc", "g++"):
            (links / name).symlink_to(HELPER)
        path = f"{links}:{os.path.dirname(NVCC)}:{self.env['PATH']}"
        for _ in range(2):
            self.call("sh", "-c", "nvcc -c a.cu && g++ -c c.cpp", PATH=path)
        self.assertEqual([self.verdicts(record) for record in self.records()[2:]], [["hit: nothing changed"]] * 2)
        self.assertIn("no such compiler on the PATH", self.call(links / "nvcc", "-V", PATH=links, status=127).stderr)
        wrapper = self.script("wrappers/nvcc", f'exec "{HELPER.parent}/"forge-parallel nvcc "$@"\n')
        self.assertIn("release", self.call("nvcc", "-V", PATH=f"{wrapper.parent}:{path}").stdout)

    def test_a_linked_toolkit_is_found_from_its_nvcc(self):
        toolkit = self.top / "a toolkit"
        exports = self.helper("link", toolkit, "--nvcc", NVCC).stdout
        found = self.call("sh", "-c", f'{exports}\nnvcc -c a.cu && dirname "$(dirname "$(command -v nvcc)")"').stdout.strip()
        self.assertEqual(found, str(toolkit))
        self.assertEqual(self.call("sh", "-c", f'{exports}\necho "$CUDACXX"').stdout, f"{toolkit}/bin/nvcc\n")
        self.assertTrue((toolkit / "include/cuda_runtime.h").exists() and (toolkit / "bin/ptxas").exists())
        self.call(toolkit / "bin/nvcc", "-c", "a.cu")
        self.assertEqual(self.verdicts(), ["hit: nothing changed"])
        self.assertIn("new or empty", self.helper("link", toolkit, "--nvcc", NVCC, status=2).stderr)

    def test_as_the_first_word_of_cxx(self):
        version = self.helper("-dumpfullversion", CXX=f"'{HELPER}' g++").stdout
        self.assertEqual(version, self.call("g++", "-dumpfullversion").stdout)
        self.assertIn("unknown command", self.helper("-dumpfullversion", CXX="g++", status=2).stderr)

    def test_a_mistyped_command_starts_no_program(self):
        self.assertIn("unknown command", self.helper("install", status=2).stderr)

    def test_checkouts_share_results_under_a_base_folder(self):
        """As pip has it: a source folder, a build folder and an environment, each with a new name."""
        for name in ("one", "two"):
            source, build = self.top / f"pip-{name}/sdist-{name}", self.top / f"build-{name}"
            headers = self.top / f"env-{name}/lib/site-packages/other/include"
            shutil.copytree(self.source, source)
            (source / "pyproject.toml").touch()
            build.mkdir()
            headers.mkdir(parents=True)
            (source / "a.h").rename(headers / "a.h")
            self.helper(NVCC, "-MD", f"-I{headers}", "-c", source / "a.cu", "-o", build / "a.o", cwd=build,
                        FORGE_CACHE_BASE_DIR=self.top)
            target, _, needs = (build / "a.d").read_text().partition(":")
            self.assertEqual(target.strip(), str(build / "a.o"))
            self.assertLessEqual({str(source / "a.cu"), str(headers / "a.h")}, set(needs.split()))
        self.assertEqual(self.verdicts(), ["hit: nothing changed"])

    def test_a_makefiles_relative_names_stay_so(self):
        self.helper("g++", "-MMD", "-include", "a.h", "-c", "c.cpp", FORGE_CACHE_BASE_DIR=self.top)
        self.assertEqual((self.source / "c.d").read_text().split(), ["c.o:", "c.cpp", "a.h"])

    def test_two_checkouts_in_one_build_folder_keep_their_own_sources(self):
        self.tree.mkdir()
        for name in ("first", "second"):
            self.write(f"{name}/setup.py", "")
            source = self.write(f"{name}/same.cpp", f"int {name}() {{ return 1; }}\n")
            self.helper("g++", "-c", source, "-o", f"{name}.o", cwd=self.tree, FORGE_CACHE_BASE_DIR=self.top)
            self.assertIn(name.encode(), (self.tree / f"{name}.o").read_bytes())
        self.assertEqual((self.tree / ".forge-parallel/source").resolve(), self.source / "first")

    def test_records_of_removed_folders_go(self):
        for name in ("one", "two"):
            (self.top / name).mkdir()
            self.helper("g++", "-c", self.source / "c.cpp", cwd=self.top / name)
            shutil.rmtree(self.top / name)
        self.assertEqual(len(list(self.cache.glob("builds/*"))), 1)

    def test_with_no_home(self):
        for _ in range(2):
            self.helper("g++", "-c", "c.cpp", HOME=None, XDG_CACHE_HOME=None)
        self.assertIn("c.cpp", self.helper("explain", "c.cpp", HOME=None, XDG_CACHE_HOME=None).stdout)
        self.assertTrue((self.source / ".forge-parallel").is_dir())


class TestShaders(Bare):
    def debug_info(self, *flags, compiler=None, **env):
        self.write("a.comp", "#version 450\nlayout(binding = 0) buffer B { float x[]; };\nvoid main() { x[0] *= 3; }\n")
        self.helper(compiler or optional_tool("glslangValidator"), "-V", *flags, "a.comp", "-o", "a.spv", **env)
        text = self.call(optional_tool("spirv-dis"), "a.spv").stdout
        if "NonSemantic.Shader.DebugInfo.100" in text:
            return "non-semantic" + (" with source" if "x[0] *= 3" in text else "")
        return "op-line" if "OpLine" in text else "none"

    def test_each_format_and_level(self):
        for flags, level, form, expected in [
                ([], None, None, "none"), (["-g"], None, None, "op-line"), ([], None, "op-line", "none"),
                ([], "line-tables", "op-line", "op-line"), ([], "line-tables", None, "non-semantic"),
                ([], "full", "non-semantic", "non-semantic with source"), (["-gVS"], "line-tables", "auto", "non-semantic"),
                (["-gVS"], None, "op-line", "op-line"), (["-g"], "none", None, "none"), (["-g0"], "full", None, "none")]:
            with self.subTest(flags=flags, level=level, form=form):
                self.assertEqual(self.debug_info(*flags, FORGE_DEBUG_INFO=level, FORGE_SPIRV_DEBUG_FORMAT=form), expected)
        self.assertEqual([(record["source"], len(record["runs"])) for record in self.records()], [("a.comp", 1)] * 10)

    def test_a_compiler_that_has_only_op_line(self):
        old = self.script("old/glslangValidator", f'[ "$1" = --help ] && exit 1\nexec {optional_tool("glslangValidator")} "$@"\n')
        self.assertEqual(self.debug_info(compiler=old, FORGE_DEBUG_INFO="full"), "op-line")
        refused = self.helper(old, "-V", "a.comp", FORGE_DEBUG_INFO="full", FORGE_SPIRV_DEBUG_FORMAT="non-semantic", status=2)
        self.assertIn("has no such debug info", refused.stderr)

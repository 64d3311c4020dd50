"""An unchanged compile is answered before any compiler starts, and never when anything has changed."""

import json
import os
import shutil
import threading
import time

from harness import LEAN, NVCC, TWO_ARCHITECTURES, CompileTest, ProjectTest, host_compiler, optional_tool

HIT = ["hit: nothing changed"]


class HostCompilerTest(ProjectTest):
    def setUp(self):
        super().setUp()
        self.use(shutil.which("gcc"))

    def use(self, compiler):
        self.compiler = compiler
        self.project(f'set(CMAKE_C_COMPILER "{compiler}")\nset(CMAKE_C_COMPILER_ID GNU)', "NONE")
        self.configure()

    def compile(self, *flags, **env):
        """Requires the plain compiler's object, depfile and messages. Returns what the cache did."""
        command = [self.compiler, *flags, "-MD", "-MF", "a.d", "-c", self.source / "a.c", "-o", self.tree / "a.c.o"]
        results = []
        for words in [command, self.launcher("a.c", *command)]:
            outputs = [self.tree / "a.c.o", env.get("cwd", self.source) / "a.d"]
            for path in outputs:
                path.unlink(missing_ok=True)
            done = self.call(*words, **env)
            results.append([done.stderr, *(path.read_bytes() for path in outputs)])
        self.assertTrue(results[0] == results[1], self.reuse("compile"))
        return self.reuse("compile")

    def check_notices(self, change, *flags, **env):
        self.compile(*flags, **env)
        self.assertEqual(self.compile(*flags, **env), HIT)
        before = (self.tree / "a.c.o").read_bytes()
        change()
        self.compile(*flags, **env)
        self.assertNotEqual((self.tree / "a.c.o").read_bytes(), before)


class TestNoStaleHit(HostCompilerTest):
    def test_a_hit_has_the_messages_and_takes_no_slot(self):
        self.write("a.c", "#warning mind\nint a;")
        self.assertEqual([self.compile("-g"), self.compile("-g", FORGE_STATE_DIR="/proc/nowhere")], [["miss: new source or flags"], HIT])
        self.assertEqual(self.timeline()[-1]["runs"], [])

    def test_headers_that_appear(self):
        for compiler in [shutil.which("gcc"), optional_tool("clang")]:
            self.use(compiler)
            for folder in ["first", "second", "last"]:
                shutil.rmtree(self.source / folder, ignore_errors=True)
            self.write("last/sub/a.h", '#include "b.h"')
            self.write("last/b.h", "int a = 1;")
            self.write("second/other.h", "")
            self.write("a.c", "#define NAME <maybe.h>\n#include <sub/a.h>\n#if __has_include(NAME)\nint b = 1;\n#endif\n")
            flags = ["-Ifirst", "-Isecond", "-isystem", self.source / "last"]
            for name, text in [("last/sub/b.h", "int a = 2;"), ("second/sub/a.h", "int a = 3;"), ("first/sub/a.h", "int a = 4;"),
                               ("last/maybe.h", "")]:
                self.check_notices(lambda name=name, text=text: self.write(name, text), *flags)
            self.check_notices((self.source / "last/maybe.h").unlink, *flags)

    def test_links_that_change_or_come_alive(self):
        for number in "12":
            self.write(f"{number}/a.h", f"int a = {number};")
        self.write("a.c", "#include <a.h>")
        link, broken = self.source / "a-link-to-the-headers", self.source / "broken"
        link.symlink_to("1")
        broken.symlink_to("far/away")
        self.write("far/other", "")
        flags = ["-Ibroken", "-isystem", link]
        self.check_notices(lambda: (link.unlink(), link.symlink_to("2")), *flags)
        self.check_notices(lambda: self.write("far/away/a.h", "int a = 3;"), *flags)

    def test_an_edit_that_keeps_the_size_and_the_time(self):
        header = self.write("a.h", "int a = 1;")
        self.write("a.c", '#include "a.h"')
        times = (header.stat().st_atime_ns, header.stat().st_mtime_ns)
        self.check_notices(lambda: os.utime(self.write("a.h", "int a = 2;"), ns=times))
        self.write("a.h", "int a = 1;")
        self.assertEqual(self.compile(), HIT)

    def test_an_edit_during_the_compile(self):
        self.write("a.h", "int a = 1;")
        self.write("a.c", '#include "a.h"\n#ifdef WAITS\n#include "pipe"\n#endif')
        os.mkfifo(self.source / "pipe")

        def edit_once_the_header_is_read():
            with open(self.source / "pipe", "w"):
                self.write("a.h", "int a = 2;")
        editor = threading.Thread(target=edit_once_the_header_is_read)
        editor.start()
        self.call(*self.launcher("a.c", self.compiler, "-DWAITS", "-c", self.source / "a.c", "-o", self.tree / "a.c.o"))
        editor.join()
        self.assertEqual(self.reuse("compile"), ["miss: an input changed during the compile"])

    def test_the_date_and_time(self):
        for macro in ["__DATE__", "__TIMESTAMP__", "JOIN(__TI, ME__)"]:
            self.write("a.c", f"#define JOIN(a, b) a##b\nint a = sizeof {macro};")
            self.assertEqual(self.compile(), ["miss: uses __DATE__, __TIME__ or __TIMESTAMP__"])
        self.write("a.c", "// Only a mention of __TIME__.\nint a;")
        self.assertEqual([self.compile(), self.compile()][1], HIT)

    def test_variables_embedded_files_and_the_working_folder(self):
        for number in "12":
            self.write(f"{number}/a.h", f"int a = {number};")
        self.write("data", "first")
        self.write("a.c", f'#include <a.h>\nasm(".incbin \\"{self.source}/data\\"");')
        self.env["C_INCLUDE_PATH"] = self.source / "1"
        self.check_notices(lambda: self.env.update(CPATH=self.source / "2"))
        self.check_notices(lambda: self.write("data", "other"))
        for flags, expected in [([], HIT), (["-g"], ["miss: an input changed: the working folder"])]:
            self.compile(*flags, cwd=self.source / "1")
            self.assertEqual(self.compile(*flags, cwd=self.source / "2"), expected)

    def test_a_changed_part_of_the_compiler(self):
        self.write("a.c", "int a;")
        assembler = shutil.which("as")
        self.script("tools/as", f'exec {assembler} --defsym version=1 "$@"')
        self.check_notices(lambda: self.script("tools/as", f'exec {assembler} --defsym version=2 "$@"'), "-Btools/")
        for compiler in {self.compiler, host_compiler()}:
            self.setUp()
            self.use(compiler)
            self.write("a.c", "int a;")
            self.script("tools/as", f'exec {assembler} --defsym version=3 "$@"')
            # A compiler that brings its own assembler does not look on the PATH.
            variable = "PATH" if self.call(compiler, "-print-prog-name=as").stdout == "as\n" else "COMPILER_PATH"
            self.check_notices(lambda name=variable: self.env.update({name: f"{self.source}/tools:{self.env['PATH']}"}))

    def test_what_is_not_understood_is_compiled_with_a_reason(self):
        self.write("a.c", "int a;")
        self.call(self.compiler, "-x", "c-header", self.write("all.h", "int b;"))
        for flags, reason in [(["-include", "all.h"], "a precompiled header"), (["-fprofile-use", "-w"], "profiles (-fprofile-use)"),
                              (["-fstack-usage"], "it writes another file: a.c.su")]:
            self.assertEqual([self.compile(*flags), self.compile(*flags)][1], [f"miss: {reason}"])

    def test_split_debug_info_comes_back(self):
        self.write("a.c", "int a;")
        self.compile("-g", "-gsplit-dwarf")
        (self.tree / "a.c.dwo").unlink()
        self.call(*self.launcher("a.c", self.compiler, "-g", "-gsplit-dwarf", "-MD", "-MF", "a.d", "-c", self.source / "a.c", "-o", self.tree / "a.c.o"))
        self.assertEqual((self.reuse("compile"), (self.tree / "a.c.dwo").exists()), (HIT, True))


class TestTheUsersCache(HostCompilerTest):
    def totals(self, *arguments):
        return json.loads(self.helper("cache", *arguments, "--json").stdout)

    def test_zero_trim_and_the_size_limit(self):
        for number in range(12):
            self.write("a.c", f"int a = {number};")
            self.compile()
        before = self.totals()
        self.assertEqual((before["folder"], before["misses"]), (str(self.cache), 12))
        self.assertEqual((self.totals("zero")["misses"], self.totals()["bytes"]), (0, before["bytes"]))
        self.assertIn(self.totals("trim", "100K")["bytes"], range(90_000, 102_401))
        self.assertEqual(self.compile(), HIT)
        self.assertIn("with a unit", self.helper("cache", "trim", "12", status=2).stderr)
        self.compile("-O1", FORGE_CACHE_MAX_SIZE="60K")
        self.assertLessEqual(self.totals()["bytes"], 60 * 1024)

    def test_without_a_home_it_is_in_the_build_tree(self):
        self.write("a.c", "int a;")
        self.env.update(XDG_CACHE_HOME=None, HOME="/proc/nowhere")
        self.assertEqual([self.compile(), self.compile()][1], HIT)
        self.assertTrue(list(self.tree.glob("forge/cache/store-*")))


class TestWholeCudaResults(CompileTest):
    def test_headers_that_one_pass_reads(self):
        self.write("a.cu", '#if __CUDA_ARCH__ == 800\n#include "a.h"\n#elif !defined __CUDA_ARCH__\n#include "b.h"\n#endif\n' + self.KERNEL)
        self.write("b.h", "")
        self.compile(*TWO_ARCHITECTURES)
        self.compare(*TWO_ARCHITECTURES, FORGE_THREADS=1)
        self.assertEqual(self.reuse("compile"), HIT)
        for name, text in [("a.h", "__global__ void only() {}"), ("b.h", "int only;")]:
            self.write(name, text)
            self.compare(*TWO_ARCHITECTURES)
            self.assertEqual(self.reuse("compile"), [f"miss: an input changed: {name}"])

    def test_a_result_made_of_reused_stages_is_stored_too(self):
        self.compile()
        self.forget_whole_result()
        self.compile()
        self.assertRegex(self.reuse("host")[0], "^hit")
        self.compare()
        self.assertEqual(self.reuse("compile"), HIT)

    def test_flags_in_variables_and_files_count(self):
        self.write("a.h", "int value = VALUE;")
        for value in "12":
            self.compare(NVCC_APPEND_FLAGS=f"-DVALUE={value}")
            self.compare("-optf", self.write("options", f"-DVALUE={value}"))


class TestModuleScans(ProjectTest):
    def rebuild(self):
        (self.tree / "forge/timeline.jsonl").unlink(missing_ok=True)
        self.build("--clean-first")
        records = [record for record in self.timeline() if record["source"] != "app"]
        scans = [record for record in records if not record["reuse"]]
        self.assertEqual([[run["stage"] for run in record["runs"]] for record in scans], [["preprocess"]] * 3)
        verdicts = {record["source"]: entry["reason"] for record in records for entry in record["reuse"]}
        return self.call(self.tree / "app", status=None).returncode, verdicts

    def test_only_files_that_use_a_module_go_without_the_cache(self):
        self.write("module.cppm", "export module numbers;\nexport constexpr int tens = 10;")
        self.write("main.cpp", "import numbers;\nint ones();\nint main() { return tens + ones(); }")
        self.write("plain.cpp", '#include "ones.h"\nint ones() { return ONES; }')
        self.write("ones.h", "#define ONES 1")
        self.project("set(CMAKE_CXX_STANDARD 23)\nadd_executable(app main.cpp plain.cpp)\n"
                     "target_sources(app PRIVATE FILE_SET CXX_MODULES FILES module.cppm)", "CXX")
        self.configure()
        modules = dict.fromkeys(["module.cppm", "main.cpp"], "C++ modules (-fmodules-ts)")
        self.assertEqual(self.rebuild(), (11, {**modules, "plain.cpp": "new source or flags"}))
        self.write("module.cppm", "export module numbers;\nexport constexpr int tens = 20;")
        self.assertEqual(self.rebuild(), (21, {**modules, "plain.cpp": "nothing changed"}))
        self.write("ones.h", "#define ONES 2")
        self.assertEqual(self.rebuild(), (22, {**modules, "plain.cpp": "an input changed: ones.h"}))
        self.write("ones.h", "import numbers;\n#define ONES tens")
        self.assertEqual(self.rebuild(), (40, {**modules, "plain.cpp": modules["main.cpp"]}))


class TestCheckouts(ProjectTest):
    def checkout(self, name, tree, *options, generator="Ninja"):
        self.source, self.tree = self.top / name, self.top / tree
        self.write("include/a.h", "#define VALUE 1\nint used(void);")
        self.write("src/a.cu", "#include <a.h>\n#include <made.h>\nconst char *name = __FILE__;\n"
                               "__global__ void a(int *p) { *p = VALUE + MADE; }")
        self.write("src/b.c", "#include <a.h>\nint main(void) { return VALUE; }")
        self.project('file(CONFIGURE OUTPUT made.h CONTENT "#define MADE 1")\nadd_executable(app src/a.cu src/b.c)\n'
                     "target_include_directories(app PRIVATE include ${CMAKE_BINARY_DIR})\n"
                     f'target_compile_options(app PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:{";".join(LEAN)};-lineinfo>")\n'
                     "set_property(TARGET app PROPERTY CUDA_SEPARABLE_COMPILATION ON)", "C CUDA")
        self.configure("-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CUDA_COMPILER_WORKS=1", *options, generator=generator)

    def misses(self):
        (self.tree / "forge/timeline.jsonl").unlink(missing_ok=True)
        self.build()
        return sorted({(os.path.basename(record["source"]), entry["stage"]) for record in self.timeline()
                       for entry in record["reuse"] if not entry["hit"]})

    def edit(self, name, text):
        time.sleep(0.02)  # past the tick of the last object
        self.write(name, text)

    def test_a_branch_and_back_and_no_path_of_another_checkout(self):
        self.checkout("one", "one/build")
        self.assertIn(("cmake_device_link.o", "link"), self.misses())
        for value, compiles in [(2, True), (1, False), (2, False)]:
            self.edit("include/a.h", f"#define VALUE {value}\nint used(void);")
            self.assertEqual(bool(self.misses()), compiles)
            self.call(self.tree / "app", status=value)
        self.checkout("two", "two/build")
        self.build()
        self.assertNotIn(str(self.top / "one").encode(), (self.tree / "app").read_bytes())

    def check_sharing(self, trees, generator):
        self.env["FORGE_CACHE_BASE_DIR"] = self.top
        self.checkout("one", trees[0], generator=generator)
        self.build()
        self.checkout("tw o", trees[1], generator=generator)
        self.assertEqual(self.misses(), [])
        self.assertNotIn(str(self.top / "one").encode(), (self.tree / "app").read_bytes())
        shutil.rmtree(self.top / "one")
        self.edit("include/a.h", "#define VALUE 1\nint used(void);\n// A comment.")
        self.assertEqual([miss for miss in self.misses() if miss[1] in ("cicc", "ptxas")], [])
        self.edit("include/a.h", "#define VALUE 3")
        self.build()
        self.call(self.tree / "app", status=3)

    def test_worktrees_share_results_and_stages(self):
        self.check_sharing(["one/build", "tw o/build"], "Ninja")

    def test_so_do_build_trees_elsewhere_under_make(self):
        self.check_sharing(["first", "deeper/second"], "Unix Makefiles")
        self.assertIn(f"{self.source}/include/a.h".replace(" ", "\\ "), next(self.tree.rglob("a.cu.o.d")).read_text())

    def test_projects_with_the_same_file_names_have_their_own_histories(self):
        for name in ["one", "two"]:
            self.source, self.tree = self.top / name, self.top / f"{name}-build"
            self.source.mkdir()
            self.bare_tree(NVCC)
            self.finish(self.fake("a.c", 0.1, 300 if name == "one" else 1))
        self.source, self.tree = self.top / "one", self.top / "one-build"
        self.assertEqual(sum(path.read_text().count('"a.c"') for path in self.cache.glob("history/*")), 2)
        self.assertEqual(len({json.loads(line)["project"] for path in self.cache.glob("history/*") for line in path.read_text().split("\n") if line}), 2)

"""The ways into the CMake module, and what it does to a build."""

import json
import re
import shutil

from harness import BUILT, FOUR_ARCHITECTURES, MODULE, ROOT, ProjectTest, Watch, kernel

MAIN = "int main(void) { return 0; }\n"


class TestWaysIn(ProjectTest):
    def check_builds(self, body, *options, **keywords):
        self.write("deep/er/main.c", MAIN)
        self.write("deep/er/CMakeLists.txt", "project(inner C)\nadd_executable(app main.c)")
        self.project(f"add_subdirectory(deep/er)\n{body}", "C", include=False)
        self.configure(*options, **keywords)
        self.build()
        self.assertEqual([record["source"] for record in self.timeline()], ["deep/er/main.c", "deep/er/app"])
        self.assertIn("no work to do", self.build(FORGE_THREADS=7, FORGE_MEMORY="3G").stdout)

    def test_project_include(self):
        self.check_builds("", f"-DCMAKE_PROJECT_INCLUDE={MODULE}")

    def old_compiler(self):
        return self.script("old-cc", '[ "$1" = -dumpversion ] && exec echo 15\nexec cc -U__GNUC__ -D__GNUC__=15 "$@"')

    def test_a_compiler_that_is_too_old_is_named(self):
        result = self.call("cmake", "-S", ROOT, "-B", self.tree, CC=self.old_compiler(), status=1)
        self.assertRegex(" ".join(result.stderr.split()), r"built with GCC 16 .*old-cc is GNU 15")

    def test_fetch_content_builds_the_helper_once(self):
        self.env["CC"] = self.old_compiler()  # as chosen to suit nvcc
        self.check_builds(f'include(FetchContent)\nFetchContent_Declare(forge SOURCE_DIR "{ROOT}")\n'
                          "FetchContent_MakeAvailable(forge)\ninclude(ForgeParallel)", helper=None)
        self.assertNotIn("building the helper", self.configure(helper=None, tree=self.top / "another").stdout)
        shutil.rmtree(self.cache)
        self.assertNotIn("building the helper", self.configure(helper=None).stdout)
        self.build("--clean-first")

    def test_find_package_in_a_moved_prefix(self):
        self.call("cmake", "--install", BUILT, "--prefix", self.top / "first")
        shutil.move(self.top / "first", self.top / "moved here")
        self.check_builds("find_package(ForgeParallel 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={self.top}/moved here", helper=None)

    def test_a_missing_library_names_its_package(self):
        self.project("", "NONE")
        (self.top / "empty").mkdir()
        result = self.call("cmake", "-S", ROOT, "-B", self.tree, f"-DCMAKE_FIND_ROOT_PATH={self.top}/empty",
                           "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY", "-DFORGE_BUILD_TESTS=OFF", CC=None, status=1)
        self.assertIn("apt-get install libjansson-dev", result.stderr)

    def test_off_leaves_the_build_as_it_was(self):
        self.write("main.c", MAIN)
        self.project("add_executable(app main.c)", "C", include=False)
        self.configure()
        self.configure()  # CMake writes a little more the first time

        def rules_and_edges():
            return [line for line in self.ninja_text().splitlines() if "CMakeCache.txt" not in line]

        plain = rules_and_edges()
        self.configure(f"-DCMAKE_PROJECT_INCLUDE={MODULE}", "-DFORGE_PARALLEL=OFF")
        self.assertEqual(rules_and_edges(), plain)

    def test_targets_of_other_deferred_calls(self):
        self.write("main.c", MAIN)
        self.project("cmake_language(DEFER CALL add_executable late main.c)", "C")
        self.configure()
        self.assertIn("pool = forge_compile", self.ninja_text())

    def test_layers_and_errors(self):
        self.write("forge.json", '{"parallel": {"threads": 3, "memory": "2G", "rules": [{"match": "a", "threads": 1}]}}')
        self.project('forge_parallel_rule(MATCH "a[;]*" THREADS 4 MEMORY 6G)', "NONE")
        self.configure("-DFORGE_THREADS=5", FORGE_THREADS=None)
        settings = json.loads(self.helper("config", cwd=self.tree, FORGE_THREADS=None).stdout)["parallel"]
        self.assertEqual((settings["threads"], settings["memory"]), (5, "2G"))
        self.assertEqual(settings["rules"], [{"match": "a[;]*", "threads": 4, "memory": "6G"}, {"match": "a", "threads": 1}])
        self.assertEqual(self.helper("threads", cwd=self.tree, FORGE_THREADS=6).stdout, "6\n")
        for call, message in [("MATCH a THREADS many", "threads must be a whole number"), ("MATCH a THREDS 2", "THREDS")]:
            self.project(f"forge_parallel_rule({call})", "NONE")
            self.assertIn(message, self.configure(status=1).stderr)


class TestStaticMode(ProjectTest):
    lean = True

    def test_pools_and_flags_fit_the_budget(self):
        for name in ["flash_api", "light"]:
            self.write(f"{name}.cu", kernel(name))
        self.project("add_library(heavy flash_api.cu)\nadd_library(light light.cu)")
        self.configure("-DFORGE_MODE=static", FOUR_ARCHITECTURES, FORGE_THREADS=3)
        text = self.ninja_text()
        self.assertNotIn(" launch ", text)
        self.assertEqual(text.count("--threads=2"), 1)
        depths = {name: int(depth) for name, depth in re.findall(r"pool (\w+)\n +depth = (\d+)", text)}
        self.assertEqual(depths["forge_compile"] + 2 * depths["forge_heavy"], 3)
        with Watch() as watch:
            self.build("-j64")
        self.assertIn(watch.most_stages, (2, 3))

    def test_one_file_of_a_target_is_pooled_wherever_it_is_listed(self):
        for name in ["flash_api", "light"]:
            self.write(f"{name}.cu", kernel(name))
        for policies, listing in [("3.18", ""), ("4.4", "FILE_SET SOURCES FILES")]:
            self.project(f"add_library(both light.cu)\ntarget_sources(both PRIVATE {listing} flash_api.cu)", policies=policies)
            self.configure("-DFORGE_MODE=static", FOUR_ARCHITECTURES, FORGE_THREADS=3)
            edges = re.findall(r"^build \S+/(\w+)\.cu\.o: .*((?:\n .*)+)", self.ninja_text(), re.M)
            self.assertEqual({name: ("--threads=2" in lines, re.search(r"pool = (\w+)", lines)[1]) for name, lines in edges},
                             {"flash_api": (True, "forge_heavy"), "light": (False, "forge_compile")})


class TestThreadBudget(ProjectTest):
    def check_budget(self, generator, *build_options):
        for name in "ab":
            self.write(f"{name}.cu", kernel(name))
            self.write(f"{name}.cpp", "#include <string>\n")
        self.project("add_library(all_of_it a.cu b.cu a.cpp b.cpp)", "CXX CUDA")
        self.configure(FOUR_ARCHITECTURES, generator=generator)
        with Watch() as watch:
            self.build(*build_options, FORGE_THREADS=3)
        self.assertEqual(watch.most_stages, 3)
        self.assertTrue(any(re.search("--threads.3", command) for command in watch.nvcc_commands), watch.nvcc_commands)
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_ninja(self):
        self.check_budget("Ninja", "-j64")
        self.assertNotIn("--threads", self.ninja_text())

    def test_makefiles_with_a_bare_j(self):
        self.check_budget("Unix Makefiles", "--", "-j")

    def test_ninja_multi_config(self):
        self.check_budget("Ninja Multi-Config", "-j64", "--config", "Release")

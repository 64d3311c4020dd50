"""The packages, as someone outside the checkout uses them."""

import os
import shutil

from harness import BUILT, HELPER, ROOT, ProjectTest, kernel, optional_tool

NOBODY = 65534


class Packaged(ProjectTest):
    def repository(self):
        git, repository = optional_tool("git"), self.top / "repository"
        for name in ["cmake", "include", "packaging", "plugin", "src"]:
            shutil.copytree(ROOT / name, repository / name)
        for name in ["CMakeLists.txt", "README.md", "LICENSE", "NOTICE", "pyproject.toml", "forge.schema.json"]:
            shutil.copy(ROOT / name, repository)
        for words in (["init", "-b", "main"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "copy"]):
            self.call(git, *words, cwd=repository)
        return repository

    def package(self, generator, pattern):
        self.call("cpack", "--config", BUILT / "CPackConfig.cmake", "-G", generator, "-B", self.top / "packages")
        return next((self.top / "packages").glob(pattern))

    def check_builds(self, entry, *options, **keywords):
        self.write("a.cu", "#include <forge/bounds.h>\n" + kernel("a"))
        self.project(f"{entry}\nadd_library(a a.cu)\nforge_parallel_probe(TARGET a DEVICE cpu)", include=False)
        self.configure(*options, helper=None, **keywords)
        self.assertNotIn("forge-parallel:", self.build(**keywords).stdout)
        self.assertEqual(self.reuse("cicc"), ["miss: first compile"])


class TestPackages(Packaged):
    def test_the_tarball_for_a_user_with_no_home_to_write_in(self):
        shutil.unpack_archive(self.package("TGZ", "*.tar.gz"), self.top / "unpacked")
        user = {}
        if os.geteuid() == 0:
            user = {"user": NOBODY, "group": NOBODY}
            for folder in (self.top, self.temporary):
                os.chown(folder, NOBODY, NOBODY)
        prefix = next((self.top / "unpacked").iterdir())
        (self.top / "read-only").mkdir(mode=0o555)
        for index, home in enumerate([self.top / "read-only", "/nonexistent", None]):
            self.tree = self.top / f"build{index}"
            self.check_builds("find_package(ForgeParallel REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}", options=user,
                              HOME=home, XDG_CACHE_HOME=None)
            self.assertRegex((self.tree / "forge/device-cpu/forge_device.h").read_text(), "FORGE_DEVICE_MEASURED 1|it is busy")
        self.assertEqual(list((self.top / "read-only").iterdir()), [])

    def test_the_deb_and_its_man_page(self):
        optional_tool("dpkg-shlibdeps"), optional_tool("file")
        package = self.package("DEB", "*.deb")
        self.assertRegex(self.call("dpkg-deb", "--field", package, "Depends").stdout, r"^libc6 [^,]*$")
        self.call("dpkg-deb", "--extract", package, self.top / "root")
        self.check_builds("find_package(ForgeParallel REQUIRED)", f"-DCMAKE_PREFIX_PATH={self.top}/root/usr")
        self.assertIn("\\fBexplain\\fR [FILE]", (self.top / "root/usr/share/man/man1/forge-parallel.1").read_text())

    def test_fetch_content_from_git(self):
        repository = self.repository()
        self.check_builds(f"include(FetchContent)\nFetchContent_Declare(ForgeParallel GIT_REPOSITORY file://{repository} GIT_TAG main)\n"
                          "FetchContent_MakeAvailable(ForgeParallel)")

    def test_bash_completion(self):
        for words, expected in [("r", "run report roofline"), ("report --t", "--trace --threshold")]:
            script = (f'. "{ROOT}/packaging/forge-parallel.bash"; COMP_WORDS=(forge-parallel {words}); COMP_CWORD={len(words.split())}; '
                      f'_forge_parallel "{HELPER}"; echo "${{COMPREPLY[*]}}"')
            self.assertEqual(self.call("bash", "-c", script).stdout.strip(), expected)

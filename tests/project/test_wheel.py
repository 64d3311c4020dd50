"""The wheel, in fresh virtual environments outside the checkout."""

import re

from harness import optional_tool
from bare_builds import lean_kernel
from test_release import Packaged


class TestWheel(Packaged):
    def check_environment(self, programs):
        helper = programs / "forge-parallel"
        needed = re.findall(r"NEEDED.*\[(.*)\]", self.call(optional_tool("readelf"), "-d", helper).stdout)
        self.assertEqual([name for name in needed if not name.startswith("ld-linux")], ["libc.so.6"])
        self.tree = programs.parent / "build"
        self.check_builds("find_package(ForgeParallel 0.1 REQUIRED)", PATH=f"{programs}:{self.env['PATH']}")
        self.assertIn(str(helper), self.ninja_text())

    def test_from_git_from_the_wheel_and_as_a_build_requirement(self):
        programs = self.python_environment()
        self.call(programs / "pip", "wheel", "-w", self.top / "wheels", f"git+{self.repository().as_uri()}")
        wheel = next((self.top / "wheels").glob("forge_parallel-*-py3-none-*.whl"))
        self.call(programs / "pip", "install", wheel, "scikit-build-core")
        self.check_environment(programs)

        self.write("a.cu", lean_kernel("a"))
        self.project("find_package(ForgeParallel REQUIRED)\nadd_library(a a.cu)\ninstall(TARGETS a DESTINATION user)", include=False)
        self.write("pyproject.toml", '[build-system]\nrequires = ["scikit-build-core", "forge-parallel"]\n'
                   'build-backend = "scikit_build_core.build"\n[project]\nname = "user"\nversion = "1"\n')
        for environment, options in [(self.python_environment(), ["-f", wheel.parent]), (programs, ["--no-build-isolation"])]:
            log = self.call(environment / "pip", "install", "-v", *options, ".")
            self.assertIn("ForgeParallel: dynamic mode", log.stdout + log.stderr)
            self.assertTrue(list(environment.parent.glob("lib/*/site-packages/user/liba.a")))

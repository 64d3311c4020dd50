"""A scratch CMake project, with a budget of its own, for each test."""

import contextlib
import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/support"))
from random_edits import LEAN  # noqa: E402
from watch import MIB, Watch, descendants, object_contents, program  # noqa: E402, F401

BUILT = Path(os.environ.get("TEST_BUILD_DIR", ROOT / "build"))
HELPER = BUILT / "forge-parallel"
FAKE_STAGE = BUILT / "tests/fake-stage"
MODULE = ROOT / "cmake/ForgeParallel.cmake"
NVCC = os.environ.get("TEST_NVCC") or shutil.which("nvcc")


def plan_of_nvcc():
    return subprocess.run([NVCC, "--dryrun", "-c", "a.cu"], capture_output=True, text=True, check=True).stderr


@functools.cache
def host_compiler():
    """The g++ that nvcc calls. It may be older than the one on the PATH, which nvcc would refuse."""
    called = shlex.split(re.search(r"^#\$ (.*) -D__CUDA_ARCH", plan_of_nvcc(), re.M)[1])[0]
    return shutil.which(re.sub(r"gcc(?=[^/]*$)", "g++", called))


@functools.cache
def real_nvcc():
    """The toolkit's own program, behind any script."""
    here = Path(re.search(r"_HERE_=(.*)", plan_of_nvcc())[1])
    return max(here.glob("nvcc*"), key=lambda path: path.stat().st_size)


KERNEL = "__global__ void NAME(float *x) { x[threadIdx.x] = sinf(x[0]); }\n"
TWO_ARCHITECTURES = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"]
FOUR_ARCHITECTURES = "-DCMAKE_CUDA_ARCHITECTURES=75-real;80-real;86-real;90-real"


def kernel(name):
    return KERNEL.replace("NAME", name)


def optional_tool(name):
    """A program from TEST_<NAME>, else from the PATH; the test is skipped without one."""
    variable = "TEST_" + name.upper().replace("-", "_").replace("+", "X")
    path = os.environ.get(variable) or shutil.which(name)
    if not path:
        raise unittest.SkipTest(f"{name} is not installed; set {variable} to its path")
    return path


def has_gpu():
    return bool(shutil.which("nvidia-smi")) and subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode == 0


class NeedsGpu:
    @classmethod
    def setUpClass(cls):
        if not has_gpu():
            raise unittest.SkipTest("there is no GPU")


class ProjectTest(unittest.TestCase):
    maxDiff = None
    lean = False  # whether nvcc leaves out most of cuda_runtime.h, which is ten times as fast

    def setUp(self):
        self.top = Path(tempfile.mkdtemp(prefix="test-")).resolve()
        self.addCleanup(shutil.rmtree, self.top, ignore_errors=True)
        self.source, self.tree, self.temporary = self.top / "source", self.top / "build", self.top / "tmp"
        self.cache = self.top / "user-cache/forge-parallel"
        self.source.mkdir()
        self.temporary.mkdir()
        foreign = ("FORGE_", "NVCC_", "CCACHE_", "SCCACHE_", "MAX_JOBS", "CMAKE_BUILD_PARALLEL", "MAKEFLAGS")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        self.env.update(FORGE_STATE_DIR=str(self.top / "state"), TMPDIR=str(self.temporary), CUDACXX=NVCC,
                        XDG_CACHE_HOME=str(self.top / "user-cache"), CCACHE_DIR=str(self.top / "ccache"),
                        FORGE_THREADS="2", LC_ALL="C")
        if self.lean:
            self.env["NVCC_PREPEND_FLAGS"] = " ".join([*LEAN[:-1], shutil.copy(LEAN[-1], self.top)])
        self.env["NVCC_CCBIN"] = os.environ.get("TEST_HOST_COMPILER") or host_compiler()

    def write(self, name, text):
        path = self.source / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def script(self, name, text):
        path = self.write(name, "#!/bin/sh\n" + text)
        path.chmod(0o755)
        return path

    def start(self, *command, cwd=None, options=None, **env):
        merged = {name: str(value) for name, value in {**self.env, **env}.items() if value is not None}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **(options or {})}
        process = subprocess.Popen([str(word) for word in command], cwd=cwd or self.source, env=merged, text=True,
                                   errors="replace", stdin=subprocess.DEVNULL, **streams)
        self.addCleanup(lambda: process.poll() is None and process.terminate())
        return process

    def finish(self, process, status=0):
        out, err = process.communicate(timeout=600)
        if status is not None:
            self.assertEqual(process.returncode, status, f"{process.args}\n{out}\n{err}")
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def call(self, *command, status=0, **keywords):
        return self.finish(self.start(*command, **keywords), status)

    def helper(self, *arguments, **keywords):
        return self.call(HELPER, *arguments, **keywords)

    def python_environment(self, *packages):
        """A fresh virtual environment's bin folder. pip sees only the wheels in TEST_WHEELS."""
        if "TEST_WHEELS" not in os.environ:
            self.skipTest("set TEST_WHEELS to a folder made by: pip download scikit-build-core setuptools")
        self.env.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=Path(os.environ["TEST_WHEELS"]).as_uri(), PIP_NO_CACHE_DIR="1")
        folder = Path(tempfile.mkdtemp(prefix="venv-", dir=self.top))
        self.call(sys.executable, "-m", "venv", folder)
        if packages:
            self.call(folder / "bin/pip", "install", "--upgrade", *packages)
        return folder / "bin"

    def project(self, body, languages="CUDA", include=True, policies="4.4"):
        self.write("CMakeLists.txt", f"cmake_minimum_required(VERSION {policies})\nproject(test LANGUAGES {languages})\n"
                   + (f'include("{MODULE}")\n' if include else "") + body + "\n")

    def known_compilers(self):
        """What CMake finds out about the compilers. That takes seconds, so the tests share it."""
        tools = [shutil.which(name) for name in ("cmake", "cc", "c++")] + [NVCC, self.env.get("NVCC_CCBIN")]
        identity = [(tool, os.path.isfile(tool) and os.stat(tool).st_mtime_ns) for tool in tools if tool]
        kept = BUILT / f"tests/compilers-{zlib.crc32(repr(identity).encode()):08x}"
        if not kept.exists():
            folder = Path(tempfile.mkdtemp(dir=kept.parent))
            (folder / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 4.4)\nproject(compilers C CXX CUDA)\n")
            self.call("cmake", "-S", folder, "-B", folder, "-G", "Ninja", NVCC_PREPEND_FLAGS=None)
            with contextlib.suppress(OSError):  # another test was first
                folder.rename(kept)
        return kept.glob("CMakeFiles/*/CMake*.cmake")

    def configure(self, *options, generator="Ninja", tree=None, helper=HELPER, **keywords):
        own = [f"-DFORGE_PARALLEL_EXECUTABLE={helper}"] if helper else []
        uses_cuda = re.search(r"LANGUAGES .*CUDA", (self.source / "CMakeLists.txt").read_text())
        if helper and uses_cuda and not (tree or self.tree).exists() and not re.search("COMPILER=|RANLIB|TOOLCHAIN", str(options)):
            # Only the files for C and C++ name ranlib.
            own += ["-DCMAKE_PLATFORM_INFO_INITIALIZED=1", f"-DCMAKE_RANLIB={shutil.which('ranlib')}"]
            for path in self.known_compilers():
                folder = (tree or self.tree) / "CMakeFiles" / path.parent.name
                folder.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, folder)
        return self.call("cmake", "-S", self.source, "-B", tree or self.tree, "-G", generator, "-Werror=author",
                         "-Wno-unused-cli", "-DCMAKE_CUDA_ARCHITECTURES=80-real", *own, *options, **keywords)

    def build(self, *options, tree=None, **keywords):
        return self.call("cmake", "--build", tree or self.tree, *options, **keywords)

    def bare_tree(self, nvcc=NVCC):
        """A build tree for calling the launcher by hand. It skips CMake's slow compiler checks."""
        self.project(f'set(CMAKE_CUDA_COMPILER "{nvcc}")\nset(CMAKE_CUDA_COMPILER_ID NVIDIA)\n'
                     f'set(CMAKE_C_COMPILER "{FAKE_STAGE}")\nset(CMAKE_C_COMPILER_ID fake)', "NONE")
        self.configure()

    def launcher(self, name, *command):
        return [HELPER, "launch", self.tree, self.source / name, self.tree / f"{name}.o", *command]

    def nvcc_command(self, name, *flags, nvcc=NVCC):
        return self.launcher(name, nvcc, *flags, "-c", self.source / name, "-o", self.tree / f"{name}.o")

    def compare_with_plain(self, name, *flags, nvcc=NVCC, **env):
        """Compiles both ways, and requires the same status, messages and object."""
        command, output = self.nvcc_command(name, *flags, nvcc=nvcc), self.tree / f"{name}.o"
        results = []
        for words in (command[5:], command):
            output.unlink(missing_ok=True)
            result = self.call(*words, status=None, **env)
            messages = re.sub(r"\S*/tmpxft_\w+", "TEMPORARY", result.stderr)
            results.append((result.returncode, result.stdout, messages,
                            object_contents(output) if output.exists() else None))
        self.assertEqual(results[0][:3], results[1][:3])
        self.assertTrue(results[0][3] == results[1][3], f"the objects differ: {flags}, {self.timeline()[-1]['reuse']}")
        return results[1]

    def fake(self, name, seconds, mebibytes=0, **env):
        return self.start(*self.launcher(name, FAKE_STAGE, self.top / "events", name, seconds, mebibytes), **env)

    def events(self, kind):
        """(name, time, process id) of each "start" or "end" of a fake stage."""
        log = self.top / "events"
        rows = [line.split() for line in log.read_text().splitlines()] if log.exists() else []
        return [(row[1], float(row[2]), int(row[3])) for row in rows if row[0] == kind]

    def wait_for(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline, "timed out")
            time.sleep(0.002)
        return result

    def wait_for_stage(self, root, name, other_than=()):
        return self.wait_for(lambda: [pid for pid in descendants(root) if program(pid) == name and pid not in other_than])[0]

    def timeline(self, tree=None):
        return [json.loads(line) for line in ((tree or self.tree) / "forge/timeline.jsonl").read_text().split("\n") if line]

    def reuse(self, stage, tree=None):
        """What the cache did about this stage in the last compile."""
        records = [record for record in self.timeline(tree) if record["reuse"]]
        return [("hit: " if entry["hit"] else "miss: ") + entry["reason"] for entry in records[-1]["reuse"] if entry["stage"] == stage]

    def ninja_text(self):
        return "".join(path.read_text() for path in sorted(self.tree.rglob("*.ninja")) if "helper" not in path.parts)


class CompileTest(ProjectTest):
    """Calls the launcher by hand on a.cu, which includes a.h. It compiles in a tenth of the usual time."""

    KERNEL = "__global__ void a(float *x) { x[threadIdx.x] = x[0] * 3; }\n"
    SOURCE = '#include "a.h"\n' + KERNEL

    def setUp(self):
        super().setUp()
        self.env["FORGE_CACHE_ALWAYS"] = 1
        self.bare_tree()
        self.write("a.h", "")
        self.write("a.cu", self.SOURCE)

    def compile(self, *flags, nvcc=NVCC, **env):
        return self.call(*self.nvcc_command("a.cu", *LEAN, *flags, nvcc=nvcc), **env)

    def compare(self, *flags, **env):
        return self.compare_with_plain("a.cu", *LEAN, *flags, **env)

    def forget_whole_result(self):
        """A new comment at the end changes the source, and nothing that a stage sees."""
        self.write("a.cu", (self.source / "a.cu").read_text() + "// More.\n")

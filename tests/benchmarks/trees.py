"""Build trees of one project, with and without ForgeParallel, for the benchmarks."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/support"))
CORES = len(os.sched_getaffinity(0))


def parser_for(description: str | None, takes_project: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--helper", type=lambda text: Path(text).resolve(), default=ROOT / "build/forge-parallel")
    parser.add_argument("--module", default=ROOT / "cmake/ForgeParallel.cmake", help="with --helper, to time another release")
    if takes_project:
        parser.add_argument("project", type=lambda text: Path(text).resolve())
        parser.add_argument("-D", dest="defines", action="append", default=[], metavar="NAME=VALUE", help="for CMake")
        parser.add_argument("--every", type=int, metavar="N", help="build only every Nth CUDA object, by name")
    return parser


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Also holds every tool's state, so that a benchmark meets nothing of the user's."""
    with tempfile.TemporaryDirectory(prefix="benchmark-") as name, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        os.environ.update(FORGE_STATE_DIR=f"{name}/state", CCACHE_DIR=f"{name}/ccache", SCCACHE_DIR=f"{name}/sccache",
                          SCCACHE_SERVER_PORT=str(probe.getsockname()[1]))
        probe.close()
        try:
            yield Path(name)
        finally:
            if Path(name, "sccache-build").exists():
                subprocess.run(["sccache", "--stop-server"], capture_output=True)


def run(*command: object, **env: str) -> str:
    result = subprocess.run([str(word) for word in command], env={**os.environ, **env}, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))[:300]} failed:\n{result.stdout[-3000:]}")
    return result.stdout


def timed(*command: object, **env: str) -> float:
    start = time.monotonic()
    run(*command, **env)
    return time.monotonic() - start


def show(label: str, text: str) -> None:
    print(f"{label:<44} {text}", flush=True)


def write_project(folder: Path, sources: int, per_target: int) -> Path:
    """A project of empty C files."""
    project = folder / f"project-{sources}-{per_target}"
    project.mkdir()
    lines = ["cmake_minimum_required(VERSION 4.4)", "project(many C)"]
    for first in range(0, sources, per_target):
        names = [f"f{index}.c" for index in range(first, first + per_target)]
        for name in names:
            (project / name).touch()
        lines.append(f"add_library(t{first} {' '.join(names)})")
    (project / "CMakeLists.txt").write_text("\n".join(lines))
    return project


class Tree:
    """`tool` is "plain", "make", "forge", or a compiler launcher such as "ccache"."""

    def __init__(self, tool: str, project: Path, folder: Path, options: argparse.Namespace) -> None:
        self.tool, self.folder, self.helper = tool, folder / f"{tool}-build", options.helper
        defines = ["CMAKE_BUILD_TYPE=Release"]
        if tool == "forge":
            defines += [f"CMAKE_PROJECT_INCLUDE={options.module}", f"FORGE_PARALLEL_EXECUTABLE={self.helper}",
                        f"FORGE_CACHE_DIR={self.folder}/forge/cache"]
        elif tool not in ("plain", "make"):
            defines += [f"CMAKE_{language}_COMPILER_LAUNCHER={tool}" for language in ("C", "CXX", "CUDA")]
        defines += options.defines
        generator = "Unix Makefiles" if tool == "make" else "Ninja"
        run("cmake", "-S", project, "-B", self.folder, "-G", generator, *(f"-D{define}" for define in defines))
        self.targets: Sequence[str] = self.cuda_objects()[options.every // 2::options.every] if options.every else []

    def cuda_objects(self) -> list[str]:
        lines = run("ninja", "-C", self.folder, "-t", "targets", "all").splitlines()
        return sorted(line.split(":")[0] for line in lines if ": CUDA_COMPILER" in line)

    def command(self, jobs: int | None = None) -> list[str]:
        if self.tool == "forge" and jobs is None:
            return [str(self.helper), "build", str(self.folder), "--", *self.targets]
        return ["cmake", "--build", str(self.folder), *([f"-j{jobs}"] if jobs else []), "--", *self.targets]

    def clean(self) -> None:
        """Keeps the history, but no object and nothing cached."""
        run("cmake", "--build", self.folder, "--target", "clean")
        for store in list(self.folder.glob("forge/cache/**/store-*")):
            shutil.rmtree(store)

    def report(self) -> dict[str, float]:
        totals: dict[str, float] = json.loads(run(self.helper, "report", self.folder, "--json"))["totals"]
        return totals

#!/usr/bin/env python3
"""Measures what ForgeParallel itself costs: a launch, the prefix, waiting and a reconfigure."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import time
from pathlib import Path

from trees import Tree, parser_for, run, scratch_folder, show, timed, write_project
from watch import read


def median_call(command: list[str]) -> float:
    times = []
    for _ in range(300):
        start = time.monotonic()
        os.waitpid(os.posix_spawn(command[0], command, os.environ), 0)
        times.append(time.monotonic() - start)
    return statistics.median(times)


def measure_prefix(folder: Path, helper: str) -> None:
    """Each call takes turns with the same one behind the prefix."""
    os.environ["XDG_CACHE_HOME"] = str(folder / "user-cache")
    source = folder / "small.c"
    source.write_text("int small;\n")
    compile_small = ["gcc", "-c", str(source), "-o", str(folder / "small.o")]
    kernel = folder / "small.cu"
    kernel.write_text("__global__ void small(float *x) { *x = 1; }\n")
    compile_kernel = ["nvcc", "-c", str(kernel), "-o", str(folder / "small.o")]
    for label, command, cache, calls in [("nvcc --version", ["nvcc", "--version"], "1", 300), ("a compile, cache off", compile_small, "0", 300),
                                         ("a compile that misses", compile_small, "1", 300), ("a CUDA file that misses", compile_kernel, "1", 31)]:
        os.environ["FORGE_CACHE"] = cache
        extra = [[f"-Xcompiler=-DNEW_{index}", f"-maxrregcount={32 + index}", f"--frandom-seed={index}"] if command is compile_kernel
                 else [f"-DNEW_{index}"] * (command is compile_small) for index in range(calls)]
        costs = [timed(helper, *command, *flag) - timed(*command, *flag) for flag in extra]
        show(f"the prefix, on {label}", f"{statistics.median(costs) * 1e3:+.2f} ms")
    del os.environ["FORGE_CACHE"]


def measure_waiting(launch: list[str], fake_stage: str, log: Path) -> None:
    os.environ["FORGE_THREADS"] = "1"
    holder = subprocess.Popen([*launch, "sleep", "600"])
    time.sleep(0.2)
    waiters = [subprocess.Popen([*launch, fake_stage, str(log), "waiter", "0.005", "0"]) for _ in range(1000)]

    def cpu_seconds() -> float:
        return sum(int(read(f"/proc/{process.pid}/schedstat").split()[0]) for process in [holder, *waiters]) * 1e-9

    time.sleep(5)
    before = cpu_seconds()
    time.sleep(20)
    show("1,000 waiters and their holder", f"{(cpu_seconds() - before) / 20:.2%} of one core")
    holder.terminate()
    for process in [holder, *waiters]:
        process.wait()
    stamps = sorted(float(line.split()[2]) for line in log.read_text().splitlines())
    gaps = sorted(start - end for end, start in zip(stamps[1::2], stamps[2::2]))
    show("from one stage's end to the next's start", f"median {gaps[500] * 1e3:.2f} ms, 99% {gaps[989] * 1e3:.2f} ms")
    del os.environ["FORGE_THREADS"]


def measure_reconfigure(folder: Path, sources: int, per_target: int, options: argparse.Namespace) -> None:
    project = write_project(folder, sources, per_target)
    trees = [Tree(tool, project, project, options) for tool in ("plain", "forge")]
    rounds = [[timed("cmake", tree.folder) for tree in trees] for _ in range(5)]
    plain, forge = (min(times) for times in zip(*rounds))
    show(f"reconfigure, {sources} sources in {sources // per_target} targets", f"{forge - plain:+.2f} s on {plain:.2f} s")


def main() -> None:
    options = parser_for(__doc__, takes_project=False).parse_args()
    options.defines, options.every = [], None
    with scratch_folder() as folder:
        tree = Tree("forge", write_project(folder, 1, 1), folder, options)
        run(*tree.command())
        launch = [str(options.helper), "launch", str(tree.folder), "f0.c", "f0.o"]
        cost = median_call([*launch, "/bin/true"]) - median_call(["/bin/true"])
        show("one launch", f"{cost * 1e3:.2f} ms")
        measure_prefix(folder, str(options.helper))
        measure_waiting(launch, str(options.helper.parent / "tests/fake-stage"), folder / "events")
        for sources, per_target in [(5000, 50), (5000, 5), (50000, 50)]:
            measure_reconfigure(folder, sources, per_target, options)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times cold builds of a CMake project: plain Ninja, hand-set -j and --threads, and ForgeParallel."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import time

from trees import CORES, Tree, parser_for, scratch_folder, show, timed
from watch import MIB, Watch


def default_sweep() -> str:
    widths = [width for width in (1, 2, 4, 8) if width <= CORES]
    return ",".join(f"{CORES * over // width}x{width}" for width in widths for over in (1, 2))


def measure(label: str, tree: Tree, jobs: int | None, budget: int, **env: str) -> float | None:
    """Seconds; or None for a build without us that went over the budget, and was stopped."""
    tree.clean()
    if not budget:
        seconds = timed(*tree.command(jobs), **env)
        show(label, f"{seconds:7.1f} s")
        return seconds
    start = time.monotonic()
    with Watch(interval=0.05) as watch:
        build = subprocess.Popen(tree.command(jobs), env={**os.environ, **env}, stdout=subprocess.DEVNULL,
                                 start_new_session=True)
        while build.poll() is None:
            if tree.tool != "forge" and watch.peak > budget:
                os.killpg(build.pid, signal.SIGTERM)
                build.wait()
                show(label, "over the budget")
                return None
            time.sleep(0.05)
    seconds = time.monotonic() - start
    if build.returncode:
        sys.exit(f"{label} failed")
    show(label, f"{seconds:7.1f} s, peak {watch.peak // MIB} MiB, over the budget for {watch.seconds_over(budget):.2f} s")
    return seconds


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sweep", default=default_sweep(), help="JOBSxTHREADS,... (default: %(default)s)")
    parser.add_argument("--memory", type=int, default=0, metavar="MIB", help="a budget that every build must keep")
    parser.add_argument("--without-cache", action="store_true", help="also time a first build with FORGE_CACHE=0")
    parser.add_argument("--jobserver", action="store_true", help="also time nvcc --jobserver; needs make 4.4")
    parser.add_argument("--caches", action="store_true", help="also time ccache and sccache, empty")
    options = parser.parse_args()
    budget = options.memory * MIB
    env = {"FORGE_MEMORY": f"{options.memory}M"} if budget else {}
    with scratch_folder() as folder:
        plain, forge = (Tree(tool, options.project, folder, options) for tool in ("plain", "forge"))
        peers = {"plain": measure("plain CMake + Ninja", plain, None, budget)}
        sweep = [measure(f"-j{jobs} --threads={threads}", plain, int(jobs), budget, NVCC_APPEND_FLAGS=f"--threads={threads}")
                 for jobs, threads in (pair.split("x") for pair in options.sweep.split(","))]
        peers["best hand-set"] = min(filter(None, sweep), default=None)
        if options.jobserver:
            peers["nvcc --jobserver"] = measure(f"make -j{CORES}, nvcc --jobserver", Tree("make", options.project, folder, options),
                                                CORES, budget, NVCC_APPEND_FLAGS="--threads=0 --jobserver")
        for tool in ("ccache", "sccache") if options.caches else ():
            peers[tool] = measure(tool, Tree(tool, options.project, folder, options), None, budget)
        if options.without_cache:
            peers["FORGE_CACHE=0"] = measure("ForgeParallel, FORGE_CACHE=0", forge, None, budget, FORGE_CACHE="0", **env)
            shutil.rmtree(forge.folder / "forge/cache")
        for label in ("ForgeParallel, first build", "ForgeParallel, with history"):
            seconds = measure(label, forge, None, budget, **env) or 0
            totals = forge.report()
            for name, peer in peers.items():
                if peer:
                    show(f"  speed against {name}", f"{peer / seconds:7.2f}x")
            show("  time over the floor", f"{seconds / totals['floor_seconds']:7.2f}x of {totals['floor_seconds']:.1f} s; "
                 f"memory floor {totals['memory_floor_seconds']:.1f} s; {totals['restarts']} restarts")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times cold builds of a CMake project: plain Ninja, hand-set -j and --threads, and ForgeParallel."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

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


def least_memory_seconds(tree: Tree, since: float, budget: int) -> float:
    """The time to run the stages if their sampled sizes filled the budget at every moment."""
    records = [json.loads(line) for line in (tree.folder / "forge/timeline.jsonl").read_text().splitlines() if line]
    runs = [run for record in records if record["start"] >= since for run in record["runs"] if run["mebibytes"]]
    return sum((run["end"] - run["start"]) * statistics.fmean(run["mebibytes"]) for run in runs) * MIB / budget


def time_peers(folder: Path, options: argparse.Namespace, budget: int) -> dict[str, float | None]:
    if options.only == "":
        return {}
    plain = Tree("plain", options.project, folder, options)
    peers = {} if options.only else {"plain": measure("plain CMake + Ninja", plain, None, budget)}
    sweep = [measure(f"-j{jobs} --threads={threads}", plain, int(jobs), budget, NVCC_APPEND_FLAGS=f"--threads={threads}")
             for jobs, threads in (pair.split("x") for pair in (options.only or default_sweep()).split(","))]
    peers["best hand-set"] = min(filter(None, sweep), default=None)
    if options.jobserver:
        peers["nvcc --jobserver"] = measure(f"make -j{CORES}, nvcc --jobserver", Tree("make", options.project, folder, options),
                                            CORES, budget, NVCC_APPEND_FLAGS="--threads=0 --jobserver")
    for tool in ("ccache", "sccache") if options.caches else ():
        peers[tool] = measure(tool, Tree(tool, options.project, folder, options), None, budget)
    return peers


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", metavar="JOBSxTHREADS,...", help=f"in place of plain Ninja and {default_sweep()}; empty for no peer")
    parser.add_argument("--first", action="store_true", help="leave out our build with history")
    parser.add_argument("--memory", type=int, default=0, metavar="MIB", help="a budget that every build must keep")
    parser.add_argument("--without-cache", action="store_true", help="also time a first build with FORGE_CACHE=0")
    parser.add_argument("--jobserver", action="store_true", help="also time nvcc --jobserver; needs make 4.4")
    parser.add_argument("--caches", action="store_true", help="also time ccache and sccache, empty")
    parser.add_argument("--timeline", type=Path, metavar="FILE", help="keep the timeline of our builds")
    options = parser.parse_args()
    budget = options.memory * MIB
    env = {"FORGE_MEMORY": f"{options.memory}M"} if budget else {}
    with scratch_folder() as folder:
        peers = time_peers(folder, options, budget)
        forge = Tree("forge", options.project, folder, options)
        if options.without_cache:
            peers["FORGE_CACHE=0"] = measure("ForgeParallel, FORGE_CACHE=0", forge, None, budget, FORGE_CACHE="0", **env)
            shutil.rmtree(forge.folder / "forge/cache")
        for label in ("ForgeParallel, first build", "ForgeParallel, with history")[:1 if options.first else 2]:
            since = time.monotonic()
            seconds = measure(label, forge, None, budget, **env) or 0
            totals = forge.report()
            for name, peer in peers.items():
                if peer:
                    show(f"  speed against {name}", f"{peer / seconds:7.2f}x")
            floors = {"the floor": totals["floor_seconds"]}
            if budget:
                floors["the memory floor (peaks)"] = totals["memory_floor_seconds"]
                floors["the floor from sampled sizes"] = least_memory_seconds(forge, since, budget)
            for name, floor in floors.items():
                show(f"  time over {name}", f"{seconds / floor:7.2f}x of {floor:.1f} s")
            show("  stages restarted", f"{totals['restarts']:4.0f}")
            if options.timeline:
                shutil.copy(forge.folder / "forge/timeline.jsonl", options.timeline)


if __name__ == "__main__":
    main()

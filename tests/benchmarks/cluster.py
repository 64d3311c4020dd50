#!/usr/bin/env python3
"""Starts a Slurm cluster on loopback, and measures what a remote stage costs over a local one. Given a CMake
project, it also times a cold build by the client alone and with the cluster, and compares the objects."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from trees import Tree, parser_for, run, scratch_folder, show, timed
from slurm_cluster import Cluster, Node, obstacle
from watch import MIB, object_contents

Record = dict[str, Any]

# With <algorithm>, its stages get text of about the size that a real project's files have.
SOURCE = """#include <algorithm>
#include <cuda_fp16.h>
__global__ void waves(float *x) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 12; i++) sum += sinf(x[i] * sum);
    x[threadIdx.x] = sum;
}
"""


def pinned(cores: list[int]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores))]


def in_allocation(cluster: Cluster) -> list[str]:
    nodes = list(cluster.nodes.values())
    return ["salloc", "--quiet", f"--nodes={len(nodes)}", f"--ntasks-per-node={nodes[0].cpus}", f"--mem={nodes[0].mebibytes}M",
            "env", "FORGE_REMOTE=slurm"]


def build_cold(tree: Tree, prefix: list[str], **env: str) -> tuple[float, list[Record]]:
    """With no history either. Returns the seconds, and the timeline."""
    tree.clean()
    shutil.rmtree(tree.folder / "forge/cache", ignore_errors=True)
    timeline = tree.folder / "forge/timeline.jsonl"
    timeline.unlink(missing_ok=True)
    seconds = timed(*prefix, *tree.command(), **env)
    return seconds, [json.loads(line) for line in timeline.read_text().splitlines() if line]


def steps_of(records: list[Record]) -> list[Record]:
    return [each for record in records for each in record["runs"] if "node" in each]


def stage_seconds(records: list[Record]) -> float:
    return float(sum(each["cpu"] for record in records for each in record["runs"]))


def measure_cost(folder: Path, options: argparse.Namespace, client: list[str], cluster: Cluster) -> None:
    project = folder / "one-file"
    project.mkdir()
    (project / "waves.cu").write_text(SOURCE)
    (project / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 4.4)\nproject(waves CUDA)\nadd_library(waves OBJECT waves.cu)\n")
    tree = Tree("forge", project, project, argparse.Namespace(**{**vars(options), "defines": ["CMAKE_CUDA_ARCHITECTURES=80-real"], "every": None}))
    extra = defaultdict(list)
    for _ in range(options.rounds):
        # With one thread, every stage that can leave does.
        (here,), (there,) = (build_cold(tree, prefix, FORGE_THREADS="1")[1] for prefix in (client, [*in_allocation(cluster), *client]))
        local = {each["stage"]: each["end"] - each["queued"] for each in here["runs"]}
        steps = steps_of([there])
        if not steps or any(step["result"] != "done" for step in steps):
            sys.exit(f"the stages did not run on the nodes: {steps}")
        for step in steps:
            extra[step["stage"]].append(step["end"] - step["queued"] - local[step["stage"]])
        extra["whole compile, per step"].append((there["end"] - there["start"] - here["end"] + here["start"]) / len(steps))
    for name, seconds in extra.items():
        show(f"remote less local: {name}", f"{statistics.median(seconds):6.3f} s (median; {min(seconds):.3f} to {max(seconds):.3f})")


def device_code(path: Path) -> bytes:
    section = path.with_suffix(".section")
    run("objcopy", "-O", "binary", "--only-section=.nv_fatbin", "--only-section=__nv_relfatbin", path, section)
    return section.read_bytes()


def client_seconds() -> float:
    return os.times().children_user + os.times().children_system


def measure_build(folder: Path, options: argparse.Namespace, client: list[str], cluster: Cluster) -> None:
    tree = Tree("forge", options.project, folder, options)
    objects = [tree.folder / name for name in tree.targets or tree.cuda_objects()]
    alone, records = build_cold(tree, client)
    show(f"the client alone, {len(objects)} CUDA objects", f"{alone:7.1f} s; stages took {stage_seconds(records):.0f} s of CPU time")
    if options.timeline:
        shutil.copy(tree.folder / "forge/timeline.jsonl", options.timeline)
    expected = [(device_code(path), object_contents(path)) for path in objects]
    before = client_seconds()
    together, records = build_cold(tree, [*in_allocation(cluster), *client])
    used = client_seconds() - before
    steps = steps_of(records)
    show("with the cluster", f"{together:7.1f} s, {alone / together:.2f}x; stages took {stage_seconds(records):.0f} s of CPU time")
    show("  steps", f"{len(steps):5}, of which {sum(step['result'] != 'done' for step in steps)} gave no result")
    cpus = sum(node.cpus for node in cluster.nodes.values())
    show("  the nodes' CPUs", f"{sum(step['cpu'] for step in steps) / cpus / together:7.0%} busy")
    stages = sum(each["cpu"] for record in records for each in record["runs"] if "node" not in each)
    show("  the client's CPU time", f"{used:7.1f} s: {stages:.1f} s in stages, and {(used - stages) / max(len(steps), 1):.3f} s for each step")
    same_code = sum(bool(code) and code == device_code(path) for path, (code, _) in zip(objects, expected))
    same_objects = sum(whole == object_contents(path) for path, (_, whole) in zip(objects, expected))
    show("  byte-identical device code", f"{same_code:5} of {len(objects)}")
    show("  identical objects (less nvcc's pid)", f"{same_objects:5} of {len(objects)}")
    if same_code < len(objects):
        sys.exit("the device code differs")


def main() -> None:
    parser = parser_for(__doc__, takes_project=False)
    parser.add_argument("project", nargs="?", type=lambda text: Path(text).resolve())
    parser.add_argument("-D", dest="defines", action="append", default=[], metavar="NAME=VALUE", help="for CMake")
    parser.add_argument("--every", type=int, metavar="N", help="build only every Nth CUDA object, by name")
    parser.add_argument("--client", type=int, default=2, metavar="CORES", help="default: %(default)s")
    parser.add_argument("--nodes", default="3x4", metavar="NODESxCORES", help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="of the cost of a stage; 0 leaves it out (default: %(default)s)")
    parser.add_argument("--slurm", type=lambda text: Path(text).resolve(), metavar="FOLDER", help="Slurm's packages, unpacked by dpkg -x")
    parser.add_argument("--timeline", type=Path, metavar="FILE", help="keep the timeline of the client alone, for the program `scaling`")
    options = parser.parse_args()
    count, each = map(int, options.nodes.split("x"))
    cores = sorted(os.sched_getaffinity(0))
    if obstacle(options.slurm) or options.client + count * each > len(cores):
        sys.exit(obstacle(options.slurm) or f"that takes {options.client + count * each} cores, and there are {len(cores)}; see --client and --nodes")
    mebibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB // (count + 1)
    nodes = [Node(each, mebibytes, pinned(cores[options.client + index * each:][:each])) for index in range(count)]
    with scratch_folder() as folder, Cluster(folder / "slurm", nodes, options.slurm) as cluster:
        environment = cluster.command_environment()
        os.environ.clear()
        os.environ.update(environment)
        client = pinned(cores[:options.client])
        if options.rounds:
            measure_cost(folder, options, client, cluster)
        if options.project:
            measure_build(folder, options, client, cluster)


if __name__ == "__main__":
    main()

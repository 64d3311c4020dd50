#!/usr/bin/env python3
"""Times one hit beside ccache and sccache: on a small file, on one with 1,000 headers, and in a crowded cache."""

from __future__ import annotations

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from trees import Tree, parser_for, run, scratch_folder, show

HEADERS, FOLDERS, ROUNDS = 1000, 10, 200


def write_sources(project: Path) -> None:
    for index in range(HEADERS):
        header = project / f"include{index % FOLDERS}/h{index}.h"
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text("".join(f"int function_{index}_{line}(int first, const char *second);\n" for line in range(80)))
    (project / "small.c").write_text("int small(void) { return 1; }\n")
    (project / "small.cu").write_text("__global__ void small(int *p) { *p = 1; }\n")
    (project / "large.c").write_text("".join(f"#include <h{index}.h>\n" for index in range(HEADERS)))
    (project / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 4.4)\nproject(hits C CUDA)\n")


def milliseconds(command: Sequence[object], folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], cwd=folder, check=True)
    return 1000 * (time.perf_counter() - start)


def time_hits(tree: Tree, project: Path, peers: Sequence[str], label: str) -> None:
    facts = dict(line.split("=", 1) for line in (tree.folder / "forge/project.txt").read_text().splitlines())
    for name in ["small.c", "small.cu", "large.c"]:
        includes = [f"-I{project}/include{index}" for index in range(FOLDERS)] if name == "large.c" else []
        compiler = facts["CUDA" if name.endswith(".cu") else "C"]
        command = [compiler, "-O2", *includes, "-MD", "-MT", "a.o", "-MF", "a.d", "-c", project / name, "-o", "a.o"]
        launchers = {"forge": [tree.helper, "launch", tree.folder, project / name, "a.o"], **{peer: [peer] for peer in peers}}
        times: dict[str, list[float]] = {tool: [] for tool in launchers}
        for round_number in range(ROUNDS):
            for tool, launcher in launchers.items():
                if tool != "sccache" or round_number < ROUNDS // 20:  # its hits take as long as preprocessing
                    (tree.folder / "a.o").unlink(missing_ok=True)
                    times[tool].append(milliseconds([*launcher, *command], tree.folder))
        show(f"{name}{label}", ", ".join(f"{statistics.median(each):6.2f} ms {tool}" for tool, each in times.items()))


def crowd(store: Path, entries: int) -> None:
    for index in range(entries):
        path = store / f"{index % 256:02x}/{index:032x}"
        if index < 256:
            path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"entry")
    (store / "sizes").unlink()


def main() -> None:
    parser = parser_for(__doc__, takes_project=False)
    parser.add_argument("--peers", default="ccache,sccache")
    parser.add_argument("--entries", type=int, default=500_000)
    options = parser.parse_args()
    options.defines, options.every = [], None
    with scratch_folder() as folder:
        project = folder / "project"
        write_sources(project)
        tree = Tree("forge", project, folder, options)
        (folder / "sccache-build").touch()  # so that its server is stopped
        time.sleep(3)  # ccache does not trust files that are newer
        time_hits(tree, project, list(filter(None, options.peers.split(","))), "")
        if not options.entries:
            return
        crowd(next(tree.folder.glob("forge/cache/*/store-*")), options.entries)
        run(options.helper, "cache", "trim", "1T", tree.folder)
        time_hits(tree, project, [], f", {options.entries} entries")
        command = [tree.helper, "launch", tree.folder, project / "small.c", "a.o", "/usr/bin/cc", "-c", project / "small.c", "-o", "a.o"]
        for label, size in [("with room", "1T"), ("in a full cache", str(options.entries * 4096))]:
            os.environ["FORGE_CACHE_MAX_SIZE"] = size
            misses = [milliseconds([*command, f"-DNEW_{size}_{index}"], tree.folder) for index in range(ROUNDS * 2)]
            show(f"a miss {label}", f"{statistics.median(misses):6.1f} ms median, {max(misses):6.1f} ms at most")


if __name__ == "__main__":
    main()

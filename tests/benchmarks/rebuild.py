#!/usr/bin/env python3
"""Times rebuilds of a copy of a CMake project after small edits."""

from __future__ import annotations

import shutil
from pathlib import Path

from trees import Tree, parser_for, run, scratch_folder, show, timed

# Each is appended to the one before.
EDITS = {
    "a new prototype": "int benchmark_function(const char *name, int size);\n",
    "a new struct, enum and constant": "struct Benchmark { size_t size; };\nenum { BENCHMARK };\nstatic const int BENCHMARKS = 1;\n",
    "a new inline function": "static inline int benchmark_first(int x) { return x + 1; }\n",
    "a new template": "extern \"C++\" { template <class T> T benchmark_second(T x) { return x; } }\n",
}
# Static, because a file's first external symbol goes into its module id, and so into its PTX.
HOST_EDITS = {
    "a new host function": "__attribute__((used)) static int benchmark_first(int x) { return x + 1; }\n",
    "another host function": "__attribute__((used)) static int benchmark_second(int x) { return x + 2; }\n",
    "a new kernel, which is a miss": "__global__ void benchmark_kernel(int *x) { *x = 1; }\n",
}


def time_edits(tree: Tree, file: Path, edits: dict[str, str]) -> list[float]:
    original, times = file.read_text(), []
    if tree.tool != "plain":  # which compiles everything again anyway
        show(f"{tree.tool}, cold", f"{timed(*tree.command()):7.1f} s")
    for name, text in edits.items():
        file.write_text(file.read_text() + text)
        times.append(timed(*tree.command()))
        show(f"{tree.tool}, {name}", f"{times[-1]:7.1f} s")
    file.write_text(original)
    return times


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("file", help="the header to edit, or a .cu file to add host code to; relative to the project")
    parser.add_argument("--peers", default="plain,ccache,sccache", help="each is timed on the first edit")
    parser.add_argument("--edits", type=int, help="make only the first few")
    options = parser.parse_args()
    edits = HOST_EDITS if options.file.endswith(".cu") else EDITS
    with scratch_folder() as folder:
        project = Path(shutil.copytree(options.project, folder / "project", symlinks=True))
        times = {}
        for tool in [*filter(None, options.peers.split(",")), "forge"]:
            tree = Tree(tool, project, folder, options)
            if edits is HOST_EDITS:
                tree.targets = [name for name in tree.cuda_objects() if name.endswith(f"/{Path(options.file).name}.o")]
            chosen = dict(list(edits.items())[:options.edits if tool == "forge" else 1])
            times[tool] = time_edits(tree, project / options.file, chosen)
        for name, seconds in zip(edits, times.pop("forge")):
            show(f"speed after {name}", ", ".join(f"{peer[0] / seconds:.2f}x {tool}" for tool, peer in times.items()))
        print(run(options.helper, "cache", tree.folder))


if __name__ == "__main__":
    main()

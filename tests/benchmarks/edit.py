#!/usr/bin/env python3
"""Times one file of a CMake project after a kernel edit, beside plain nvcc and nvcc --split-compile=0."""

from __future__ import annotations

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

from trees import Tree, parser_for, run, scratch_folder, show, timed

HOST_CODE = "\n__attribute__((used)) static int benchmark_host(int x) { return x + 1; }\n"


def kernels_of(tree: Tree) -> Counter[str]:
    """Each one's instructions, without the names, which may hold a module id."""
    listing = run("cuobjdump", "-sass", tree.folder / tree.targets[0])
    functions = [re.findall(r"/\* 0x\w+ \*/", text) for text in listing.split("Function : ")[1:]]
    return Counter(map("".join, functions))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("source", help="the name of the .cu file")
    parser.add_argument("edited", help="the file that holds its kernel, relative to the project")
    parser.add_argument("old", help="text in that kernel")
    parser.add_argument("new", help="what it becomes")
    parser.add_argument("--split", action="store_true", help="also time both ways of splitting")
    parser.add_argument("--host-edit", action="store_true", help="also time new host code in the edited file")
    parser.add_argument("--timeline", type=Path, metavar="FILE", help="keep the timeline of our builds")
    options = parser.parse_args()
    with scratch_folder() as folder:
        project = Path(shutil.copytree(options.project, folder / "project", symlinks=True))
        edited = project / options.edited
        original = edited.read_text()
        if options.old not in original:
            sys.exit(f"{options.edited} does not hold {options.old}")
        plain, forge = (Tree(tool, project, folder, options) for tool in ("plain", "forge"))
        for tree in (plain, forge):
            tree.targets = [name for name in tree.cuda_objects() if name.endswith(f"/{options.source}.o")]

        def after(text: str, tree: Tree, **env: str) -> float:
            edited.write_text(text)
            return timed(*tree.command(), **env)

        changed = original.replace(options.old, options.new)
        times = {"plain nvcc": after(changed, plain), "ours, cold": after(original, forge), "ours, kernel edit": after(changed, forge)}
        if shutil.which("cuobjdump"):
            ours, theirs = (kernels_of(tree) for tree in (forge, plain))
            show(f"{options.source[-28:]}: same SASS", f"{sum((ours & theirs).values())} of {sum(theirs.values())} kernels")
        if options.host_edit:
            times["ours, host edit"] = after(changed + HOST_CODE, forge)
        if options.split:
            times["nvcc --split-compile=0"] = after(changed, plain, NVCC_APPEND_FLAGS="--split-compile=0")
            times["ours with split_compile"] = after(changed, forge, FORGE_SPLIT_COMPILE="1")
        for label, seconds in times.items():
            show(f"{options.source[-28:]}: {label}", f"{seconds:6.1f} s, {times['plain nvcc'] / seconds:.2f}x")
        if options.timeline:
            shutil.copy(forge.folder / "forge/timeline.jsonl", options.timeline)


if __name__ == "__main__":
    main()

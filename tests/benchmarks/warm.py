#!/usr/bin/env python3
"""Times a fresh build tree of an unchanged project, beside ccache and sccache."""

from __future__ import annotations

import argparse
import shutil
import statistics
from pathlib import Path

from trees import CORES, Tree, parser_for, scratch_folder, show, timed


def fresh_tree_seconds(tool: str, project: Path, folder: Path, options: argparse.Namespace) -> tuple[Tree, float]:
    """The configure is not timed."""
    shutil.rmtree(folder / f"{tool}-build", ignore_errors=True)
    tree = Tree(tool, project, folder, options)
    return tree, timed(*tree.command(None if tool == "forge" else CORES + 2))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--peers", default="ccache,sccache")
    parser.add_argument("--comment-in", metavar="HEADER", help="then time ours with a comment at the top of this header")
    options = parser.parse_args()
    with scratch_folder() as folder:
        project = Path(shutil.copytree(options.project, folder / "project", symlinks=True))
        options.defines.append(f"FORGE_CACHE_DIR={folder}/cache")
        warm = {}
        for tool in [*filter(None, options.peers.split(",")), "forge"]:
            tree, cold = fresh_tree_seconds(tool, project, folder, options)
            warm[tool] = statistics.median(fresh_tree_seconds(tool, project, folder, options)[1] for _ in range(3))
            show(tool, f"{cold:7.1f} s cold, {warm[tool]:6.2f} s in a fresh tree")
        ours = warm.pop("forge")
        show("speed in a fresh tree", ", ".join(f"{seconds / ours:.2f}x {tool}" for tool, seconds in warm.items()))
        if options.comment_in:
            header = project / options.comment_in
            header.write_bytes(b"// A comment.\n" + header.read_bytes())
            seconds = timed(*tree.command())
            show("forge, after a comment", f"{seconds:7.1f} s, {cold / seconds:.2f}x cold")


if __name__ == "__main__":
    main()

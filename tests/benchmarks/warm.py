#!/usr/bin/env python3
"""Times a fresh build tree of an unchanged project, beside ccache and sccache."""

from __future__ import annotations

import shutil
import statistics
from pathlib import Path

from trees import CORES, Tree, parser_for, scratch_folder, show, timed


def fresh_tree_seconds(tree: Tree, configured: Path, jobs: int | None) -> float:
    """The configure is not timed, so a copy of its result stands in for it."""
    shutil.rmtree(tree.folder)
    shutil.copytree(configured, tree.folder, symlinks=True)
    return timed(*tree.command(jobs))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--peers", default="ccache,sccache")
    parser.add_argument("--comment-in", metavar="HEADER", help="then time ours with a comment at the top of this header")
    options = parser.parse_args()
    with scratch_folder() as folder:
        project = Path(shutil.copytree(options.project, folder / "project", symlinks=True))
        options.defines.append(f"FORGE_CACHE_DIR={folder}/cache")
        warm = {}
        for tool in ["forge", *filter(None, options.peers.split(","))]:
            tree = Tree(tool, project, folder, options)
            configured = Path(shutil.copytree(tree.folder, folder / f"{tool}-configured", symlinks=True))
            jobs = None if tool == "forge" else CORES + 2
            cold, *again = (fresh_tree_seconds(tree, configured, jobs) for _ in range(4))
            warm[tool] = statistics.median(again)
            show(tool, f"{cold:7.1f} s cold, {warm[tool]:6.2f} s in a fresh tree")
            if tool == "forge" and options.comment_in:
                header = project / options.comment_in
                header.write_bytes(b"// A comment.\n" + header.read_bytes())
                seconds = timed(*tree.command())
                show("forge, after a comment", f"{seconds:7.1f} s, {cold / seconds:.2f}x cold")
        ours = warm.pop("forge")
        show("speed in a fresh tree", ", ".join(f"{seconds / ours:.2f}x {tool}" for tool, seconds in warm.items()))


if __name__ == "__main__":
    main()

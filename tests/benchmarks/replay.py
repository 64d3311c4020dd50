#!/usr/bin/env python3
"""Replays the last commits of a git project, and times each rebuild with and without ForgeParallel."""

from __future__ import annotations

import os

from trees import Tree, parser_for, run, scratch_folder, show, timed


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("path", help="replay the commits that touch this path")
    parser.add_argument("--commits", type=int, default=15)
    parser.add_argument("--verify", action="store_true", help="check every hit with cache.verify, in place of the plain build")
    options = parser.parse_args()
    os.environ["FORGE_CACHE_VERIFY"] = str(options.verify)
    with scratch_folder() as folder:
        project = folder / "project"
        run("git", "clone", "-q", options.project, project)
        log = run("git", "-C", project, "log", f"-{options.commits + 1}", "--format=%h", "--", options.path).split()[::-1]
        run("git", "-C", project, "checkout", "-q", log[0])
        trees = [Tree(tool, project, folder, options) for tool in ("plain", "forge")[options.verify:]]
        for tree in trees:
            run(*tree.command())
        totals = dict.fromkeys((tree.tool for tree in trees), 0.0)
        for commit in log[1:]:
            run("git", "-C", project, "checkout", "-q", commit)
            for tree in trees:
                run("ninja", "-C", tree.folder, "build.ninja")
            # Under its own name, a dry run stops at CMake's look for a new forge.json.
            (trees[0].folder / "dry.ninja").write_text("include build.ninja\n")
            objects = run("ninja", "-C", trees[0].folder, "-f", "dry.ninja", "-n", *trees[0].targets).count("Building CUDA")
            times = {tree.tool: timed(*tree.command()) for tree in trees}
            totals = {tool: totals[tool] + seconds for tool, seconds in times.items()}
            show(f"{commit}: {objects} objects", ", ".join(f"{seconds:6.1f} s {tool}" for tool, seconds in times.items()))
        show("all", ", ".join(f"{seconds:6.1f} s {tool}" for tool, seconds in totals.items()))
        print(run(options.helper, "cache", trees[-1].folder))


if __name__ == "__main__":
    main()

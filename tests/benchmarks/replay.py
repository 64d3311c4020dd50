#!/usr/bin/env python3
"""Replays the last commits of a git project, and times each rebuild with and without ForgeParallel."""

from __future__ import annotations

from trees import Tree, parser_for, run, scratch_folder, show, timed


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("path", help="replay the commits that touch this path")
    parser.add_argument("--commits", type=int, default=15)
    options = parser.parse_args()
    with scratch_folder() as folder:
        project = folder / "project"
        run("git", "clone", "-q", options.project, project)
        log = run("git", "-C", project, "log", f"-{options.commits + 1}", "--format=%h", "--", options.path).split()[::-1]
        run("git", "-C", project, "checkout", "-q", log[0])
        trees = [Tree(tool, project, folder, options) for tool in ("plain", "forge")]
        for tree in trees:
            run(*tree.command())
        totals = [0.0, 0.0]
        for commit in log[1:]:
            run("git", "-C", project, "checkout", "-q", commit)
            for tree in trees:
                run("ninja", "-C", tree.folder, "build.ninja")
            objects = run("ninja", "-C", trees[0].folder, "-n", *trees[0].targets).count("Building CUDA")
            plain, forge = (timed(*tree.command()) for tree in trees)
            totals = [totals[0] + plain, totals[1] + forge]
            show(f"{commit}: {objects} objects", f"{plain:6.1f} s plain, {forge:6.1f} s forge")
        show("all", f"{totals[0]:6.1f} s plain, {totals[1]:6.1f} s forge: {totals[0] / totals[1]:.2f}x")
        print(run(options.helper, "cache", trees[1].folder))


if __name__ == "__main__":
    main()

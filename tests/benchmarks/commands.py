#!/usr/bin/env python3
"""Times every command on build trees of a usual size, and of ten and a hundred times that."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

from trees import CORES, Tree, parser_for, run, scratch_folder, show, timed, write_project

SIZES = (500, 5000, 50000)
STAGES = [("preprocess", ""), ("cudafe++", ""), ("preprocess", "90"), ("cicc", "90"), ("ptxas", "90"), ("fatbinary", ""), ("host", "")]


def fill_history(tree: Tree, project: Path, files: int) -> None:
    calls = "".join(f"{project}/f{index}.c {tree.folder}/f{index}.o true\n" for index in range(files))
    subprocess.run(["xargs", "-n3", f"-P{CORES}", tree.helper, "launch", tree.folder], input=calls, text=True, check=True)


def fill_timeline(tree: Tree, files: int) -> None:
    """With copies of a real record that has the stages of a CUDA file."""
    timeline = tree.folder / "forge/timeline.jsonl"
    record = json.loads(timeline.read_text().split("\n")[1])
    with timeline.open("w") as output:
        for index in range(files):
            runs = [{**record["runs"][0], "stage": stage, "arch": arch, "mebibytes": [100] * 8,
                     "queued": index + step, "start": index + step, "end": index + step + 1} for step, (stage, arch) in enumerate(STAGES)]
            copy = {**record, "source": f"f{index}.c", "start": index, "end": index + len(STAGES), "runs": runs}
            print(json.dumps(copy, separators=(",", ":")), file=output)


def fill_database(tree: Tree, files: int) -> None:
    flags = " ".join(f"-DDEFINE_{index}=1 -I/some/project/include/{index}" for index in range(10))
    (tree.folder / "compile_commands.json").write_text(json.dumps([
        {"directory": str(tree.folder), "file": f"/f{index}.cu",
         "command": f"nvcc {flags} -O3 -gencode=arch=compute_90,code=sm_90 -Xcompiler=-fPIC -c /f{index}.cu -o f{index}.o"}
        for index in range(files)]))


def fill_store(tree: Tree, files: int) -> None:
    for index in range(5 * files):
        entry = tree.folder / f"forge/cache/forge-parallel/store-3/{index % 256:02x}/{index}"
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.touch()


def measure(tree: Tree, words: list[str]) -> str:
    command = ["time", "-f", "\n%M", "sh", "-c", 'cd "$0"; exec "$@" > output', tree.folder, tree.helper, *words]
    peak = int(run(*command).split()[-1])
    return f"{min(timed(*command) for _ in range(2)):6.3f} s {peak >> 10:4} MiB"


def main() -> None:
    options = parser_for(__doc__, takes_project=False).parse_args()
    options.defines, options.every = [], None
    commands = ["threads", "flags f0.c", "pools", "config", "explain", "explain f0.c", "cache", "compdb .", "compdb . --nvcc",
                "report", "report --json", "report --compare earlier.json", "report --html page.html", "report --trace trace.json",
                "probe --device cpu", "roofline --profile profile.json --ops 1e9 --bytes 1e9", "build --target t0"]
    rows: dict[str, list[str]] = {command: [] for command in [*commands, "(cmake --build --target t0)"]}
    with scratch_folder() as folder:
        os.environ["XDG_CACHE_HOME"] = str(folder / "user-cache")
        for files in SIZES:
            project = write_project(folder, files, 50)
            tree = Tree("forge", project, project, options)
            run(*tree.command(), "t0")
            fill_history(tree, project, files)
            for fill in (fill_timeline, fill_database, fill_store):
                fill(tree, files)
            (tree.folder / "earlier.json").write_text(run(tree.helper, "report", tree.folder, "--json"))
            (tree.folder / "profile.json").write_text(run(tree.helper, "probe", "--device", "cpu", "--json"))
            for command in commands:
                rows[command].append(measure(tree, command.split()))
            rows["(cmake --build --target t0)"].append(f"{timed('cmake', '--build', tree.folder, '--target', 't0'):6.3f} s         ")
    show("files", " | ".join(f"{files:17}" for files in SIZES))
    for command, cells in rows.items():
        show(command[:44], " | ".join(cells))


if __name__ == "__main__":
    main()

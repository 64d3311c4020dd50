#!/usr/bin/env python3
"""Kills random processes of many builds, and requires right objects and free slots afterwards."""

from __future__ import annotations

import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

from trees import Tree, parser_for, run, scratch_folder, show
from watch import descendants, object_contents, program


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--builds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, victims, failed_builds = random.Random(options.seed), Counter[str](), 0
    with scratch_folder() as folder:
        # Launchers that are killed outright leave their temporary folders.
        os.environ.update(TMPDIR=str(folder), FORGE_THREADS="2")
        tree = Tree("forge", options.project, folder, options)
        objects = [tree.folder / name for name in tree.targets or tree.cuda_objects()]
        start = time.monotonic()
        run(*tree.command(8), FORGE_CACHE="0")
        seconds, expected = time.monotonic() - start, [object_contents(path) for path in objects]
        for index in range(options.builds):
            for path in objects:
                path.unlink()
            if index % 2:
                shutil.rmtree(tree.folder / "forge/cache", ignore_errors=True)
            build = subprocess.Popen(tree.command(8), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            for _ in range(chance.randint(1, 3)):
                time.sleep(chance.uniform(0.02, seconds / 4))
                programs = {pid: program(pid) for pid in descendants(build.pid)}
                with contextlib.suppress(IndexError, ProcessLookupError):
                    name = chance.choice(sorted(set(programs.values()) - {"", "ninja", "dash", "bash"}))
                    os.kill(chance.choice([pid for pid in programs if programs[pid] == name]), signal.SIGKILL)
                    victims[name] += 1
            failed_builds += build.wait(timeout=60 + 20 * seconds) != 0
            subprocess.run(tree.command(8), stdout=subprocess.DEVNULL, check=True, timeout=60 + 20 * seconds)
            if [object_contents(path) for path in objects] != expected:
                sys.exit(f"build {index} ended with a wrong object")
        # Two commands that each wait for the other can end only if both slots are free.
        os.mkfifo(folder / "meeting")
        pair = [subprocess.Popen([options.helper, "launch", tree.folder, "a", "a.o", "sh", "-c", f": {arrow} {folder}/meeting"])
                for arrow in "<>"]
        if any(process.wait(timeout=5) for process in pair):
            sys.exit("the last check failed")
    show(f"{options.builds} builds, all right after a rerun", f"{failed_builds} needed it; killed: {dict(victims)}")


if __name__ == "__main__":
    main()

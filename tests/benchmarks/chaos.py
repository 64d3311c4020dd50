#!/usr/bin/env python3
"""Runs builds two at a time while stopping, continuing and killing their processes and damaging their state.

It fails on a hang, a crash, a build that fails with no kill, too long over a budget, or a wrong object after a rerun.
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import os
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from trees import ROOT, parser_for, run, scratch_folder, show
from watch import (
    MIB,
    STAGES,
    descendants,
    is_stopped,
    object_contents,
    program,
    resident_bytes,
)

THREADS, FILES, HANG_SECONDS, PR_SET_CHILD_SUBREAPER = 2, 6, 120, 36
MEMORY_MIB, MEMORY_WITH_NVCC_MIB = 96, 512
CRASH = re.compile(r"Segmentation fault|Bus error|Aborted|Floating point exception|Sanitizer|runtime error")


def write_project(folder: Path, fake_stage: Path, has_cuda: bool) -> Path:
    """Each C file is compiled by gcc, after a fake stage that gives it some length and size."""
    project = folder / "project"
    project.mkdir()
    for index in range(FILES):
        (project / f"f{index}.c").write_text(f'#include "value.h"\nint f{index} = VALUE;\n')
    (project / "k.cu").write_text('#include "value.h"\n__global__ void k(int *p) { *p = VALUE; }\n')
    (project / "cc").write_text(f'#!/bin/sh\nfor last; do :; done\ncase $last in */f[0-9].c) n=${{last%.c}}\n'
                                f'"{fake_stage}" /dev/null f 0.08 $((8 + 8 * ${{n##*f}})) || exit\nesac\nexec gcc "$@"\n')
    (project / "cc").chmod(0o755)
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\nproject(chaos C)\nfile(GLOB sources *.c)\nadd_library(c OBJECT ${sources})\n"
        + ("enable_language(CUDA)\nadd_library(k OBJECT EXCLUDE_FROM_ALL k.cu)\n" if has_cuda else ""))
    return project


def send(pid: int, number: int) -> None:
    """A negative id is a process group."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


class Budgets:
    """Samples every stage below this process. A stopped one takes memory, but no slot."""

    def __init__(self) -> None:
        self.memory = MEMORY_MIB * MIB
        self.samples = 0
        self.over = Counter[str]()
        self.since: dict[str, float] = {}
        self.longest = {"threads": 0.0, "memory": 0.0}

    def sample(self) -> None:
        stages = [pid for pid in descendants(os.getpid()) if program(pid) in STAGES]
        # Looking twice keeps out a stage that ended, during the scan, to make room for another.
        sizes = {pid: resident_bytes(pid) for pid in stages}
        alive = [pid for pid in stages if program(pid) in STAGES]
        now = time.monotonic()
        self.samples += 1
        for name, is_over in [("threads", sum(not is_stopped(pid) for pid in alive) > THREADS),
                              ("memory", sum(sizes[pid] for pid in alive) > self.memory)]:
            if is_over:
                self.over[name] += 1
                self.longest[name] = max(self.longest[name], now - self.since.setdefault(name, now))
            else:
                self.since.pop(name, None)

    def watch_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.sample()
            time.sleep(0.02)


class Build:
    def __init__(self, tree: Path, command: list[str]) -> None:
        self.tree, self.was_killed, self.is_plain = tree, False, command[0] == "cmake"
        with open(tree / "log", "w") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                            preexec_fn=self.enter_group)  # noqa: PLW1509 (there is one thread)

    @staticmethod
    def enter_group() -> None:
        os.setpgid(0, 0)
        for number in (signal.SIGINT, signal.SIGTSTP):
            signal.signal(number, signal.SIG_DFL)

    def check(self) -> None:
        log, status = (self.tree / "log").read_text(errors="replace"), self.process.returncode
        if CRASH.search(log) or -status in (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT) or (status and not self.was_killed):
            sys.exit(f"{self.process.args!r} ended with {status}:\n{log[-3000:]}")


class Chaos:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder, self.helper, self.chance = folder, options.helper, random.Random(options.seed)
        self.budgets, self.done = Budgets(), Counter[str]()
        self.stopped: list[int] = []
        self.builds: list[Build] = []
        self.project = write_project(folder, self.helper.parent / "tests/fake-stage", options.nvcc_every > 0)
        self.set_value(0)
        self.trees = [self.configure(generator, True) for generator in ("Ninja", "Unix Makefiles")]
        plain = self.configure("Ninja", False)
        self.expected = []
        for value in (0, 1):
            self.set_value(value)
            run("cmake", "--build", plain, "--clean-first", "--target", "c", *(["k"] if options.nvcc_every else []))
            self.expected.append({path.name: object_contents(path) for path in plain.glob("CMakeFiles/?.dir/*.o")})

    def configure(self, generator: str, has_module: bool) -> Path:
        tree = self.folder / f"{generator[0]}-{has_module}"
        module = [f"-DCMAKE_PROJECT_INCLUDE={ROOT}/cmake/ForgeParallel.cmake", f"-DFORGE_PARALLEL_EXECUTABLE={self.helper}"]
        run("cmake", "-S", self.project, "-B", tree, "-G", generator, f"-DCMAKE_C_COMPILER={self.project}/cc",
            "-DCMAKE_CUDA_ARCHITECTURES=80-real;90-real", *(module if has_module else []))
        return tree

    def set_value(self, value: int) -> None:
        (self.project / "value.h").write_text(f"#define VALUE {value + 1}\n")

    def start(self, tree: Path, targets: list[str]) -> Build:
        command = self.chance.choice([[str(self.helper), "build", str(tree)], ["cmake", "--build", str(tree), "-j16"]])
        return Build(tree, [*command, "--", *targets])

    def pick_process(self, build: Build) -> tuple[str, int]:
        """Every level is as likely as another, however many processes it has."""
        names = {pid: program(pid) for pid in [build.process.pid, *descendants(build.process.pid)]}
        name = self.chance.choice(sorted({*names.values(), "group"} - {""}))
        pids = [pid for pid in names if names[pid] == name] or [-build.process.pid]
        return name, self.chance.choice(pids)

    def damage(self, tree: Path) -> None:
        kind = self.chance.choice(["ledger", "ledger", "records"])
        paths = sorted(self.folder.glob("state/ledger-*") if kind == "ledger" else
                       [*tree.glob("forge/*.jsonl"), *self.folder.glob("cache/**/*.jsonl")])
        way = self.chance.choice(["cut", "garbage", "zeros", "removed"])
        with contextlib.suppress(FileNotFoundError, IndexError):
            path = self.chance.choice(paths)
            at = self.chance.randrange(min(path.stat().st_size, 16000) + 1)
            if way == "removed":
                path.unlink()
            elif way == "cut":
                os.truncate(path, at)
            else:
                with open(path, "r+b") as file:
                    file.seek(at)
                    file.write(self.chance.randbytes(300) if way == "garbage" else bytes(300))
            self.done[f"{kind} {way}"] += 1

    def disturb(self, build: Build) -> None:
        act = self.chance.choice(["stop", "stop", "continue", "kill", "damage"])
        if act == "damage":
            self.damage(build.tree)
        elif act == "continue":
            self.continue_all()
        elif build.process.poll() is None:
            name, pid = self.pick_process(build)
            if act == "stop" and self.chance.random() < 0.5:
                name, pid = "group", -build.process.pid
            numbers = [signal.SIGSTOP, signal.SIGTSTP] if act == "stop" else [signal.SIGKILL, signal.SIGKILL, signal.SIGINT]
            send(pid, self.chance.choice(numbers))
            self.stopped += [pid] if act == "stop" else []
            build.was_killed |= act == "kill"
            self.done[f"{act} {name}"] += 1

    def continue_all(self) -> None:
        while self.stopped:
            send(self.stopped.pop(), signal.SIGCONT)
        # With or without us, a stop can strand a child that Ninja is starting in a new process group.
        # forge-parallel build continues it. In a plain build, that is left to the user.
        for build in self.builds:
            for pid in descendants(build.process.pid) if build.is_plain else []:
                if program(pid) == "ninja":
                    send(pid, signal.SIGCONT)

    def finish(self, builds: list[Build]) -> None:
        """Also waits for orphans, which must end by themselves."""
        deadline = time.monotonic() + HANG_SECONDS
        while None in [build.process.poll() for build in builds] or any(map(program, descendants(os.getpid()))):
            if time.monotonic() > deadline:
                sys.exit(f"a hang: {[(pid, program(pid), is_stopped(pid)) for pid in descendants(os.getpid())]}")
            self.budgets.watch_for(0.02)
        for pid in descendants(os.getpid()):
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)
        for build in builds:
            build.check()

    def play(self, value: int, has_nvcc: bool) -> None:
        targets, mebibytes = (["c", "k"], MEMORY_WITH_NVCC_MIB) if has_nvcc else (["c"], MEMORY_MIB)
        os.environ["FORGE_MEMORY"], self.budgets.memory = f"{mebibytes}M", mebibytes * MIB
        self.set_value(value)
        builds = self.builds = [self.start(tree, targets) for tree in self.trees]
        for _ in range(self.chance.randint(2, 5)):
            self.budgets.watch_for(self.chance.uniform(0.02, 1.2 if has_nvcc else 0.35))
            self.disturb(self.chance.choice(builds))
        self.budgets.watch_for(self.chance.choice([0, 0.1, 0.5]))
        self.continue_all()
        self.finish(builds)
        self.done["builds that needed the rerun"] += sum(build.process.returncode != 0 for build in builds)
        self.finish([self.start(tree, targets) for tree in self.trees])
        for tree in self.trees:
            for name in [f"f{index}.c.o" for index in range(FILES)] + ["k.cu.o"] * has_nvcc:
                if object_contents(next(tree.glob(f"CMakeFiles/?.dir/{name}"))) != self.expected[value][name]:
                    sys.exit(f"{name} in {tree.name} is wrong after a rerun")


def main() -> None:
    parser = parser_for(__doc__, takes_project=False)
    parser.add_argument("--builds", type=int, default=500, help="not counting the reruns")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--nvcc-every", type=int, default=25, metavar="N", help="every Nth pair also builds a CUDA file; 0 for none")
    parser.add_argument("--grace", type=float, default=0.25, metavar="SECONDS", help="the longest that a budget may be exceeded")
    options = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that orphans stay in sight
    with scratch_folder() as folder:
        (folder / "tmp").mkdir()
        os.environ.update(TMPDIR=f"{folder}/tmp", FORGE_THREADS=str(THREADS), FORGE_CACHE_DIR=f"{folder}/cache", FORGE_CACHE="0")
        chaos = Chaos(folder, options)
        try:
            for pair in range(options.builds // 2):
                chaos.play(pair % 2, options.nvcc_every > 0 and pair % options.nvcc_every == 1)
        finally:
            for pid in descendants(os.getpid()):
                send(pid, signal.SIGKILL)
        if left := [path.name for path in (folder / "tmp").glob("forge-*")]:
            sys.exit(f"temporary folders were left: {left}")
    for name, count in sorted(chaos.done.items()):
        show(name, str(count))
    for name, seconds in chaos.budgets.longest.items():
        show(f"over the budget of {name}", f"{chaos.budgets.over[name]} of {chaos.budgets.samples} samples; at most {seconds:.2f} s on end")
    if max(chaos.budgets.longest.values()) > options.grace:
        sys.exit("a budget was exceeded for too long")
    show(f"{options.builds} builds", "no hang, no crash, and right objects after a rerun")


if __name__ == "__main__":
    main()

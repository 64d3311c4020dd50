"""Observes a build from outside, through /proc, for the tests and the benchmarks."""

from __future__ import annotations

import os
import re
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

STAGES = {"cicc", "ptxas", "cudafe++", "fatbinary", "nvlink", "cc1", "cc1plus", "as", "ld", "fake-stage"}
PAGE = os.sysconf("SC_PAGE_SIZE")
MIB = 1 << 20


def read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def descendants(root: int) -> list[int]:
    found = [root]
    for pid in found:
        try:
            threads = os.listdir(f"/proc/{pid}/task")
        except OSError:
            continue
        for thread in threads:
            found += map(int, read(f"/proc/{pid}/task/{thread}/children").split())
    return found[1:]


def program(pid: int) -> str:
    """The executable's own name, which tells a stage from its stand-in; "" once it has ended."""
    try:
        return os.path.basename(os.readlink(f"/proc/{pid}/exe")).removesuffix(".real")
    except OSError:
        return ""


def is_stopped(pid: int) -> bool:
    return read(f"/proc/{pid}/stat").rpartition(") ")[2].startswith("T")


def resident_bytes(pid: int) -> int:
    fields = read(f"/proc/{pid}/statm").split()
    return int(fields[1]) * PAGE if fields else 0


def private_bytes(pid: int) -> int:
    fields = read(f"/proc/{pid}/statm").split()
    return (int(fields[1]) - int(fields[2])) * PAGE if fields else 0


@dataclass
class Watch:
    """Samples this process's descendants while in a `with` block.

    Memory is the resident size of every compiler stage plus the private memory of all else, so
    that the libraries which hundreds of launchers share are not counted hundreds of times.
    """

    interval: float = 0.005
    most_stages: int = 0
    memory: list[tuple[float, int]] = field(default_factory=list)
    nvcc_commands: set[str] = field(default_factory=set)

    def sample(self) -> None:
        programs = {pid: program(pid) for pid in descendants(os.getpid())}
        # Looking twice keeps out a stage that ended, during the scan, to make room for another.
        stages = [pid for pid, name in programs.items() if name in STAGES and program(pid) == name]
        self.most_stages = max(self.most_stages, len(stages))
        sizes = [(resident_bytes if name in STAGES else private_bytes)(pid) for pid, name in programs.items()]
        self.memory.append((time.monotonic(), sum(sizes)))
        for pid, name in programs.items():
            if name == "nvcc":
                self.nvcc_commands.add(read(f"/proc/{pid}/cmdline").replace("\0", " "))

    @property
    def peak(self) -> int:
        return max((size for _, size in self.memory), default=0)

    def seconds_over(self, budget: int) -> float:
        pairs = zip(self.memory, self.memory[1:])
        return sum(later - now for (now, size), (later, _) in pairs if size > budget)

    def __enter__(self) -> Watch:
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()
        return self

    def _run(self) -> None:
        while not self._stop.wait(self.interval):
            self.sample()

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()


def object_contents(path: Path) -> bytes:
    """The whole object, less the name of nvcc's temporary file, which holds a process id."""
    return re.sub(rb"tmpxft_[0-9a-f]{8}_[0-9a-f]{8}", b"tmpxft", path.read_bytes())

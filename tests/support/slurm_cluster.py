"""A real Slurm controller and nodes on this machine, on loopback only, for the tests and the benchmarks."""

from __future__ import annotations

import contextlib
import ctypes
import getpass
import ipaddress
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from watch import descendants, read

PR_SET_CHILD_SUBREAPER = 36
PROGRAMS = ("slurmctld", "slurmd", "slurmstepd", "srun", "salloc", "sbatch", "scancel", "scontrol", "sinfo", "squeue")


@dataclass
class Node:
    cpus: int
    mebibytes: int = 8192
    prefix: Sequence[str] = ()  # of its slurmd's command


def environment_for(unpacked: Path | None) -> dict[str, str]:
    """What finds Slurm: installed, or as `dpkg -x` leaves its packages in a folder."""
    if not unpacked:
        return {"PATH": os.environ["PATH"] + ":/usr/sbin"}
    libraries = [*unpacked.glob("lib/*-linux-gnu"), *unpacked.glob("usr/lib/*-linux-gnu"), *unpacked.glob("usr/lib/*/slurm-wlm")]
    return {"PATH": f"{unpacked}/usr/bin:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": ":".join(filter(None, [*map(str, libraries), os.environ.get("LD_LIBRARY_PATH")]))}


def find_program(name: str, unpacked: Path | None) -> str | None:
    if not unpacked:
        return shutil.which(name, path=environment_for(None)["PATH"])
    # Debian's daemons get their plain names only when they are installed.
    return next((str(path) for suffix in ("", "-wlm") for path in unpacked.glob(f"usr/*bin/{name}{suffix}")), None)


def host_is_loopback() -> bool:
    """Slurm listens on every address, or else on that of the host's name."""
    try:
        return ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback
    except OSError:
        return False


def obstacle(unpacked: Path | None = None) -> str | None:
    missing = [name for name in PROGRAMS if not find_program(name, unpacked)]
    return f"Slurm is not installed (no {missing[0]}); Debian has it in slurmctld, slurmd and slurm-client" if missing else None


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.05)


def signal_all(processes: Sequence[int], number: int) -> None:
    for pid in processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def keep(command: Sequence[str]) -> None:
    """Runs a daemon until our input closes. What detaches itself, as slurmstepd does, stays below us and ends with it."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.posix_spawnp(command[0], command, os.environ, setsigdef=[signal.SIGPIPE])
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with contextlib.suppress(ChildProcessError):  # it may have failed already
        os.waitpid(-1, os.WNOHANG)
    sys.stdin.read()
    while family := descendants(os.getpid()):
        signal_all(family, signal.SIGSTOP)
        signal_all(family, signal.SIGKILL)
        time.sleep(0.01)


class Cluster:
    """Its nodes are n1, n2 and so on. `env` points Slurm's commands at it."""

    def __init__(self, folder: Path, nodes: Sequence[Node], unpacked: Path | None = None, settings: Sequence[str] = ()) -> None:
        self.folder, self.nodes = folder, {f"n{number}": node for number, node in enumerate(nodes, 1)}
        self.env = {**environment_for(unpacked), "SLURM_CONF": str(folder / "slurm.conf")}
        self.programs = {name: str(find_program(name, unpacked)) for name in PROGRAMS}
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        (folder / "state").mkdir(parents=True)
        host = socket.gethostname().split(".")[0]
        if not host_is_loopback():
            host, self.env["LD_PRELOAD"] = "localhost", str(folder / "loopback_host.so")
            subprocess.run(["cc", "-shared", "-fPIC", Path(__file__).with_name("loopback_host.c"), "-o", self.env["LD_PRELOAD"]], check=True)
        controller_port, *ports = free_ports(1 + len(nodes))
        lines = [
            "ClusterName=loopback", f"SlurmctldHost={host}(127.0.0.1)", f"SlurmctldPort={controller_port}",
            f"SlurmUser={getpass.getuser()}", f"SlurmdUser={getpass.getuser()}", "AuthType=auth/none", "CredType=cred/none",
            "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny", "ProctrackType=proctrack/pgid", "TaskPlugin=task/none",
            "SlurmdParameters=config_overrides", "SelectType=select/cons_tres", "SelectTypeParameters=CR_CPU_Memory",
            "MpiDefault=none", "MailProg=/bin/true", "ReturnToService=2", "SchedulerParameters=batch_sched_delay=0",
            f"StateSaveLocation={folder}/state", f"SlurmdSpoolDir={folder}/%n", f"SlurmctldPidFile={folder}/controller.pid",
            f"SlurmdPidFile={folder}/%n.pid", f"SlurmctldLogFile={folder}/controller.log", f"SlurmdLogFile={folder}/%n.log",
            *(f"PluginDir={plugins}" for plugins in (unpacked.glob("usr/lib/*/slurm-wlm") if unpacked else ())), *settings,
            *(f"NodeName={name} NodeHostname=localhost NodeAddr=127.0.0.1 Port={port} CPUs={node.cpus} RealMemory={node.mebibytes}"
              for (name, node), port in zip(self.nodes.items(), ports)),
            "PartitionName=all Nodes=ALL Default=YES State=UP"]
        (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
        # Nothing here uses cgroups. The plugin for v2 would still want D-Bus, and make a scope of its own.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")

    def __enter__(self) -> Cluster:
        try:
            self.start("controller", self.programs["slurmctld"], "-D", "-i")
            wait_until(lambda: "Running as primary" in read(f"{self.folder}/controller.log"), "the controller did not start")
            for name, node in self.nodes.items():
                (self.folder / name).mkdir()
                self.start(name, *node.prefix, self.programs["slurmd"], "-D", "-N", name, "-d", self.programs["slurmstepd"])
            wait_until(self.nodes_are_ready, "the nodes did not start")
        except BaseException:
            self.__exit__()
            print(*(log.read_text()[-1500:] for log in self.folder.glob("*.out")), sep="\n", file=sys.stderr)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for name in self.daemons:
            self.kill(name)

    def nodes_are_ready(self) -> bool:
        if any("slurmd initialization failed" in read(f"{self.folder}/{name}.out") for name in self.nodes):
            raise RuntimeError("a node's daemon has ended")
        return self.ask("sinfo", "-hN", "-o%T").split() == ["idle"] * len(self.nodes)

    def command_environment(self) -> dict[str, str]:
        return {**{name: value for name, value in os.environ.items() if not name.startswith("SLURM")}, **self.env}

    def start(self, name: str, *command: str) -> None:
        with open(self.folder / f"{name}.out", "wb") as output:
            self.daemons[name] = subprocess.Popen([sys.executable, "-B", __file__, *command], env=self.command_environment(), cwd=self.folder,
                                                  stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True)

    def processes(self, name: str) -> list[int]:
        """A daemon, and all that it has started."""
        return descendants(self.daemons[name].pid) if self.daemons[name].poll() is None else []

    def kill(self, name: str) -> None:
        """At once, as a power cut would."""
        if self.daemons[name].poll() is None:
            self.daemons[name].communicate()

    def ask(self, *command: str) -> str:
        return subprocess.run(command, env=self.command_environment(), capture_output=True, text=True, timeout=120).stdout


if __name__ == "__main__":
    keep(sys.argv[1:])

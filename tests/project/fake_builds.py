"""Whole builds by CMake and Ninja or make, whose compiles only take time and leave a trace."""

import contextlib
import os
import signal
from pathlib import Path

from harness import FAKE_STAGE, HELPER, ProjectTest, descendants, program
from watch import is_stopped

GENERATORS = ["Ninja", "Unix Makefiles"]


class FakeBuildTest(ProjectTest):
    def fake_project(self, files, body="", generator="Ninja", tree=None, options=()):
        """A compile runs $BEFORE, then the fake stage for $SECONDS_EACH, and writes its flags as the object."""
        self.compiler = self.script("compiler", f"""
            for word; do [ "$previous" = -o ] && object=$word; previous=$word; done
            eval "$BEFORE" || exit
            "{FAKE_STAGE}" {self.top}/events "$TAG${{word##*/}}" "${{SECONDS_EACH:-0}}" "${{MEBIBYTES:-0}}" || exit
            echo "$@" > "$object"
            """)
        names = [self.write(f"f{index:02}.c", "").name for index in range(files)]
        self.project(f"add_library(objects OBJECT {' '.join(names)})\n{body}", "C")
        self.configure(f"-DCMAKE_C_COMPILER={self.compiler}", "-DCMAKE_C_COMPILER_FORCED=1",
                       "-DCMAKE_C_COMPILER_ID_RUN=1", *options, generator=generator, tree=tree)

    def each_generator(self):
        for generator in GENERATORS:
            self.tree = self.top / generator.replace(" ", "-")
            self.forget_events()
            yield generator

    def forget_events(self):
        (self.top / "events").unlink(missing_ok=True)

    def started(self, tag=""):
        return [name for name, _, _ in self.events("start") if name.startswith(tag)]

    def most_at_once(self, tag=""):
        steps = sorted((time, step) for kind, step in [("start", 1), ("end", -1)]
                       for name, time, _ in self.events(kind) if name.startswith(tag))
        return max(sum(step for _, step in steps[:index + 1]) for index in range(len(steps)))

    def running(self, tag=""):
        """The fake stages that are neither over nor stopped."""
        return [pid for name, _, pid in self.events("start") if name.startswith(tag) and program(pid) and not is_stopped(pid)]

    def start_job(self, *command, **env):
        """In a process group of its own, as a shell with job control starts it."""
        def enter_group():
            os.setpgid(0, 0)
            for number in (signal.SIGINT, signal.SIGTSTP):
                signal.signal(number, signal.SIG_DFL)
        process = self.start(*command, options={"preexec_fn": enter_group}, **env)
        self.addCleanup(self.end_job, process)
        return process

    def start_build(self, tree=None, **env):
        return self.start_job(HELPER, "build", tree or self.tree, **env)

    def end_job(self, process):
        for pid in [process.pid, *descendants(process.pid)] if process.poll() is None else []:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        process.wait()
        process.stdout.close()
        process.stderr.close()

    def settled_launchers(self, process):
        """Those asleep with the ledger open, which have seen whose build they are in."""
        def is_settled(pid):
            try:
                return (any(self.top / "state" in link.readlink().parents for link in Path(f"/proc/{pid}/fd").iterdir())
                        and "(sleeping)" in Path(f"/proc/{pid}/status").read_text())
            except OSError:
                return False
        return list(filter(is_settled, self.launchers(process)))

    def launchers(self, process):
        return [pid for pid in descendants(process.pid) if program(pid) == HELPER.name]

"""What forge-parallel build shows while it runs, as a real terminal draws it."""

import os
import pty
import shlex

from fake_builds import FakeBuildTest
from harness import HELPER, optional_tool


class TestProgress(FakeBuildTest):
    def tmux(self, *arguments):
        return self.call(optional_tool("tmux"), "-S", self.top / "socket", "-f", "/dev/null", *arguments).stdout

    def screen_with(self, text):
        """With all that has scrolled away."""
        return self.wait_for(lambda: text in (screen := self.tmux("capture-pane", "-p", "-J", "-S", "-")) and screen)

    def test_it_fits_shows_other_builds_and_leaves_nothing_behind(self):
        self.env.update(SECONDS_EACH=600, MEBIBYTES=30, FORGE_CACHE=0, HISTFILE="/dev/null")
        self.fake_project(1, tree=self.top / "other")
        self.start_build(self.top / "other")
        self.wait_for(self.running)
        self.fake_project(1, f"add_library(long OBJECT {self.write('folder/' * 12 + 'end.c', '')})\ntarget_sources(long PRIVATE f00.c)")
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "bash --norc")
        self.addCleanup(self.tmux, "kill-server")
        self.tmux("send-keys", "seq 30; " + shlex.join([str(HELPER), "build", str(self.tree), "-t", "long"]), "Enter")
        screen = self.screen_with("Doing")
        self.assertRegex(screen, r"1 of 2 threads busy, memory .* of .*\nother builds are using 1 thread and \d+ MiB\n")
        self.tmux("send-keys", "Enter")
        self.tmux("resize-window", "-x", 30)
        self.tmux("resize-window", "-x", 80)
        self.tmux("send-keys", "C-z")
        self.assertRegex(self.screen_with("Stopped"), r"\n29\n30\n\s*\[1\]\+ +Stopped")
        self.tmux("send-keys", "fg", "Enter")
        self.screen_with("Doing")
        self.tmux("send-keys", "C-c")
        self.assertNotRegex(self.screen_with("forge-parallel: failed"), "threads busy|waiting|Doing")

    def test_no_line_is_cut_and_the_frame_follows_the_last_compile(self):
        name = self.write("folder/" * 12 + "end.c", "")
        waits = self.script("waits", f"while [ ! -e {self.top}/go ]; do sleep 0.05; done")
        self.fake_project(1, f"target_sources(objects PRIVATE {name})\nadd_custom_target(last ALL COMMAND {waits} DEPENDS objects)")
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        build = self.start(HELPER, "build", self.tree, options={"stdout": terminal}, TERM="xterm", SECONDS_EACH=600)
        os.close(terminal)
        text = ""
        while "/end.c\r" not in text.partition("Doing")[2]:
            text += os.read(reader, 1 << 16).decode()
        self.assertRegex(text, r"a whole compile +\.\.\.[a-z/]+/end\.c\r")
        build.terminate()
        self.finish(build, None)
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        build = self.start(HELPER, "build", self.tree, "-v", options={"stdout": terminal}, TERM="xterm")
        os.close(terminal)
        text = ""
        while "0 of 2 threads busy, memory 0.0 KiB\r" not in text.partition(f" -c {name}\r")[2]:
            text += os.read(reader, 1 << 16).decode()
        (self.top / "go").touch()
        self.finish(build)

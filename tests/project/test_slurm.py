"""FORGE_REMOTE=slurm, against a real controller and nodes on loopback."""

import contextlib
import json
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import HELPER, MIB, NVCC, ROOT, TWO_ARCHITECTURES, ProjectTest, descendants, object_contents, program
from slurm_cluster import Cluster, Node, obstacle, signal_all
from watch import is_stopped, read, resident_bytes

# Its PTX is large enough to be worth a step. The unused variables draw a warning from each compiler.
SOURCE = """__global__ void a(float *x) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 12; i++) sum += sinf(x[i] * sum);
    x[threadIdx.x] = sum;
}
void launch(float *x) { a<<<1, 1>>>(x); }
"""
WARNINGS = "__global__ void b() { int on_device; }\nint on_host(int unused) { return 0; }\n"
HEAVY = {"cudafe++", "cicc", "ptxas", "host"}


class SlurmTest(ProjectTest):
    lean = True

    @classmethod
    def setUpClass(cls):
        if obstacle():
            raise unittest.SkipTest(obstacle())

    def setUp(self):
        super().setUp()
        self.env = {name: value for name, value in self.env.items() if not name.startswith("SLURM")}
        # With one thread, nothing that can leave runs here.
        self.env.update(FORGE_REMOTE="slurm", FORGE_THREADS=1)
        self.bare_tree()
        self.write("a.cu", SOURCE)

    def start_cluster(self, *nodes, settings=()):
        self.cluster = Cluster(self.top / "slurm", nodes or [Node(2), Node(2)], settings=settings).__enter__()
        self.addCleanup(self.cluster.__exit__)
        self.env.update(self.cluster.env)

    def allocate(self, *nodes, settings=(), memory="--mem=2G"):
        """From here on, commands run as in the shell that salloc starts."""
        self.start_cluster(*nodes, settings=settings)
        cpus = sum(node.cpus for node in self.cluster.nodes.values())
        shell = self.start("salloc", "--no-kill", f"-N{len(self.cluster.nodes)}", f"-n{cpus}", memory,
                           "sh", "-c", "env | grep ^SLURM_; echo; exec sleep 900")
        self.addCleanup(self.end, shell)
        self.env.update(line.rstrip("\n").split("=", 1) for line in iter(shell.stdout.readline, "\n"))

    def end(self, process):
        for pid in [*descendants(process.pid), process.pid] if process.poll() is None else []:
            os.kill(pid, signal.SIGKILL)
        process.communicate()

    def node_with_mounts(self, script):
        """A node whose files differ from ours, in a mount namespace of its own."""
        if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
            self.skipTest("this user cannot make a mount namespace")
        return Node(2, prefix=["unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh"])

    def node_with_changed(self, path, addition):
        copy = Path(shutil.copy(path, self.top / "changed"))
        with copy.open("a") as file:
            file.write(addition)
        return self.node_with_mounts(f'mount --bind "{copy}" "{path}"')

    def toolkit_file(self, variable, name):
        listing = self.call(NVCC, "--dryrun", "-c", "a.cu").stderr
        return Path(re.search(rf'{variable}="?(?:-I)?([^"\n]*)', listing)[1], name).resolve()

    def runs(self, **wanted):
        return [run for run in self.timeline()[-1]["runs"] if all(run.get(key) == value for key, value in wanted.items())]

    def remote_stages(self):
        return {run["stage"] for run in self.runs(result="done") if "node" in run}

    def start_compile(self, *flags, **env):
        command = self.nvcc_command("a.cu", *TWO_ARCHITECTURES, *flags)
        self.call(*command[5:])
        self.expected = object_contents(self.tree / "a.cu.o")
        (self.tree / "a.cu.o").unlink()
        return self.start(*command, options={"start_new_session": True, "preexec_fn": self.heed_interrupts}, **env)

    @staticmethod
    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def finish_compile(self, process):
        """Requires the right object, and none of Slurm's words. Returns the messages."""
        result = self.finish(process)
        self.assertTrue(object_contents(self.tree / "a.cu.o") == self.expected)
        self.assertEqual([line for line in (result.stdout + result.stderr).splitlines()
                          if not line.startswith("forge-parallel: warning: ")], [])
        return result.stderr

    def on_nodes(self, name):
        return [(node, pid) for node in self.cluster.nodes for pid in self.cluster.processes(node) if program(pid) == name]

    def catch_cicc(self, other_than=None):
        """Stops one in the middle of its step, and returns its node and its process."""
        def catch():
            for node, pid in self.on_nodes("cicc"):
                signal_all([pid], signal.SIGSTOP)
                if node != other_than and self.wait_for(lambda pid=pid: is_stopped(pid) or not program(pid)) and program(pid):
                    return node, pid
        return self.wait_for(catch)

    def steps(self):
        return self.cluster.ask("squeue", "-hs", "-o%i").split()


class TestSlurmResults(SlurmTest):
    def test_objects_and_messages_are_plain_nvccs(self):
        self.allocate()
        self.write("a.cu", SOURCE + WARNINGS)
        for flags, env in [(TWO_ARCHITECTURES, {"SLURM_LABELIO": 1, "SLURM_GPUS": 4}), (["-lineinfo"], {"FORGE_CACHE": 0})]:
            messages = self.compare_with_plain("a.cu", "-Xcompiler=-Wunused-parameter", *flags, **env)[2]
            self.assertRegex(messages, "(?s)on_device.*unused")
            self.assertEqual(self.remote_stages(), HEAVY)
            self.assertEqual(self.runs(result="lost"), [])

    def test_a_key_pass_and_a_fatbin_that_is_slow_to_compress_travel_too(self):
        self.allocate()
        if "--compress-mode" not in self.call(NVCC, "--help").stdout:
            self.skipTest("this nvcc has no --compress-mode")
        table = "__device__ int table[600000] = {1};\n"
        self.write("a.cu", table + SOURCE)
        self.compare_with_plain("a.cu", "-Xfatbin=--compress-mode=size", "-gencode=arch=compute_80,code=sm_80")
        self.assertIn("fatbinary", self.remote_stages())
        self.write("a.cu", table + SOURCE.replace("<<<1, 1>>>", "<<<2, 1>>>"))
        self.compare_with_plain("a.cu", "-Xfatbin=--compress-mode=size", "-gencode=arch=compute_80,code=sm_80", FORGE_CACHE_ALWAYS=1)
        self.assertIn("key", self.remote_stages())
        self.assertEqual(self.reuse("cicc"), ["hit: same device code"])

    def test_an_error_reads_as_plain_nvccs(self):
        self.allocate()
        self.write("a.cu", "__global__ void a() { nonesuch(); }\n")
        self.assertIn("nonesuch", self.compare_with_plain("a.cu")[2])

    def test_results_are_cached_with_what_they_read(self):
        self.allocate()
        header = self.write("forced.h", "")
        command = self.nvcc_command("a.cu", "-include", header)
        self.call(*command)
        self.assertEqual(self.remote_stages(), HEAVY)
        self.call(*command)
        self.assertEqual(self.runs(), [])
        self.write("forced.h", "// A comment.\n")
        self.compare_with_plain("a.cu", "-include", header)
        self.assertEqual([self.reuse(stage)[0][:3] for stage in ("cicc", "ptxas", "host")], ["hit"] * 3)

    def test_nodes_need_neither_our_temporary_folder_nor_the_sources(self):
        hide = f'mount -t tmpfs none "{self.temporary}"; mount -t tmpfs none "{self.source}"'
        self.allocate(self.node_with_mounts(hide))
        self.compare_with_plain("a.cu")
        self.assertEqual(self.remote_stages(), HEAVY)
        # But line tables hold the sources' times.
        self.assertIn("does not see the same sources", self.finish_compile(self.start_compile("-lineinfo")))
        self.assertNotIn("ptxas", self.remote_stages())

    def test_local_slots_work_too_and_a_step_asks_for_what_history_predicts(self):
        self.allocate(Node(1), memory="--mem-per-cpu=3G")
        self.env["FORGE_CACHE"] = 0
        self.call(*self.nvcc_command("a.cu"))
        first, = self.runs(stage="cicc")
        self.assertEqual(first["step_memory"], 3072 * MIB)
        self.write("a.cu", SOURCE.replace("12", "80"))
        self.call(*self.nvcc_command("a.cu", *TWO_ARCHITECTURES), FORGE_THREADS=2)
        self.assertIn(False, ["node" in run for run in self.runs(stage="cicc")])
        self.call(*self.nvcc_command("a.cu", *TWO_ARCHITECTURES))
        for run in self.runs(stage="cicc"):
            self.assertTrue(run["peak"] < run["step_memory"] < 2 * run["peak"] + 64 * MIB, run)

    def test_in_a_batch_job_or_a_step_the_own_node_is_left_to_the_local_slots(self):
        self.start_cluster(Node(1), Node(1), Node(1))
        command = self.nvcc_command("a.cu", *TWO_ARCHITECTURES)
        script = self.script("job", shlex.join(map(str, command)) + f'\necho $? > "{self.top}/status"\n')
        for index, start in enumerate([["sbatch", "-N3", "--mem=1G", script],
                                       ["srun", "-N3", "--mem=1G", "sh", "-c", f'[ $SLURM_NODEID != 0 ] || exec "{script}"']]):
            self.call(*start, FORGE_CACHE_DIR=self.top / f"cache{index}")
            self.assertEqual(self.wait_for(lambda: read(f"{self.top}/status")), "0\n")
            (self.top / "status").unlink()
            self.assertEqual({run["node"] for run in self.runs() if run["stage"] in HEAVY}, {"n2", "n3"})
            self.assertEqual(self.runs(result="lost"), [])

    def test_without_an_allocation_it_says_so_and_asks_for_none(self):
        self.start_cluster()
        self.assertIn("build inside salloc or sbatch", self.call(*self.nvcc_command("a.cu")).stderr)
        self.assertEqual(self.remote_stages(), set())
        self.assertNotIn("JobId", read(f"{self.cluster.folder}/controller.log"))
        self.assertIn('FORGE_REMOTE must be', self.call(*self.nvcc_command("a.cu"), FORGE_REMOTE="pbs", status=2).stderr)
        self.write("forge.json", '{"remote": "slurm"}')
        self.assertIn('unknown key "remote"', self.helper("config", status=2).stderr)


class TestSlurmBuilds(SlurmTest):
    def setUp(self):
        super().setUp()
        shutil.rmtree(self.tree)
        names = [self.write(f"{name}.cu", SOURCE.replace("void a", f"void {name}").replace("launch", f"launch_{name}")
                            .replace("a<<<", f"{name}<<<")).name for name in "abc"]
        self.project(f"add_library(kernels {' '.join(names)})")

    def test_the_manuals_recipes_as_written(self):
        self.start_cluster(Node(4, 16384), Node(4, 16384))
        self.configure(tree=self.source / "build")
        recipes = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/cluster.md").read_text().split("\n## What runs where")[0], re.S)
        self.assertEqual(len(recipes), 2)
        for index, recipe in enumerate(recipes):
            self.build("--target", "clean", tree=self.source / "build")
            output = self.call("sh", "-ec", recipe, PATH=f"{HELPER.parent}:{self.env['PATH']}", FORGE_REMOTE=None, FORGE_THREADS=None,
                               FORGE_CACHE_DIR=self.top / f"cache{index}").stdout
            self.assertRegex(output, r"By node \(\d+ steps? on [48] CPUs of a Slurm allocation.*\n.*\n.* n[12]\n")
            self.assertTrue((self.source / "build/libkernels.a").exists())

    def test_progress_and_the_report_name_the_nodes_and_the_allocation_bounds_the_steps(self):
        self.allocate()
        self.configure("-DCMAKE_CUDA_ARCHITECTURES=80-real;90-real")
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        os.set_blocking(reader, False)
        process = self.start(HELPER, "build", self.tree, options={"stdout": terminal}, TERM="xterm")
        self.addCleanup(os.close, terminal)
        held, screen = set(), bytearray()

        def look():
            with contextlib.suppress(BlockingIOError):
                screen.extend(os.read(reader, 1 << 16))
            return screen.decode(errors="replace")

        def fills():
            held.update(pid for _, pid in self.on_nodes("cicc"))
            signal_all(held, signal.SIGSTOP)
            return len(held) == 4 and re.search(r"(?s)4 of 4 CPUs busy in the Slurm allocation.*GPU code to PTX +\d+ +n2 ", look())
        self.wait_for(fills)
        self.assertEqual(len(self.steps()), 4)
        signal_all(held, signal.SIGCONT)
        self.wait_for(lambda: "finished in" in look())
        self.finish(process)
        self.assertIn("18 Slurm steps on the allocation's 4 CPUs", look())
        report = json.loads(self.helper("report", self.tree, "--json").stdout)
        self.assertEqual(set(report["slurm"]["nodes"]), {"n1", "n2"})
        self.assertEqual({run["stage"] for file in report["files"] for run in file["runs"] if "node" in run}, HEAVY)

    def test_a_build_that_is_interrupted_or_killed_leaves_no_step(self):
        self.allocate()
        self.configure()
        for number in (signal.SIGINT, signal.SIGKILL):
            process = self.start(HELPER, "build", self.tree, options={"start_new_session": True, "preexec_fn": self.heed_interrupts})
            self.catch_cicc()
            os.killpg(process.pid, number)
            self.finish(process, -number)
            self.wait_for(lambda: not self.steps() and not self.on_nodes("cicc"))


class TestSlurmFaults(SlurmTest):
    def test_a_node_that_is_killed_and_one_that_freezes_are_given_up(self):
        self.allocate(Node(1), Node(1), Node(1))
        process = self.start_compile()
        killed, _ = self.catch_cicc()
        frozen, _ = self.catch_cicc(other_than=killed)
        self.cluster.kill(killed)
        signal_all(self.cluster.processes(frozen), signal.SIGSTOP)
        self.assertEqual(self.finish_compile(process).count("the node fell silent"), 1)
        self.assertEqual({run["node"] for run in self.runs(result="lost")}, {killed, frozen})
        self.assertEqual({run["node"] for run in self.runs(stage="cicc", result="done")}, {"n1", "n2", "n3"} - {killed, frozen})

    def test_a_cancelled_step_runs_again(self):
        self.allocate()
        process = self.start_compile()
        self.catch_cicc()
        self.cluster.ask("scancel", *self.steps())
        self.finish_compile(process)
        self.assertTrue(self.runs(stage="cicc", result="killed") + self.runs(stage="cicc", result="lost"))
        self.assertEqual(self.remote_stages(), HEAVY)

    def test_a_stage_that_is_killed_for_memory_gets_more(self):
        self.allocate(settings=["JobAcctGatherType=jobacct_gather/linux", "JobAcctGatherFrequency=1", "JobAcctGatherParams=OverMemoryKill"])
        self.write("forge.json", '{"parallel": {"rules": [{"match": "a.cu", "memory": "1M"}]}}')
        del self.env["NVCC_PREPEND_FLAGS"]
        process = self.start_compile()
        # It is held at that size until Slurm next looks.
        cicc = self.wait_for(lambda: [pid for _, pid in self.on_nodes("cicc") if resident_bytes(pid) > 80 * MIB])[0]
        signal_all([cicc], signal.SIGSTOP)
        self.finish_compile(process)
        first, again = self.runs(stage="cicc", arch=self.runs(stage="cicc", result="killed")[0]["arch"])[:2]
        self.assertGreaterEqual(again["step_memory"], 2 * first["step_memory"])

    def test_a_stage_that_was_killed_is_tried_again_without_huge_pages(self):
        self.allocate(Node(4))
        self.write("host/sys/module/page_reporting/parameters/page_reporting_order", "-1\n")
        process = self.start_compile(FORGE_HOST_ROOT=self.source / "host", FORGE_MEMORY="4G")
        _, first = self.catch_cicc()
        arch = re.search(r"compute_\d+", read(f"/proc/{first}/cmdline"))[0]
        self.assertIn("hugetlb=1", read(f"/proc/{first}/environ"))
        signal_all([first], signal.SIGKILL)
        second = self.wait_for(lambda: [variables for _, pid in self.on_nodes("cicc")
                                        if pid != first and arch in read(f"/proc/{pid}/cmdline") and (variables := read(f"/proc/{pid}/environ"))])[0]
        self.assertNotIn("hugetlb", second)
        self.finish_compile(process)

    def test_a_killed_controller_leaves_the_work_to_this_machine(self):
        self.allocate(Node(2), settings=["MessageTimeout=2"])
        process = self.start_compile()
        _, cicc = self.catch_cicc()
        self.cluster.kill("controller")
        os.kill(cicc, signal.SIGCONT)
        self.assertIn("gave no result", self.finish_compile(process))
        self.assertIn("cicc", self.remote_stages())

    def test_an_allocation_that_ends_leaves_the_work_to_this_machine(self):
        self.allocate()
        process = self.start_compile()
        self.catch_cicc()
        self.cluster.ask("scancel", self.env["SLURM_JOB_ID"])
        self.assertIn("gave no result", self.finish_compile(process))
        self.assertNotIn("host", self.remote_stages())

    def test_a_reply_that_is_cut_off_or_damaged_is_not_used(self):
        self.allocate()
        srun = shutil.which("srun", path=self.env["PATH"])
        for index, spoil in enumerate(["head -c -9", r"tr '\001' '\002'"]):
            self.script("bin/srun", f'"{srun}" "$@" | {spoil}\n')
            self.finish_compile(self.start_compile(PATH=f"{self.source}/bin:{self.env['PATH']}", FORGE_CACHE_DIR=self.top / f"cache{index}"))
            self.assertEqual(self.remote_stages(), set())
            self.assertEqual({run["loss"] for run in self.runs(result="lost")}, {"the reply was cut off"})

    def test_an_interrupt_cancels_every_step(self):
        self.allocate()
        process = self.start_compile()
        self.catch_cicc()
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual(self.finish(process, -signal.SIGINT).stderr, "")
        self.wait_for(lambda: not self.steps() and not self.on_nodes("cicc") and not self.on_nodes(HELPER.name))
        self.assertFalse((self.tree / "a.cu.o").exists())

    def test_a_node_with_another_cicc_is_not_used_for_it(self):
        self.allocate(self.node_with_changed(self.toolkit_file("CICC_PATH", "cicc"), "\0"))
        self.assertRegex(self.finish_compile(self.start_compile()), "the node has another .*cicc")
        self.assertNotIn("cicc", self.remote_stages())

    def test_a_host_compile_that_read_another_header_is_not_used(self):
        header = self.toolkit_file("INCLUDES", "crt/host_runtime.h")
        self.allocate(self.node_with_changed(header, "\nextern int only_on_the_node;\n"))
        self.assertRegex(self.finish_compile(self.start_compile()), "the node has another .*host_runtime.h")
        self.assertEqual(self.remote_stages(), HEAVY - {"host"})

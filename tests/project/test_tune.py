"""Tuning, on CPU kernels whose time is a known function of their parameters."""

import json
import re
import shutil
from pathlib import Path

from harness import HELPER, ROOT, ProjectTest, has_gpu
from test_probe import ProbeTest, busy_cpu, changed_profile

# The fastest WIDTH is 2 below a size of 1000, and 4 from there. FAULT makes a candidate misbehave.
KERNEL = """#include <unistd.h>
static void kernel(size_t size) { usleep(2000 + 6000 * abs(WIDTH - (size < 1000 ? 2 : 4)) + 9000 * (FAULT == 0)); }
"""
HARNESS = """#include <forge/tune.h>
#include "kernel.h"
_Static_assert(FAULT != 1 && FROM_THE_TARGET, "planted");
void forge_tune(size_t size) {
    if (FAULT == 2) abort();
    if (FAULT == 3) pause();
    while (forge_tune_again()) kernel(size);
    forge_tune_check(FAULT != 4);
}
"""
MAIN = """#include <stdio.h>
#include <sleep_tuned.h>
#define SHOW(width, fault) printf(" %d", width)
int main(void) {
    int sizes[] = {1, 100, 101, 128, 129, 5000, 100000};
    printf("%d %d", SLEEP_TUNED, SLEEP_WIDTH);
    for (int i = 0; i < 7; i++) SLEEP_DISPATCH(sizes[i], SHOW);
}
"""


class TuningTest(ProjectTest):
    def tuned_project(self, call, *options, **keywords):
        for name, text in [("kernel.h", KERNEL), ("tune.c", HARNESS), ("main.c", MAIN)]:
            self.write(name, text)
        self.project("add_executable(app main.c)\ntarget_compile_definitions(app PRIVATE FROM_THE_TARGET)\n"
                     f"forge_parallel_tune(TARGET app NAME sleep SOURCE tune.c {call})", "C")
        return self.configure(*options, **keywords)

    def winners(self):
        return self.call(self.tree / "app").stdout

    def save_this_cpu(self):
        """Names a profile of this CPU, with figures that do not depend on how busy it is."""
        name = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1] or "CPU"
        profile = changed_profile(kind="cpu", name=name)
        self.env["FORGE_DEVICE_PROFILE"] = self.write("cpu.json", json.dumps(profile))
        return name


class TestTuning(TuningTest):
    def test_winners_by_size_and_when_tuning_runs_again(self):
        for generator in ["Ninja", "Unix Makefiles"]:
            self.tree = self.top / f"build {generator}"
            self.tuned_project("PARAMETERS WIDTH=1,2,4 FAULT=0 SIZES 90 100 5000", generator=generator)
            self.assertRegex(self.build().stdout, r"(?s)sleep \[3/3\].*3 timed.* 100 .*WIDTH=2.* 5000 .*WIDTH=4")
            self.assertEqual(self.winners(), "1 4 2 2 2 2 4 4 4")
            self.assertNotIn("Tuning", self.build().stdout)
            self.write("kernel.h", KERNEL.replace("? 2 :", "? 1 :"))
            self.build()
            self.assertEqual(self.winners(), "1 4 1 1 1 1 4 4 4")
        self.write("forge.json", '{"autotune": {"level": 3}}')
        self.helper("tune", "sleep", "--build", self.tree)
        self.build()
        self.assertEqual(self.winners(), "1 4 1 1 4 4 4 4 4")

    def test_a_header_outside_the_project_is_part_of_the_key(self):
        self.tuned_project("PARAMETERS WIDTH=1,2,4 FAULT=0 SIZES 100")
        self.write("kernel.h", '#include "../shared/kernel.h"\n')
        for best in "21":
            self.write("../shared/kernel.h", KERNEL.replace("? 2 :", f"? {best} :"))
            self.build()
            self.assertEqual(self.winners().split()[1], best)

    def test_bad_candidates_are_dropped_with_a_reason(self):
        self.tuned_project("PARAMETERS WIDTH=4 FAULT=1,2,3,4,0 SIZES 5000")
        self.write("forge.json", '{"probe": {"timeout": 2}, "autotune": {"logger": {"level": "full", "file": "log"}}}')
        self.build()
        log = (self.source / "log").read_text()
        for fault, reason in enumerate(["does not compile.*planted", "crashed: Aborted", "did not finish", "result is wrong"], 1):
            self.assertRegex(log, f"FAULT={fault}: dropped: .*{reason}")
        self.assertIn("WIDTH=4 FAULT=0 won", log)
        self.tuned_project("PARAMETERS WIDTH=4 FAULT=4 SIZES 5000")
        self.assertIn("every candidate of sleep was dropped", self.build(status=1).stdout + self.build(status=1).stderr)

    def test_the_roofline_stops_the_search(self):
        self.tuned_project("PARAMETERS WIDTH=1,2,3,4,5,6,7,8 FAULT=0 SIZES 5000 BYTES_PER_ITEM 1e9")
        self.save_this_cpu()
        self.assertIn("1 timed, 0 dropped and 6 not compiled", self.build().stdout)
        self.tuned_project("PARAMETERS WIDTH=3,4,5 FAULT=0 SIZES 5000 BYTES_PER_ITEM 1e9 OPS_PER_ITEM 1 TYPE f16")
        answer = self.helper("tune", "sleep", "--build", self.tree)
        self.assertIn("no f16 peak was measured", answer.stderr)
        self.assertRegex(answer.stdout, r"(?s)3 timed.* none ")

    def test_committed_results_serve_a_checkout_that_cannot_run(self):
        self.tuned_project("PARAMETERS WIDTH=1,2,4 FAULT=0 SIZES 100 5000 RESULTS tuned.json")
        self.build()
        header = (self.tree / "forge/tune/sleep/sleep_tuned.h").read_text()
        self.source, self.tree = shutil.copytree(self.source, self.top / "elsewhere"), self.top / "cross"
        self.write("kernel.h", KERNEL.replace("\n", "\r\n"))
        self.configure("-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_BUILD_TYPE=Debug")
        built = self.build()
        self.assertIn("untuned, and borrows the winners of", built.stdout + built.stderr)
        self.assertEqual(self.winners(), "0 4 2 2 2 2 4 4 4")
        name = self.save_this_cpu()
        self.configure()
        self.assertNotIn("timed", self.build().stdout)
        self.assertEqual((self.tree / "forge/tune/sleep/sleep_tuned.h").read_text(), header)
        self.assertIn(f'#define SLEEP_TUNED 1\n#define SLEEP_TUNED_ON "{name}"', header)
        results = json.loads((self.source / "tuned.json").read_text())
        results["results"][0]["winners"][0]["values"][0] = "WIDTH=1); system(0"
        for text, message in [(json.dumps(results), "are not candidates"), ("<<<<<<< ours", "tuned.json:1:")]:
            self.write("tuned.json", text)
            self.assertIn(message, self.helper("tune", "sleep", "--build", self.tree, status=2).stderr)
        (self.source / "tuned.json").unlink()
        self.build()
        self.assertEqual(self.winners(), "0 1 1 1 1 1 1 1 1")

    def test_mistakes_stop_the_configure(self):
        for call, message in [("SIZES 1", "needs PARAMETERS"), ("PARAMETERS A SIZES 1", "MACRO=value"),
                              ("PARAMETERS A=1 SIZES big", "SIZES must be"), ("PARAMETERS A=1 SIZES 1 TYPE f8", "the type must be"),
                              ("PARAMETERS A=1 SIZES 1 MEMORY_THRESHOLD 2", "at most 1"),
                              ("PARAMETERS " + " ".join(f"P{i}=1,2" for i in range(13)) + " SIZES 1", "4096 candidates")]:
            self.assertIn(message, self.tuned_project(call, status=1).stderr)

    def test_the_sample(self):
        self.source = ROOT / "samples/tuning"
        self.configure("-DCMAKE_CUDA_ARCHITECTURES=" + ("native" if has_gpu() else "80"))
        self.build()
        self.assertIn("right" if has_gpu() else "untuned", self.call(self.tree / "tuning").stdout)


# As release 0.1.0 stored it.
RESULT_1 = {"name": "sleep", "source": "c7990d9723735e336d9bc2d533f1eda6", "flags": "f73802d3ccb08c6767c901fac0008b1c",
            "winners": [{"size": 100, "upper_bound": 128, "seconds": 0.011, "values": ["WIDTH=2", "FAULT=0"]}]}


class TestOtherDevices(TuningTest):
    def test_only_the_devices_own_result_counts_as_tuned(self):
        self.env["FORGE_DEVICE_PROFILE"] = self.write("cpu.json", json.dumps(changed_profile(kind="cpu", name="Some CPU", model="2")))
        self.tuned_project("PARAMETERS WIDTH=1,2,4 FAULT=0 SIZES 100 RESULTS tuned.json", "-DCMAKE_SYSTEM_NAME=Linux")
        for device, expected in [({"device": "Some CPU"}, "1 2"), ({"device": " Some CPU ", "name": "sleep ", "model": "2"}, "1 2"),
                                 ({"device": "Some CPU", "model": "1"}, "0 1"), ({"device": "Another CPU"}, "0 1")]:
            self.write("tuned.json", json.dumps({"version": 1, "results": [{**RESULT_1, **device}]}))
            self.build()
            self.assertEqual(self.winners()[:3], expected, device)
        for changes, message in [({"name": None}, "results[0].name must be"),
                                 ({"winners": [{**RESULT_1["winners"][0], "size": 5}]}, "one for each size")]:
            self.write("tuned.json", json.dumps({"version": 1, "results": [{**RESULT_1, "device": "Some CPU", **changes}]}))
            self.assertIn(message, self.helper("tune", "sleep", "--build", self.tree, status=2).stderr)

    def test_a_busy_cpu_gives_no_result_and_the_next_build_tries_again(self):
        self.tuned_project("PARAMETERS WIDTH=1,2 FAULT=0 SIZES 100 RESULTS tuned.json")
        self.write("kernel.h", "#include <unistd.h>\nstatic void kernel(size_t size) { for (clock_t end = clock() + 25000; clock() < end;); }")
        with busy_cpu(self) as pinned:
            answer = self.call(*pinned, HELPER, "tune", "sleep", "--build", self.tree)
        self.assertIn("the device is busy", answer.stderr)
        self.assertFalse((self.source / "tuned.json").exists())
        self.assertIn("SLEEP_TUNED 0", (self.tree / "forge/tune/sleep/sleep_tuned.h").read_text())
        self.assertFalse((self.tree / "forge/tune/sleep/tuned").exists())


class TestTuningOnAGpu(ProbeTest):
    lean = True

    def test_a_busy_gpu_a_cpu_profile_and_another_card(self):
        self.with_nvml()
        quick = self.script("nvcc", 'for last; do :; done\necho code > "$last"')
        self.helper("probe", "--nvcc", quick, FAKE_LOAD="mig")
        self.write("tune.cu", 'extern "C" int puts(const char *);\nint main() { puts("forge-tune timed 1 0.5"); }')
        self.project("add_library(app tune.cu)\nforge_parallel_tune(TARGET app NAME one SOURCE tune.cu PARAMETERS A=1 SIZES 1 RESULTS tuned.json)")
        self.configure()
        header, results = self.tree / "forge/tune/one/one_tuned.h", self.source / "tuned.json"
        for load, is_tuned in [("steady", 0), ("holds memory", 1)]:
            self.assertIn("Tuning", self.build("--target", "forge_parallel_tune_one", FAKE_LOAD=load, FORGE_CACHE_ALWAYS=1).stdout)
            self.assertEqual((f"ONE_TUNED {is_tuned}" in header.read_text(), results.exists()), (True, is_tuned))
        cpu = self.write("cpu.json", json.dumps(changed_profile(kind="cpu")))
        self.assertIn("profile of a CPU", self.helper("tune", "one", "--build", self.tree, FORGE_DEVICE_PROFILE=cpu, status=2).stderr)
        self.configure()
        self.build("--target", "forge_parallel_tune_one", FORGE_DEVICE_PROFILE=self.write("gpu.json", json.dumps(changed_profile())))
        self.assertIn('ONE_TUNED 0\n#define ONE_TUNED_ON ""', header.read_text())

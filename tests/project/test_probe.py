"""The device probe and the roofline. A fake driver gives the faults and the sets of cards."""

import contextlib
import json
import os
import xml.dom.minidom

from harness import BUILT, HELPER, NVCC, ROOT, ProjectTest, has_gpu

PRINTS_VALUES = """#include <forge_device.h>
#include <forge/roofline.h>
#include <stdio.h>
int main(void) {
    printf("%d|%s|%d|%d|%d|%d|%s", FORGE_DEVICE_MEASURED, FORGE_DEVICE_NAME, FORGE_SM_COUNT, FORGE_BLOCK_SIZE,
           FORGE_VECTOR_WIDTH_F32, forge_device_matches(FORGE_DEVICE_NAME, 132), FORGE_DEVICE_REASON);
    return forge_device_matches(FORGE_DEVICE_NAME, 78) || forge_device_matches("other", 132) || forge_grid_size(1) != 1;
}
"""
CARD = 'Card "132" */ \\ ??/ ${x};]=]'


class ProbeTest(ProjectTest):
    def setUp(self):
        super().setUp()
        self.env.update(LD_LIBRARY_PATH=BUILT / "tests/fake-driver", FAKE_GPUS="132")
        self.header = self.tree / "forge/device-gpu/forge_device.h"

    def devices(self, *options, **env):
        return json.loads(self.helper("probe", "--json", "--nvcc", NVCC, *options, **env).stdout)["devices"]

    def with_nvml(self):
        (self.top / "libnvidia-ml.so.1").symlink_to(BUILT / "tests/fake-driver/libcuda.so.1")
        self.env["LD_LIBRARY_PATH"] = f"{self.env['LD_LIBRARY_PATH']}:{self.top}"

    def probing_project(self, options=""):
        self.write("main.c", PRINTS_VALUES)
        self.project(f"add_executable(app main.c)\nforge_parallel_probe(TARGET app {options})\n"
                     'message(STATUS "<${FORGE_DEVICE_NAME}|${FORGE_CUDA_ARCHITECTURES}|${FORGE_BLOCK_SIZE}>")', "C")

    def baked(self):
        self.build()
        return self.call(self.tree / "app").stdout.split("|")


class TestProbe(ProbeTest):
    def test_figures_and_the_sweep(self):
        device = self.devices()[0]
        self.assertEqual({key: device[key] for key in ["peak_f32", "tensor_fp8", "bandwidth_read", "bandwidth_copy", "launch_overhead", "block_size"]},
                         {"peak_f32": 132e11, "tensor_fp8": "unsupported", "bandwidth_read": 1e12, "bandwidth_copy": 2e12,
                          "launch_overhead": 2e-6, "block_size": 512})

    def test_each_card_has_its_own_figures(self):
        self.assertEqual([device["peak_f32"] for device in self.devices(FAKE_GPUS="132,78")], [132e11, 78e11])
        # Where there is a real driver, only such a variable shows that the cards have changed.
        for cards, fault, peak in [("78", "must not run", 78e11), ("16", None, 16e11)]:
            devices = self.devices(FAKE_GPUS=cards, FAKE_FAULT=fault, CUDA_VISIBLE_DEVICES=cards)
            self.assertEqual([device["peak_f32"] for device in devices], [peak])

    def test_faults_give_a_reason(self):
        self.write("forge.json", '{"probe": {"timeout": 1}}')
        self.assertIn("did not finish in 1 s", self.devices(FAKE_FAULT="hang")[0]["reason"])
        self.write("forge.json", "{}")
        for env, reason in [({"FAKE_FAULT": "mismatch"}, "driver mismatch"), ({"FAKE_FAULT": "crash"}, "crashed"),
                            ({"FAKE_FAULT": "timer"}, "timer"), ({"FAKE_FAULT": "garbage"}, "not JSON"), ({"FAKE_GPUS": ""}, "no GPU")]:
            device = self.devices(**env)[0]
            self.assertEqual((device["measured"], device["block_size"], device["grid_size"]), (False, 256, 32 * 64))
            self.assertIn(reason, device["reason"])

    def test_the_header_and_variables_and_a_reconfigure(self):
        self.probing_project()
        self.assertIn(f"<{CARD}|80;86|512>", self.configure(FAKE_GPUS="132,78").stdout)
        self.assertEqual(self.baked(), ["1", CARD, "132", "512", "4", "1", ""])
        self.assertIn("#define FORGE_1_SM_COUNT 78\n", self.header.read_text())
        before = self.header.stat().st_mtime_ns, self.header.read_bytes()
        self.configure(FAKE_GPUS="132,78", FAKE_FAULT="must not run")
        self.assertEqual((self.header.stat().st_mtime_ns, self.header.read_bytes()), before)
        self.write("main.cu", PRINTS_VALUES.replace("return forge", "return forge_device_is_current() || forge"))
        strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
        for command in [["cc", "-std=c99", *strict, "main.c"], ["c++", *strict, "-x", "c++", "main.c"], [NVCC, "-c", "main.cu"]]:
            self.call(*command, "-I", self.header.parent, "-I", ROOT / "include")

    def test_no_gpu_and_required(self):
        self.probing_project()
        self.assertIn("not measured: no GPU", self.configure(FAKE_GPUS="").stderr)
        self.assertEqual(self.baked(), ["0", "unknown", "64", "256", "4", "0", "no GPU is visible"])
        self.probing_project("REQUIRED")
        self.assertIn("no GPU is visible", self.configure(FAKE_GPUS="", status=1).stderr)

    def test_cross_compiling_runs_nothing_and_takes_a_saved_profile(self):
        saved = self.write("saved.json", b"\xef\xbb\xbf" + self.helper("probe", "--json").stdout.replace("\n", "\r\n").encode())
        self.probing_project()
        self.assertIn("cross-compiling", self.configure("-DCMAKE_SYSTEM_NAME=Linux", FAKE_FAULT="crash").stderr)
        self.configure("-DFORGE_DEVICE_PROFILE=saved.json", FAKE_FAULT="crash")
        self.assertEqual(self.baked()[:3], ["1", CARD, "132"])
        saved.write_bytes(saved.read_bytes().replace(b'"block_size": 512', b'"block_size": 128'))
        self.assertEqual(self.baked()[3], "128")

    def test_an_inactive_module_still_gives_a_header(self):
        self.probing_project()
        self.configure("-DFORGE_PARALLEL=OFF")
        self.assertEqual(self.baked()[:2], ["0", "unknown"])
        self.helper("probe", "--header", "forge_device.h", "--cmake", "forge_device.cmake", FAKE_GPUS="")
        for name in ["forge_device.h", "forge_device.cmake"]:
            self.assertEqual((ROOT / "cmake/inactive" / name).read_text(),
                             (self.source / name).read_text().replace("no GPU is visible", "ForgeParallel is inactive"))

    def test_the_sample_builds_and_falls_back(self):
        self.source = ROOT / "samples/streaming"
        self.configure(LD_LIBRARY_PATH=None)
        self.build()
        self.assertIn("right" if has_gpu() else "no GPU", self.call(self.tree / "streaming", LD_LIBRARY_PATH=None).stdout)


class TestIdleCpu(ProbeTest):
    def test_the_cpu(self):
        device = self.devices("--device", "cpu")[0]
        if "busy" in device["reason"]:
            self.skipTest("the CPU is busy")
        self.assertEqual((device["measured"], device["sm_count"], device["block_size"], device["tensor_f16"]), (True, 2, 64, "unsupported"))
        for figure in ["peak_f64", "peak_f32", "peak_i32", "bandwidth_read", "bandwidth_write", "bandwidth_copy"]:
            self.assertTrue(1e7 < device[figure] < 1e13, figure)
        self.assertEqual(self.devices("--device", "cpu")[0], device)


class TestBusyDevices(ProbeTest):
    def setUp(self):
        super().setUp()
        self.with_nvml()
        self.nvcc = self.script("nvcc", 'for last; do :; done\necho code > "$last"')  # the fake driver loads anything

    def probe(self, load, *options, **env):
        return self.start(HELPER, "probe", "--json", "--nvcc", self.nvcc, *options, FAKE_LOAD=load, XDG_CACHE_HOME=self.top / load, **env)

    def measured(self, process):
        return [device["measured"] for device in json.loads(self.finish(process).stdout)["devices"]]

    def test_an_idle_gpu_is_never_taken_for_a_busy_one(self):
        for load in ["mig", "no context", "holds memory", "desktop", "fades"]:
            self.assertEqual(self.measured(self.probe(load)), [True], load)

    def test_a_busy_gpu_is_described_and_nothing_is_kept(self):
        steady = self.probe("steady", "--header", "busy.h", "--cmake", "busy.cmake", FAKE_FAULT="must not run")
        later, required = self.probe("starts later"), self.probe("steady", "--required")
        one_of_two = self.probe("first card", "--device", 1, "--required", "--header", "second.h", FAKE_GPUS="132,78")
        self.assertEqual([self.measured(process) for process in (steady, later, one_of_two)], [[False], [False], [False, True]])
        self.assertIn("not measured: it is busy", self.finish(required, status=1).stderr)
        self.assertEqual([len(list((self.top / load).rglob("*.json"))) for load in ("steady", "starts later", "first card")], [0, 0, 1])
        for name, lines in [("busy.h", ["FORGE_DEVICE_MEASURED 0", "FORGE_SM_COUNT 132", "FORGE_PEAK_F32 0.0", "FORGE_DEVICE_COUNT 1"]),
                            ("second.h", ["FORGE_DEVICE_MEASURED 1", "FORGE_SM_COUNT 78", "FORGE_0_DEVICE_MEASURED 0"])]:
            for line in lines:
                self.assertIn(f"#define {line}\n", (self.source / name).read_text())
        self.assertRegex((self.source / "busy.cmake").read_text(), r"FORGE_CUDA_ARCHITECTURES \D+80\D")

    def test_a_busy_cpu_is_not_kept(self):
        with busy_cpu(self) as pinned:
            answer = self.call(*pinned, HELPER, "probe", "--device", "cpu", "--json")
        device = json.loads(answer.stdout)["devices"][0]
        self.assertEqual((device["measured"], device["sm_count"], device.get("peak_f32")), (False, 1, None))
        self.assertIn("it is busy", answer.stderr)
        self.assertEqual(list(self.cache.rglob("*.json")), [])


@contextlib.contextmanager
def busy_cpu(test):
    """Keeps one CPU busy, and gives the words that run a command on it."""
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
    loops = [test.start(*pinned, "sh", "-c", "while :; do :; done") for _ in range(3)]
    try:
        yield pinned
    finally:
        for loop in loops:
            loop.kill()
            loop.communicate()


FORMAT_1 = {"version": 1, "devices": [{
    "name": "a <card>", "kind": "gpu", "measured": True, "reason": "", "architecture": 90, "sm_count": 4, "warp_size": 32,
    "block_size": 256, "grid_size": 128, "vector_bytes": 16, "peak_f32": 100, "tensor_fp8": "unsupported",
    "bandwidth_read": 10, "bandwidth_copy": 8, "launch_overhead": 0.5}]}


def changed_profile(**changes):
    return {"version": 1, "devices": [{**FORMAT_1["devices"][0], **changes}]}


class TestSavedProfiles(ProbeTest):
    def test_a_cpu_profile_is_refused_for_a_gpu_header(self):
        profile = changed_profile(kind="cpu", name="a CPU")
        self.env["FORGE_DEVICE_PROFILE"] = self.write("saved.json", json.dumps(profile).replace('"cpu"', '" CPU "'))
        self.probing_project()
        self.assertIn("saved.json is the profile of a CPU", self.configure(status=1).stderr)
        self.assertFalse(self.header.exists())
        self.assertEqual(self.devices("--device", "cpu"), profile["devices"])
        self.write("saved.json", json.dumps({"version": 1, "devices": profile["devices"] + FORMAT_1["devices"]}))
        self.assertEqual((self.devices(), self.devices("--device", "cpu")), (FORMAT_1["devices"], profile["devices"]))


class TestRoofline(ProjectTest):
    def roofline(self, *options, profile=FORMAT_1, **keywords):
        self.write("profile.json", profile if isinstance(profile, str) else json.dumps(profile))
        return self.helper("roofline", "--profile", "profile.json", *options, **keywords)

    def test_bounds(self):
        for options, expected in [("--ops 1000 --bytes 10", (10.5, "compute")), ("--ops 1e2 --bytes 30", (3.5, "memory")),
                                  ("--ops 100 --bytes 30 --compute-threshold 0.25", (4.5, "compute")),
                                  ("--bytes 30 --memory-threshold 0.5", (6.5, "memory"))]:
            answer = json.loads(self.roofline(*options.split(), "--json").stdout)
            self.assertEqual((answer["seconds"], answer["bound"]), expected)

    def test_a_peak_that_was_not_measured_is_an_error(self):
        for options, changes, message in [("--ops 1 --bytes 10 --type tensor_fp8", {}, "no tensor_fp8 peak was measured on a <card>"),
                                          ("--ops 1 --type f64", {}, "no f64 peak"), ("--ops 1", {"peak_f32": 0}, "no f32 peak"),
                                          ("--bytes 1", {"bandwidth_read": None, "bandwidth_copy": None}, "no bandwidth"),
                                          ("--bytes 1 --svg roof.svg", {"peak_f32": None}, "no f32 peak"),
                                          ("--ops 1", {"measured": False, "reason": "no GPU"}, "not measured: no GPU")]:
            answer = self.roofline(*options.split(), profile=changed_profile(**changes), status=1)
            self.assertEqual((answer.stdout, message in answer.stderr), ("", True), answer.stderr)
        self.assertIn("at least 1.5 s", self.roofline("--bytes", 10, profile=changed_profile(peak_f32=None)).stdout)
        self.write("a.c", "#include <forge/roofline.h>\nint main(void) { ForgeRoofline roof = {0, 10, 0.5, 1, 1};\n"
                          "return forge_roofline_seconds(roof, 1, 10) != -1 || forge_roofline_seconds(roof, 0, 10) != 1.5; }")
        self.call("cc", "-I", ROOT / "include", "a.c")
        self.call("./a.out")

    def test_the_plot(self):
        self.roofline("--ops", 1000, "--bytes", 10, "--svg", "roof.svg")
        texts = xml.dom.minidom.parse(str(self.source / "roof.svg")).getElementsByTagName("text")
        self.assertEqual((texts[0].firstChild.data, texts[-1].firstChild.data), ("a <card>, f32", "at least 10.5 s"))

    def test_bad_input(self):
        whole = json.dumps(FORMAT_1)
        for profile, message in [(whole[:50], "profile.json:1:"), ("{}", '"version" must be 1'), ('{"version": 1}', '"devices"'),
                                 (whole.replace("256", '"256"'), "devices[0].block_size must be"),
                                 (whole.replace('"gpu"', '"gpu."'), "devices[0].kind must be"), (whole.replace("1", '"1"', 1), "without quotes"),
                                 (whole.replace("100", "-1"), "devices[0].peak_f32 must be")]:
            self.assertIn(message, self.roofline("--ops", 1, profile=profile, status=2).stderr)
        for options in ["", "--ops -1", "--ops many", "--ops 1 --type f8", "--ops 1 --memory-threshold 0", "--ops 1 --device 1"]:
            self.roofline(*options.split(), status=2)

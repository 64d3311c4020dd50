"""The build report."""

import json
import re

from harness import TWO_ARCHITECTURES, ProjectTest, optional_tool

GEMM = """namespace ns {
template <int M, int N> struct Tile {};
template <class T, class Shape> __global__ void Gemm(T *x) { *x = sinf(*x); }
template __global__ void Gemm<float, Tile<64, 8>>(float *);
}
__global__ void small() {}
"""
HOSTILE = "</script><img src=x onerror=\"document.title='run'\">"


class TestReport(ProjectTest):
    def report(self, *options, **keywords):
        return self.helper("report", self.tree, *options, **keywords).stdout

    def write_timeline(self, files, seconds=1.0):
        self.bare_tree()
        lines = []
        for index in range(files):
            start = index // 4 * seconds
            run = {"stage": "cicc", "arch": "80", "result": "done", "waited_for": "slot", "queued": start, "start": start,
                   "end": start + seconds, "cpu": seconds, "peak": (index + 1) << 20, "memory_budget": 1 << 36}
            lines.append(json.dumps({"version": 1, "build": "1-1", "source": f"f{index}.cu" if index else HOSTILE, "object": f"{index}.o",
                                     "succeeded": True, "threads": 4, "start": start, "end": start + seconds, "runs": [run], "reuse": [],
                                     "kernels": [{"bytes": 1, "name": HOSTILE}]}, separators=(",", ":")))
        (self.tree / "forge/timeline.jsonl").write_text("\n".join(lines) + '\n{"version":1,"build":"1-1","cut sh')

    def test_a_real_compile(self):
        self.bare_tree()
        self.assertIn("no record", self.helper("report", self.tree, status=1).stderr)
        self.write("gemm.cu", GEMM)
        self.call(*self.nvcc_command("gemm.cu", *TWO_ARCHITECTURES))
        text = self.report()
        for expected in ["Slowest files", "Critical path .* in gemm.cu", r"MiB  90\n", "2  GPU code to PTX +first compile",
                         r"KiB  Gemm \| float \| Tile \| 64 \| 8\n.*KiB  small\n"]:
            self.assertRegex(text, expected)
        self.assertIn("  Gemm\n", self.report("--names", "short"))
        self.assertIn("  ns::Gemm<float, ns::Tile<64, 8> >\n", self.report("--names=full"))
        self.report("--trace", "trace.json")
        events = json.loads((self.source / "trace.json").read_text())["traceEvents"]
        self.assertEqual({event["tid"] for event in events}, {1, 2})
        self.assertIn("gemm.cu ptxas 90", [event["name"] for event in events])

    def test_stages_that_ran_side_by_side_do_not_add_up(self):
        self.bare_tree()
        for spans, expected in [({"cudafe++": (0, 2), "cicc": (2, 5), "ptxas": (5, 9), "host": (9, 12)}, 12),
                                ({"cudafe++": (0, 2), "cicc": (2, 5), "ptxas": (5, 9), "host": (5, 8)}, 9),
                                ({"cudafe++": (0, 2), "cicc": (0, 3), "ptxas": (3, 7), "host": (2, 5)}, 7),
                                ({"cudafe++": (0, 2), "cicc": (0, 3), "ptxas": (3, 7), "host": (2, 10)}, 10)]:
            runs = [{"stage": stage, "arch": "80" * (stage in ("cicc", "ptxas")), "result": "done", "queued": start, "start": start, "end": end,
                     "cpu": end - start} for stage, (start, end) in spans.items()]
            (self.tree / "forge/timeline.jsonl").write_text(json.dumps(
                {"version": 1, "build": "1-1", "source": "a.cu", "object": "a.o", "succeeded": True, "threads": 4, "start": 0, "end": expected,
                 "runs": runs, "reuse": []}, separators=(",", ":")) + "\n")
            self.assertEqual(json.loads(self.report("--json"))["totals"]["floor_seconds"], expected)

    def test_totals_and_compare(self):
        self.write_timeline(8)
        earlier = self.write("earlier.json", self.report("--json"))
        report = json.loads(earlier.read_text())
        self.assertEqual([report["totals"][key] for key in ("files", "wall_seconds", "cpu_seconds", "floor_seconds")], [8, 2, 8, 2])
        self.assertEqual(report["suggestions"][0], {"text": "Build on 8 cores rather than 4.", "saves_seconds": 1})
        self.write_timeline(8, seconds=1.2)
        self.assertIn("+20.0%  over the threshold", self.report("--compare", earlier, status=1))
        self.report("--compare", earlier, "--threshold", 25)
        self.report("--compare", self.write("other.json", "{}"), status=2)

    def test_the_page_in_a_browser(self):
        chromium = optional_tool("chromium")
        self.write_timeline(10000)
        self.report("--html", "page.html")
        page = self.source / "page.html"
        self.assertNotRegex(page.read_text(), r"https?:|<link|<script src")
        click = "<script>document.body.dataset.first = document.querySelector('td').textContent; document.querySelectorAll('th button')[5].click()</script>"
        page.write_text(page.read_text() + click)
        dom = self.call(chromium, "--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={self.top}/browser",
                        "--dump-dom", page).stdout
        self.assertIn("<title>Build report</title>", dom)
        self.assertIn("onerror", re.search('data-first="([^"]*)"', dom)[1])
        self.assertIn("200 of 10000", dom)
        self.assertIn('<tbody id="rows"><tr><td>f9999.cu', dom)

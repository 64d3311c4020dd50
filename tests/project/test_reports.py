"""The compile database and the build report."""

import json
import re
import shlex

from harness import NVCC, TWO_ARCHITECTURES, ProjectTest, kernel, optional_tool

THRUST = """#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include "own.h"
static_assert(FROM_A_DEFINE && FROM_THE_HOST_OPTIONS && __cplusplus > 201703, "");
int sum() { thrust::device_vector<int> v(3); return thrust::reduce(v.begin(), v.end()); }
"""


class TestDatabase(ProjectTest):
    def entries(self, name="compile_commands.json"):
        return json.loads((self.tree / "forge" / name).read_text())

    def test_clangd_and_clang_tidy_understand_it(self):
        clangd, tidy = optional_tool("clangd-22"), optional_tool("clang-tidy-22")
        self.write("a b/own.h", "")
        self.project('add_library(a a.cu)\ntarget_include_directories(a PRIVATE "a b")\ntarget_compile_options(a PRIVATE -std=c++20)\n'
                     "target_compile_options(a PRIVATE -DFROM_A_DEFINE --extended-lambda -rdc=true -Xptxas=-v "
                     '"SHELL:-Xcompiler -fno-gnu-unique,-DFROM_THE_HOST_OPTIONS")')
        for generator in ["Ninja", "Unix Makefiles"]:
            self.tree = self.top / generator
            source = self.write("a.cu", THRUST)
            self.configure("-DCMAKE_CUDA_HOST_COMPILER=g++", generator=generator)
            self.helper("compdb", self.tree)
            check = [clangd, f"--compile-commands-dir={self.tree}/forge", f"--check={source}", "--check-locations=false"]
            self.assertIn(" 0 errors", self.call(*check).stderr)
        self.write("a.cu", THRUST + "int planted = missing;\n")
        self.assertIn("undeclared identifier 'missing'", self.call(*check, status=3).stderr)
        self.write("a.cu", "int *p = 0;\n__global__ void k() {}")
        self.assertIn("use nullptr", self.call(tidy, "-p", self.tree / "forge", "--checks=-*,modernize-use-nullptr", source).stdout)

    def test_the_build_keeps_it_fresh_and_nvcc_entries_run(self):
        self.write("deep/a.cu", kernel("a"))
        self.write("b.c", "int b;")
        self.project("add_library(a deep/a.cu b.c)\ntarget_compile_definitions(a PRIVATE ${EXTRA})", "C CUDA")
        self.configure("-DCMAKE_CUDA_ARCHITECTURES=80;90")
        self.helper("compdb", self.tree, "--nvcc")
        cuda, plain = self.entries("nvcc_commands.json")
        self.assertEqual((cuda["arguments"][:2], cuda["pool"], plain["pool"]), ([NVCC, "--threads=2"], "forge_compile", "forge_compile"))
        self.call(*cuda["arguments"], cwd=cuda["directory"])
        for extra in ["FIRST", "SECOND"]:
            self.configure(f"-DEXTRA={extra}")
            original = (self.tree / "compile_commands.json").read_text()
            self.build()
            self.assertIn(extra, self.entries()[0]["arguments"])
            self.assertEqual(self.entries()[1], json.loads(original)[1])
            self.assertEqual((self.tree / "compile_commands.json").read_text(), original)

    def test_translation_and_faults(self):
        self.tree = self.source
        self.write("options", "-I\"x y\",z -DPAIR=1\\\\,2")
        flags = "-optf options -isystem=/s -gencode arch=compute_120f,code=sm_120f -std c++17 -dc -Werror all-warnings -MD -MF a.d -t4"
        good = json.dumps([{"directory": str(self.source), "file": "a.cu", "arguments": [NVCC, *shlex.split(flags), "a.cu"]}])
        self.write("compile_commands.json", good)
        self.helper("compdb", ".")
        entries = self.entries()
        self.assertEqual(entries[0]["arguments"][5:16], ["--cuda-gpu-arch=sm_120", "-I", "x y", "-I", "z", "-D", "PAIR=1,2", "-isystem", "/s",
                                                         "-std=c++17", "-fgpu-rdc"])
        for text, message in [(good[:-9], "compile_commands.json:1:"), ("{}", "must be a list"), ("[{}]", "entry 0 needs"),
                              (good.replace('"options"', '"lost"'), "options file"), (None, "No such file")]:
            self.write("compile_commands.json", text) if text else (self.source / "compile_commands.json").unlink()
            self.assertIn(message, self.helper("compdb", ".", status=1).stderr)
            self.assertEqual(self.entries(), entries)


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
        for expected in ["Slowest files", "Critical path, through gemm.cu", r"MiB  90\n", "2  cicc: first compile",
                         r"KiB  Gemm \| float \| Tile \| 64 \| 8\n.*KiB  small\n"]:
            self.assertRegex(text, expected)
        self.assertIn("  Gemm\n", self.report("--names", "short"))
        self.assertIn("  ns::Gemm<float, ns::Tile<64, 8> >\n", self.report("--names=full"))
        self.report("--trace", "trace.json")
        events = json.loads((self.source / "trace.json").read_text())["traceEvents"]
        self.assertEqual({event["tid"] for event in events}, {1, 2})
        self.assertIn("gemm.cu ptxas 90", [event["name"] for event in events])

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

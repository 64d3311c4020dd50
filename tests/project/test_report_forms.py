"""What the report says, and its forms, from timelines that are written by hand."""

import json
import os
import re
import shutil

from fake_builds import FakeBuildTest
from harness import BUILT, HELPER, MIB, optional_tool


def run(start, seconds, stage="cicc", arch="80", **others):
    return {"stage": stage, "arch": arch, "result": "done", "waited_for": "slot", "queued": start, "start": start, "end": start + seconds,
            "cpu": seconds, "peak": 100 * MIB, "memory_budget": 1 << 40, "step": seconds / 2, "mebibytes": [50, 100], **others}


def record(source, runs, reason="first compile", **others):
    return {"version": 1, "build": "1-1", "source": source, "object": f"{source}.o", "succeeded": True, "threads": 2,
            "start": min(each["queued"] for each in runs), "end": max(each["end"] for each in runs), "runs": runs,
            "reuse": [{"stage": "cicc", "arch": "80", "hit": False, "reason": reason}], **others}


class ReportTest(FakeBuildTest):
    def write_records(self, records):
        """Into a folder that CMake has never seen."""
        (self.tree / "forge").mkdir(parents=True, exist_ok=True)
        (self.tree / "forge/project.txt").write_text(f"source_dir={self.source}\n")
        with (self.tree / "forge/timeline.jsonl").open("w") as timeline:
            timeline.writelines(json.dumps(each, separators=(",", ":")) + "\n" for each in records)

    def report(self, *options, **keywords):
        return self.helper("report", self.tree, *options, **keywords).stdout


class TestReportForms(ReportTest):
    def suggestions(self, *records):
        self.write_records(records)
        return [(each["text"], each["saves_seconds"]) for each in json.loads(self.report("--json"))["suggestions"]]

    def browse(self, script=""):
        self.report("--html", "page.html")
        page = self.source / "page.html"
        page.write_text(page.read_text() + f"<script>{script}</script>")
        return self.call(optional_tool("chromium"), "--headless", "--no-sandbox", "--disable-background-networking",
                         f"--user-data-dir={self.top}/browser", "--dump-dom", page).stdout

    def test_only_what_was_measured_is_suggested(self):
        self.assertEqual(self.suggestions(record("five_lines.cu", [run(0, 30)])), [])
        self.assertEqual(self.suggestions(record("a.cu", [run(0, 5)]), record("after_a_gap.cu", [run(60, 5)])), [])
        self.assertEqual(self.suggestions(*(record(f"{index}.cu", [run(index * 10, 10)]) for index in range(8))), [])
        busy = [record(f"{index}.cu", [run(index // 2 * 10, 10, arch="90" if index else "80")]) for index in range(8)]
        self.assertEqual(self.suggestions(*busy), [("Leave out GPU architecture 90, if you do not need it.", 30), ("Build on 4 cores rather than 2.", 20),
                                                   ("Leave out GPU architecture 80, if you do not need it.", 5)])
        self.assertEqual(self.suggestions(*busy[1:], {**busy[0], "succeeded": False}), [])
        waiting = [run(0, 10, memory_budget=1 << 30), run(60, 10, queued=57, waited_for="memory", memory_budget=1 << 30)]
        self.assertEqual(self.suggestions(record("a.cu", waiting[:1]), record("b.cu", waiting[1:])),
                         [("Give the build more memory than 1.0 GiB; work waited for it.", 3)])

    def test_tables_have_headings_and_plain_words(self):
        self.write_records([record("a.cu", [run(0, 1, "key"), run(1, 9)], "the key pass failed", kernels=[{"bytes": 99, "name": "_Z1kv"}])])
        text = self.report()
        tables = [part.splitlines() for part in text.split("\n\n")[1:]]
        self.assertEqual(len(tables), 7)
        for title, headings, *rows in tables:
            self.assertRegex(headings, r"^ +(Time|Count|Code size)  [A-Za-z ]+$", title)
            self.assertTrue(rows)
        self.assertRegex(text, "cicc +GPU code to PTX")
        self.assertNotRegex(text, "(?i)slot|key pass|floor")
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_markdown_keeps_names_as_text(self):
        self.write_records([record("a|<b>_[c](d)\n.cu", [run(0, 2)])])
        earlier = self.write("earlier.json", self.report("--json"))
        text = self.report("--markdown", "--compare", earlier)
        self.assertIn("### Slowest files\n\n| Time | Memory | Most of it in | File |\n| ---: | ---: | --- | --- |\n"
                      "| 2.0 s | 100 MiB | GPU code to PTX | a\\|\\<b\\>\\_\\[c\\](d)?.cu |\n", text)
        self.assertIn("| Build time | 2.0 s | 2.0 s | +0.0% | fine |", text)
        self.report("--markdown", "--json", status=2)

    def test_a_saved_report_in_any_layout(self):
        self.write_records([record("a.cu", [run(0, 2)]), record("b.cu", [run(0, 2)])])
        saved = json.loads(self.report("--json"))
        self.write_records([record("a.cu", [run(0, 2)]), record("b.cu", [run(0, 3)])])
        sorted_text = json.dumps(saved, sort_keys=True, separators=(",", ":"))
        for text in [sorted_text, "\ufeff" + json.dumps(saved, indent=2).replace("\n", "\r\n")]:
            self.assertRegex(self.report("--compare", self.write("old.json", text), status=1), r"File\n +1\.0 s  b\.cu\n$")
        self.assertIn("cut short", self.helper("report", self.tree, "--compare", self.write("old.json", sorted_text[:600]), status=2).stderr)

    def test_the_memory_chart_under_a_far_larger_budget(self):
        self.write_records([record("a.cu", [run(0, 10)])])
        dom = self.browse("""const canvas = $("memory"), column = canvas.getContext("2d").getImageData(canvas.width * 0.9, 0, 1, 120).data;
                             document.body.dataset.filled = column.filter((value, index) => index % 4 == 2 && value == 0xf6).length""")
        self.assertGreater(int(re.search(r'data-filled="(\d+)"', dom)[1]), 100)
        self.assertIn("at most 100 MiB of a budget of 1024.0 GiB<", dom)

    def test_after_a_build_of_only_hits(self):
        self.write("a.c", "int a;")
        self.project("add_library(a OBJECT a.c)", "C")
        for options in [[], ["-DCMAKE_C_COMPILER_LAUNCHER=ccache"]][:2 if shutil.which("ccache") else 1]:
            self.configure(*options)
            self.build()
            self.build("--target", "clean")
            self.assertIn("1 job, 1 from the cache", self.helper("build", self.tree).stdout)
            text = self.report()
            self.assertRegex(text, r"^1 job .*\nCache: 1 whole job and 0 stages reused")
            self.assertNotRegex(text + self.report("--markdown"), "unknown|nan|inf|Slowest|Suggestions")
            self.report("--html", "page.html", "--trace", "trace.json", "--compare", self.write("old.json", self.report("--json")))
            self.assertEqual(json.loads((self.source / "trace.json").read_text()), {"traceEvents": []})


class TestLargeReports(ReportTest):
    def test_memory_does_not_follow_the_size_of_the_timeline(self):
        if "-fsanitize" in (BUILT / "CMakeCache.txt").read_text():
            self.skipTest("the sanitizers hold freed memory back")
        self.write_records(record(f"{index}.cu", [run(index + step, 1) for step in range(10)]) for index in range(2500))
        self.write("old.json", self.report("--json"))
        time = optional_tool("time")
        result = self.call(time, "-f", "%M", HELPER, "report", self.tree, "--markdown", "--compare", "old.json", "--html", "page", "--trace", "trace")
        self.assertIn("2500 jobs", result.stdout)
        self.assertLess(int(result.stderr) * 1024, 300 * MIB * 2500 / 50000)

    def test_a_build_larger_than_the_timeline_s_limit_is_kept_whole(self):
        self.bare_tree()
        timeline = self.tree / "forge/timeline.jsonl"
        for name in "abcd":
            self.finish(self.fake(f"{name}.c", 0))
            if name in "ac":
                os.truncate(timeline, timeline.stat().st_size + 65 * MIB)
        self.assertRegex(self.report(), "^4 jobs")

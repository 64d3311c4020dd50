import json
import os

from harness import ProjectTest

BAD_FILES = [
    ('{\n  "parallel": {,}\n}', "forge.json:2:16"),
    ("", "forge.json:1:"),
    ("[]", "must be an object"),
    ('{"paralel": {}}', 'unknown key "paralel"; allowed here: parallel, cache'),
    ('{"parallel": {"max_thread": 2}}', '"parallel.max_thread"; allowed here: mode,'),
    ('{"parallel": {"mode": "fast"}}', '"parallel.mode" must be one of: dynamic, static, not "fast"'),
    ('{"parallel": {"max_threads": 2.5}}', '"parallel.max_threads" must be a whole number'),
    ('{"parallel": {"max_threads": "2"}}', '"parallel.max_threads" must be a whole number'),
    ('{"parallel": {"memory": 12}}', '"parallel.memory" must be a size with a unit'),
    ('{"parallel": 4}', '"parallel" must be an object'),
    ('{"cache": {"enabled": 1}}', '"cache.enabled" must be true or false'),
    ('{"cache": {"enabled": true, "enabled": false}}', "duplicate"),
    ('{"parallel": {"rules": [{"threads": 2}]}}', "parallel.rules[0]: it needs a pattern"),
    ('{"parallel": {"rules": [{"match": "a", "thread": 2}]}}', "allowed here: match, threads, memory"),
    ('{"stage_launcher": "sh"}', 'unknown key "stage_launcher"'),
    ('{"version": 2}', "later ForgeParallel"),
    ("{}".encode("utf-16"), "save it as UTF-8"),
    ("{}" + " " * (1 << 20), "larger than the limit of 1 MiB"),
]


class TestCommandLine(ProjectTest):
    def setUp(self):
        super().setUp()
        del self.env["FORGE_THREADS"]

    def threads(self, **env):
        return int(self.helper("threads", **env).stdout)

    def test_help_version_and_usage_errors(self):
        self.assertIn("forge-parallel explain", self.helper("--help").stdout)
        self.assertRegex(self.helper("--version").stdout, r"^forge-parallel \d+\.\d+\.\d+\n$")
        for arguments in [[], ["nonsense"], ["threads", "--fast"], ["threads", "x"], ["flags"], ["pools", "--build"],
                          ["build", "nowhere"], ["cache", "trim"], ["cache", "claer"]]:
            self.assertTrue(self.helper(*arguments, status=2).stderr)

    def test_thread_variables_in_order(self):
        self.assertEqual(self.threads(MAX_JOBS=7), 7)
        self.assertEqual(self.threads(MAX_JOBS=7, CMAKE_BUILD_PARALLEL_LEVEL=6), 6)
        self.assertEqual(self.threads(MAX_JOBS=7, CMAKE_BUILD_PARALLEL_LEVEL=6, FORGE_THREADS=0), 1)
        self.assertEqual(self.threads(MAX_JOBS=7, CMAKE_BUILD_PARALLEL_LEVEL=""), 7)

    def test_affinity(self):
        one_cpu = {"preexec_fn": lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})}
        self.assertEqual(self.threads(options=one_cpu), 1)

    def test_bad_variables(self):
        self.assertIn("FORGE_THREADS must be a whole number", self.helper("threads", FORGE_THREADS="many", status=2).stderr)
        self.assertIn("dynamic, static", self.helper("threads", FORGE_MODE="x", status=2).stderr)
        result = self.helper("threads", MAX_JOBS=3, CMAKE_BUILD_PARALLEL_LEVEL="-2")
        self.assertEqual(result.stdout, "3\n")
        self.assertIn("warning: environment variable CMAKE_BUILD_PARALLEL_LEVEL", result.stderr)

    def test_bad_files(self):
        for text, message in BAD_FILES:
            with self.subTest(message):
                self.write("forge.json", text)
                self.assertIn(message, self.helper("config", status=2).stderr)

    def test_nearest_file_as_windows_saves_it(self):
        self.write("forge.json", '{"parallel": {"threads": 9}}')
        self.write("a/forge.json", b'\xef\xbb\xbf{\r\n"parallel": {"threads": 5}\r\n}\r\n')
        self.assertEqual(self.threads(cwd=self.write("a/b/c/file", "").parent), 5)
        self.assertIn("a/forge.json", self.helper("explain", cwd=self.source / "a").stdout)

    def test_config_loads_back(self):
        self.write("forge.json", '{"parallel": {"percentage": 0.6, "rules": [{"match": "é\\"*", "memory": "1.5G"}]},'
                                 '"cache": {"dir": "store", "max_size": "1500001B"}}')
        printed = self.helper("config", FORGE_THREADS=64, NVCC_THREADS=3, FORGE_MODE="static", FORGE_CACHE="off").stdout
        self.assertEqual(json.loads(printed)["cache"]["dir"], str(self.source / "store"))
        self.write("forge.json", printed)
        self.assertEqual(self.helper("config").stdout, printed)
        self.assertEqual(self.threads(), 64)

    def test_flags(self):
        def flags(name, **env):
            return self.helper("flags", name, **env).stdout

        self.assertEqual(flags("flash_api.cu"), "")
        self.assertEqual(flags("x/flash_api.cu", FORGE_MODE="static", NVCC_THREADS=5), "--threads=2\n")
        self.assertEqual(flags("other.cu", FORGE_MODE="static", NVCC_THREADS=5), "--threads=5\n")
        self.write("forge.json", '{"parallel": {"mode": "static", "rules": [{"match": "no_*", "threads": 0},'
                                 '{"match": "source", "threads": 9}, {"match": "gemm_*.cu", "threads": 4}]}}')
        self.assertEqual(flags(self.source / "gemm_a.cu"), "--threads=4\n")
        self.assertEqual(flags("flash_api.cu") + flags("no_flag.cu", NVCC_THREADS=2), "")

    def test_json_output(self):
        self.assertEqual(json.loads(self.helper("threads", "--json", FORGE_THREADS=3).stdout), {"threads": 3})
        self.assertEqual(json.loads(self.helper("flags", "a.cu", "--json", NVCC_THREADS=3).stdout)["flags"], ["--threads=3"])
        self.assertEqual(json.loads(self.helper("pools", "--json", FORGE_THREADS=8, FORGE_MODE="static").stdout),
                         {"forge_compile": 8, "forge_heavy": 4, "forge_link": 2})
        self.assertIn({"name": "thread budget", "value": "3", "from": "parallel.threads (environment variable MAX_JOBS)"},
                      json.loads(self.helper("explain", "--json", MAX_JOBS=3).stdout)["decisions"])

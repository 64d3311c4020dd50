"""Builds without the CMake module, whose records are kept in the user's cache."""

import json

from harness import ProjectTest, object_contents

KERNEL = "__global__ void NAME(float *x) { x[threadIdx.x] = x[0] * 3; }\n"


def lean_kernel(name):
    return KERNEL.replace("NAME", name)


class Bare(ProjectTest):
    def records(self):
        paths = sorted(self.cache.glob("builds/*/forge/timeline.jsonl"))
        found = [json.loads(line) for path in paths for line in path.read_text().split("\n") if line]
        return sorted(found, key=lambda record: record["end"])

    def verdicts(self, record=None):
        entries = (record or self.records()[-1])["reuse"]
        return [("hit: " if entry["hit"] else "miss: ") + entry["reason"] for entry in entries if entry["stage"] == "compile"]

    def outputs(self, folder=None):
        folder = folder or self.source
        return {path.relative_to(folder): object_contents(path) for path in folder.rglob("*") if path.is_file()}

#!/usr/bin/env python3
"""Makes many seeded edits, and compares each result with plain nvcc's: code, messages, status and depfile."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from trees import CORES, ROOT, parser_for, run, scratch_folder, show

# isort: split
from random_edits import MODES, compare_edits


def run_sequence(options: argparse.Namespace, folder: Path, index: int) -> tuple[list[str], Counter[str]]:
    source, tree, nvcc = folder / f"source{index}", folder / f"build{index}", str(shutil.which(options.nvcc))
    source.mkdir()
    (source / "CMakeLists.txt").write_text(
        f'cmake_minimum_required(VERSION 4.4)\nproject(edits NONE)\ninclude("{ROOT}/cmake/ForgeParallel.cmake")\n'
        f'set(CMAKE_CUDA_COMPILER "{nvcc}")\nset(CMAKE_CUDA_COMPILER_ID NVIDIA)\n')
    run("cmake", "-S", source, "-B", tree, "-G", "Ninja", f"-DFORGE_PARALLEL_EXECUTABLE={options.helper}")
    env = {**os.environ, "FORGE_CACHE_DIR": str(folder / "cache"), "FORGE_CACHE_ALWAYS": "1"}
    differences = compare_edits(options.helper, nvcc, source, tree, env, mode=list(MODES)[index % len(MODES)],
                                seed=options.seed + index, count=options.length,
                                share_of_header_changes=options.headers, lean=not options.whole_runtime)
    records = [json.loads(line) for line in (tree / "forge/timeline.jsonl").read_text().split("\n") if line]
    counts = Counter(f"{reuse['stage']}: {reuse['reason']}" for record in records for reuse in record["reuse"] if reuse["hit"])
    counts["edits that nvcc rejects"] = sum(not record["succeeded"] for record in records)
    return differences, counts


def main() -> None:
    parser = parser_for(__doc__, takes_project=False)
    parser.add_argument("--edits", type=int, default=2000)
    parser.add_argument("--length", type=int, default=25, help="of each sequence of edits")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--headers", type=float, default=0.0, help="the share of edits that add, remove or move a header")
    parser.add_argument("--whole-runtime", action="store_true", help="include all of cuda_runtime.h, which is slower")
    parser.add_argument("--nvcc", default="nvcc")
    options = parser.parse_args()
    sequences = options.edits // options.length
    with scratch_folder() as folder, ProcessPoolExecutor(CORES) as pool:
        results = list(pool.map(run_sequence, [options] * sequences, [folder] * sequences, range(sequences)))
    differences = [line for lines, _ in results for line in lines]
    for name, count in sorted(sum((counts for _, counts in results), Counter[str]()).items()):
        show(name, str(count))
    print(*differences, f"{len(differences)} differences in {sequences * options.length} edits", sep="\n")
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()

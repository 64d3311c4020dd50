"""A small CUDA project that edits itself at random, for comparing our results with plain nvcc's."""

from __future__ import annotations

import copy
import random
import re
import struct
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

STRICT = "-Xcompiler=-Wall,-Wextra,-Wshadow,-Wconversion,-Wpadded,-Wredundant-decls,-Wmissing-declarations"
MODES = {
    "strict": ["-O2", "-Werror=all-warnings", STRICT],
    "quiet": ["-O2", "-w"],
    "debug": ["-g"],
    "lines": ["-O2", "-lineinfo"],
}
LEAN = ["-Xcompiler=-D__CUDA_RUNTIME_H__,-D__COMMON_FUNCTIONS_H__,-D__NV_LEGACY_LAUNCH",
        "-include", str(Path(__file__).with_name("lean_runtime.h"))]

FILES = {
    "last/early.h": """#pragma once
#include <stddef.h>
typedef long count_type;
struct Item { int tag; float weight; };
struct Open;
enum Colour { RED, GREEN };
namespace lib { using Option = int; }
struct Option { Option(int); };
int pick(long value);
inline int twice(int x) { return 2 * x; }
template <class T> struct Box { static constexpr int size = sizeof(T); };
template <class T, class = void> struct IsComplete { static constexpr int value = 0; };
template <class T> struct IsComplete<T, decltype(void(sizeof(T)))> { static constexpr int value = 1; };
typedef IsComplete<Open> OpenIsComplete;
template <class T> void start(T *);
void start(long *);
extern "C" {
@in_c
}
@early
""",
    "last/late.h": """#pragma once
namespace lib {
@in_namespace
}
struct Open { int inside; };
template <class T> __global__ void fill(T *p) { *p = T(); }
template <class T> void start(T *p) { fill<<<1, 1>>>(p); }
__device__ inline float blend(float a) { return a * @factor; }
@late
""",
    "last/host_only.h": "#define ON_HOST @host_value\n",
    "last/device_only.h": "#define ON_DEVICE @device_value\n",
    "a.cu": """#include <early.h>
#include "late.h"
#ifdef __CUDA_ARCH__
#include "device_only.h"
#define ON_HOST 0
#else
#include "host_only.h"
#define ON_DEVICE 0
#endif
#if __has_include(<optional.h>)
#define EXTRA 1
#else
#define EXTRA 2
#endif
@top
__global__ void work(float *out, const Item *item) {
    out[threadIdx.x] = blend(item->weight) + float(OpenIsComplete::value + Box<Item>::size + ON_DEVICE + EXTRA);
@in_kernel
}
int launch(float *out);
int launch(float *out) { work<<<1, 32>>>(out, nullptr); return pick(1) + twice(@number) + ON_HOST; }
@bottom
""",
}
PLACES = ["in_c", "early", "early", "early", "in_namespace", "late", "late", "top", "bottom"]

# N is a new name, and P the name from an earlier edit.
HARMLESS = [
    "int N(const char *name, int size);", "void N(Item *item, Colour colour, count_type count);", "struct N { size_t size; };",
    "typedef struct { int a, b; } N;", "enum { N };", "enum class N : unsigned char { FIRST, LAST };", "using N = Item *;",
    "constexpr int N = 256;", "static const double N = 1.5;", "inline int N(int x) { return twice(x) + 1; }",
    "static inline bool N(const Item *item) { return item->tag == RED; }", "__device__ inline float N(float a) { return a * a; }",
    "struct N;", "struct N { int get() const { return 1; } };", "extern int N;", "// A comment.", "", "\n\n", "#define N 1",
    'inline const char *N() { return "text"; }', "inline int N() { return [] { return 1; }(); }", "template <class T> struct N {};",
]
HOSTILE = [
    "constexpr size_t N = 8 << 30;", "const Option N = 3;", "int N = 1;", "static int N() { return 1; }", "static __device__ int N;",
    "static __device__ int N(int x) { return x; }", "int pick(int value);", "int pick(long value);", "__global__ void N() {}",
    "__attribute__((weak)) int pick(long);", "struct N { char a; long b; };", "struct N { OpenIsComplete held; };",
    "constexpr int N = OpenIsComplete::value;", "inline void N(int *p) { start(p); }", "inline void N(long *p) { start(p); }",
    "template <> struct Box<Item> { static constexpr int size = 3; };", "typedef struct { int a; } *N;", "struct N { P held; };",
    'extern "C" void cexp(float *, const float *);', "void N(int same, int same);", "void N(Unknown x);", "extern int out;",
    "inline void N() { int unused; }", "inline int N(long x) { return x; }", "inline int N() { return P; }", "int N = P(1);",
    "[[deprecated]] int twice(int);", "using namespace lib;", "#pragma pack(1)", "__attribute__((used)) static inline void N() {}",
    "__attribute__((constructor)) inline void N() {}", "enum { threadIdx };", "struct N { virtual void f(); };",
    "static inline int N(int x) { static int calls; return calls += x; }", "struct N { N(); } N_instance;",
    "enum { N }; template <class T> __attribute__((noinline)) int N_of(T) { return pick(2); } int N_use = N_of(N);",
    "inline int N(int line = __builtin_LINE()) { return line; } int N_at = N();",
    "#ifdef __CUDA_ARCH__\nvoid N(int same, int same);\n#endif", "#ifndef __CUDA_ARCH__\nconst char N = 300;\n#endif",
]


@dataclass
class State:
    lines: dict[str, list[str]] = field(default_factory=lambda: {place: [] for place in [*PLACES, "in_kernel"]})
    values: dict[str, str] = field(default_factory=lambda: {"factor": "2.0f", "number": "1", "host_value": "1", "device_value": "1"})
    # A header's other homes, each with its own number. The search order is ".", first, second, last.
    extra_headers: dict[str, int] = field(default_factory=dict)
    moved: dict[str, str] = field(default_factory=dict)

    def files(self) -> dict[str, str]:
        def fill(text: str, values: Mapping[str, str]) -> str:
            return re.sub(r"@(\w+)", lambda name: values.get(name[1]) or "\n".join(self.lines[name[1]]), text)
        files = {self.moved.get(name, name): fill(text, self.values) for name, text in FILES.items()}
        for path, number in self.extra_headers.items():
            values = {"factor": f"{number}.0f", "host_value": str(number), "device_value": str(number)}
            files[path] = fill(FILES.get(f"last/{Path(path).name}", ""), {**self.values, **values})
        return files


class Editor(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.state = State()
        self.good_states = [State()]
        self.names = ["nothing"]

    def declaration(self) -> str:
        text = self.choice(HARMLESS if self.random() < 0.6 else HOSTILE)
        text = re.sub(r"\bP\b", self.choice(self.names[-3:]), text)
        self.names.append(f"name{len(self.names)}")
        return re.sub(r"\bN(?![A-Za-z])", self.names[-1], text)

    def take_line(self) -> str:
        places = [place for place in PLACES if self.state.lines[place]]
        lines = self.state.lines[self.choice(places)] if places else [""]
        return lines.pop(self.randrange(len(lines)))

    def put_line(self, line: str) -> str:
        place = self.choice(PLACES)
        self.state.lines[place].insert(self.randint(0, len(self.state.lines[place])), line)
        return f"put {line!r} in {place}"

    def edit_code(self) -> str:
        kind = self.choices(["add", "remove", "move", "replace", "value", "kernel"], [10, 4, 2, 2, 1, 1])[0]
        if sum(map(len, self.state.lines.values())) > 14:
            kind = "remove"
        if kind == "value":
            name = self.choice(sorted(self.state.values))
            self.state.values[name] = str(self.randint(1, 3)) + ".0f" * (name == "factor")
            return f"set {name}"
        if kind == "kernel":
            self.state.lines["in_kernel"] = [self.choice(["", "\n", "    out[1] = 0;", "  out[1] = 0;", "    // A comment."])]
            return "edit the kernel"
        taken = self.take_line() if kind != "add" else ""
        if kind == "remove":
            return f"remove {taken!r}"
        return f"take {taken!r}, " + self.put_line(taken if kind == "move" else self.declaration())

    def edit_headers(self) -> str:
        state = self.state
        name = self.choice(["late.h", "host_only.h", "device_only.h", "optional.h", "early.h"])
        path = f"{self.choice(['.', 'first', 'second'])}/{name}"
        if state.extra_headers and self.random() < 0.45:
            path = self.choice(sorted(state.extra_headers))
            del state.extra_headers[path]
            return f"delete {path}"
        if name != "optional.h" and self.random() < 0.3:
            state.moved[f"last/{name}"] = f"{self.choice(['first', 'second', 'last'])}/{name}"
            return f"move {name}"
        state.extra_headers[path] = self.randint(1, 3)
        return f"create {path}"

    def edit(self, last_built: bool, share_of_header_changes: float) -> str:
        if last_built:
            self.good_states.append(copy.deepcopy(self.state))
        else:
            self.state = copy.deepcopy(self.good_states[-1])
        if self.random() < 0.1:
            self.state = copy.deepcopy(self.choice(self.good_states[-8:]))
            return "go back"
        return self.edit_headers() if self.random() < share_of_header_changes else self.edit_code()


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    wanted = {folder / name: text for name, text in files.items()}
    for path in [*folder.rglob("*.h"), *folder.glob("*.cu")]:
        if path not in wanted:
            path.unlink()
    for path, text in wanted.items():
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
    for path in folder.iterdir():
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def sections_of(contents: bytes) -> dict[str, bytes]:
    """An object's sections, but for debug strings, whose order follows the name of nvcc's temporary folder."""
    contents = re.sub(rb"tmpxft_[0-9a-f]{8}", b"tmpxft_00000000", contents)
    start, count, names = *struct.unpack_from("<Q", contents, 0x28), *struct.unpack_from("<HH", contents, 0x3C)
    headers = [struct.unpack_from("<IIQQQQ", contents, start + 64 * index) for index in range(count)]
    sections = {}
    for index, (name_at, kind, _, _, offset, size) in enumerate(headers):
        name = contents[headers[names][4] + name_at:].split(b"\0", 1)[0].decode()
        if not re.fullmatch(r"\.debug_(line_)?str|\.rela\.debug.*", name):
            sections[f"{index} {name}"] = str(size).encode() if kind == 8 else contents[offset:offset + size]
    return sections


def result_of(command: Sequence[object], output: Path, env: Mapping[str, str]) -> dict[str, object]:
    depfile = output.with_suffix(".d")
    output.unlink(missing_ok=True)
    depfile.unlink(missing_ok=True)
    done = subprocess.run([str(word) for word in command], cwd=output.parent, env=env, capture_output=True, text=True, timeout=300)
    result: dict[str, object] = {"status": done.returncode, "messages": re.sub(r"\S*tmpxft_[\w.-]+", "", done.stdout + done.stderr)}
    if not done.returncode:
        result.update(sections_of(output.read_bytes()), depfile=depfile.read_text())
    return result


def compare_edits(helper: Path, nvcc: str, source: Path, tree: Path, env: Mapping[str, str], *, mode: str, seed: int,
                  count: int, share_of_header_changes: float = 0.0, lean: bool = True) -> list[str]:
    """Returns a description of each edit after which the results differ. `tree` is a configured build tree."""
    editor, output, differences, built = Editor(seed), tree / "a.o", [], True
    command = [nvcc, *MODES[mode], *LEAN * lean, "-arch=sm_80", *(f"-I{source / name}" for name in ["first", "second", "last"]),
               "-MD", "-MF", "a.d", "-c", source / "a.cu", "-o", "a.o"]
    for step in range(count + 1):
        edit = editor.edit(built, share_of_header_changes) if step else "start"
        write_files(source, editor.state.files())
        plain = result_of(command, output, env)
        ours = result_of([helper, "launch", tree, source / "a.cu", "a.o", *command], output, env)
        built = not plain["status"]
        if not step and not built:
            return [f"the project does not build: {plain['messages']!s:.2000}"]
        parts = [part for part in {*plain, *ours} if plain.get(part) != ours.get(part)]
        if parts:
            differences.append(f"{mode}, seed {seed}, step {step}: {edit}: {sorted(parts)}")
    return differences

"""Random programs for testing `hone deps`. Each is one text that compiles as GLSL and, for the true answer, as C.

They copy values and assign constants far more than they compute, since that is where a dependence is easily lost.
"""

import random
import tempfile
from pathlib import Path

from support import run

SOURCES = 9  # the last is the view index
OUTPUTS = 8

GLSL = f"""#version 460
#extension GL_EXT_multiview : require
#define BY_REFERENCE inout S
#define PASS(s) s
#define USE(s) s
#define GLOBAL
#define PAIR(x, y) uvec2(x, y)
{"".join(f"layout(location = {i}) in uint i{i}; " for i in range(SOURCES - 1))}
{"".join(f"layout(location = {i}) out uint o{i}; " for i in range(OUTPUTS))}
#define i{SOURCES - 1} uint(gl_ViewIndex)
struct S {{ uint a[3]; uvec2 v; uint m; }};
"""

C = f"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef unsigned uint;
typedef struct {{ uint x, y; }} uvec2;
typedef struct {{ uint a[3]; uvec2 v; uint m; }} S;
#define BY_REFERENCE S *
#define PASS(s) &s
#define USE(s) (*s)
#define GLOBAL static
#define PAIR(x, y) (uvec2){{x, y}}
static uint in[{SOURCES}], out[{OUTPUTS}];
{"".join(f"#define i{i} in[{i}]{chr(10)}" for i in range(SOURCES))}
{"".join(f"#define o{i} out[{i}]{chr(10)}" for i in range(OUTPUTS))}
static void probe(void (*program)(void)) {{
    uint before[{OUTPUTS}], seen[{OUTPUTS}] = {{0}};
    for (int trial = 0; trial < 400; trial++) {{
        for (int i = 0; i < {SOURCES}; i++) in[i] = rand() % 8;
        program();
        memcpy(before, out, sizeof(out));
        for (int i = 0; i < {SOURCES}; i++) {{
            const uint old = in[i];
            in[i] = rand() % 8;
            program();
            in[i] = old;
            for (int o = 0; o < {OUTPUTS}; o++) seen[o] |= (out[o] != before[o]) << i;
        }}
    }}
    for (int o = 0; o < {OUTPUTS}; o++) printf("%u ", seen[o]);
    puts("");
}}
"""


class Writer:
    def __init__(self, seed: int):
        self.random, self.seed, self.names = random.Random(seed), seed, 0
        self.callees: list[str] = []
        self.structs: list[str] = []
        self.returns = ""

    def place(self) -> str:
        pick = self.random.choice
        if self.random.random() < 0.6:
            return pick(["x", "y", "z", "w", f"g{self.seed}"])
        index = pick(["0", "1", "2", f"{pick(['x', 'y', self.source()])} % 3u"])
        return pick(self.structs) + pick([f".a[{index}]", ".v.x", ".v.y", ".m"])

    def source(self) -> str:
        return f"i{self.random.randrange(SOURCES)}"

    def atom(self) -> str:
        return self.random.choice([self.source(), self.place(), self.place(), f"{self.random.randrange(3)}u"])

    def condition(self) -> str:
        value = self.random.choice([self.source(), self.source(), self.place()])
        simple = f"({value} & {self.random.choice('123')}u) != 0u"
        return self.random.choice(
            [simple] * 4 + [f"{simple} && {self.source()} > 2u", f"{simple} || {self.atom()} < 2u"]
        )

    def assignment(self) -> str:
        struct, other = self.random.choice(self.structs), self.random.choice(self.structs)
        choices = [f"{self.place()} = {self.atom()};" for _ in range(6)] + [
            f"{self.place()} = {self.atom()} + {self.atom()};",
            f"{self.place()} += 1u;",
            f"{self.place()} = {self.condition()} ? {self.atom()} : {self.atom()};",
            f"{struct} = {other};",
            f"{struct}.v = PAIR({other}.v.y, {self.atom()});",
        ]
        calls = [f"x = {name}({self.atom()}, PASS({self.random.choice('st')}));" for name in self.callees]
        return self.random.choice(choices + calls)

    def block(self, depth: int, exits: list[str]) -> str:
        statements = [self.statement(depth, exits) for _ in range(self.random.randrange(1, 4))]
        if exits and self.random.random() < 0.3:
            statements.append(f"if ({self.condition()}) {{ {self.assignment()} {self.random.choice(exits)} }}")
        return "{ " + "\n".join(statements) + " }"

    def statement(self, depth: int, exits: list[str]) -> str:
        kind = self.random.randrange(11) if depth else None
        self.names += 1
        n, trips = f"n{self.names}", self.random.choice(["2u", "3u", f"({self.source()} & 3u)"])
        in_loop = ["break;", "continue;", self.returns]
        if kind in (0, 1):
            return f"if ({self.condition()}) {self.block(depth - 1, exits)}"
        if kind == 2:
            return f"if ({self.condition()}) {self.block(depth - 1, exits)} else {self.block(depth - 1, exits)}"
        if kind == 3:
            return f"for (uint {n} = 0u; {n} < {trips}; {n}++) {self.block(depth - 1, in_loop)}"
        if kind == 4:
            return f"uint {n} = 0u; do {self.block(depth - 1, in_loop)} while (++{n} < {trips});"
        if kind == 5:
            cases = [f"case {i}u: {self.block(depth - 1, [*exits, 'break;'])}" for i in range(3)]
            return (
                f"switch ({self.atom()} & 3u) {{ {' '.join(c + self.random.choice(['', ' break;']) for c in cases)} }}"
            )
        return self.assignment()

    def body(self, structs: list[str], returns: str, length: int) -> str:
        self.structs, self.returns = structs, returns
        members = ["a[0]", "a[1]", "a[2]", "v.x", "v.y", "m"]
        start = "uint y = 0u, z = 1u, w = 2u; S s, t; " + " ".join(f"s.{m} = 0u; t.{m} = 1u;" for m in members)
        return "\n".join(
            [start, *(self.statement(self.random.randrange(4), [returns]) for _ in range(length)), returns]
        )

    def program(self) -> str:
        parts = [f"GLOBAL uint g{self.seed};"]
        for name in [f"f{self.seed}_{i}" for i in range(self.random.randrange(3))]:
            body = self.body(["s", "t", "USE(p)"], "return x;", 2)
            parts.append(f"uint {name}(uint x, BY_REFERENCE p) {{\n{body} }}")
            self.callees.append(name)
        results = ["x", "y", "z", f"g{self.seed}", "s.a[0]", "s.a[2]", "s.v.x", "t.m"]
        finish = "{ " + " ".join(f"o{i} = {result};" for i, result in enumerate(results)) + " return; }"
        body = self.body(["s", "t"], finish, self.random.randrange(2, 7))
        return "\n".join([*parts, f"void program{self.seed}() {{ uint x = 0u; g{self.seed} = 0u;\n{body} }}\n"])


def as_glsl(seed: int) -> str:
    return GLSL + Writer(seed).program() + f"void main() {{ program{seed}(); }}\n"


def observed(seeds: range) -> list[list[int]]:
    """For each program and output, a mask of the sources that were seen to change it."""
    programs = "".join(Writer(seed).program() for seed in seeds)
    calls = "".join(f"probe(program{seed}); " for seed in seeds)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "programs")
        run("cc", "-w", "-x", "c", "-", "-o", program, stdin=f"{C}{programs}int main(void) {{ {calls}}}".encode())
        return [[int(mask) for mask in line.split()] for line in run(program).stdout.splitlines()]

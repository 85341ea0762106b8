"""Random HLSL programs that move textures through variables, arrays, structs, calls and control flow.

Each has two readings. With TWIN defined a `Tex` is a number and a fetch tests it, so the program is legal as it stands.
"""

import random

PRELUDE = """
[[vk::binding(0)]] RWStructuredBuffer<uint> results;
[[vk::binding(1)]] StructuredBuffer<uint> data;
[[vk::binding(2)]] Texture2D<uint4> first;
[[vk::binding(3)]] Texture2D<uint4> second;
[[vk::binding(4)]] Texture2D<uint4> several[3];

#ifdef TWIN
#define Tex uint
#define FIRST 3
#define SECOND 4
#define ONE_OF(i) (i)
uint fetch(Tex t, uint x) {
    int3 p = int3(x & 3, 1, 0);
    uint all[5] = {several[0].Load(p).x, several[1].Load(p).x, several[2].Load(p).x, first.Load(p).x, second.Load(p).x};
    return all[t];
}
#else
#define Tex Texture2D<uint4>
#define FIRST first
#define SECOND second
#define ONE_OF(i) several[i]
uint fetch(Tex t, uint x) { return t.Load(int3(x & 3, 1, 0)).x; }
#endif

struct Pair { Tex tex; uint weight; };
static Tex kept;

Tex pick(Tex a, Tex b, uint n) {
    for (uint i = 0; i < (n & 3); i++)
        if (data[i] > n % 8) return b;
    return a;
}
void swap(inout Tex a, inout Tex b) { Tex t = a; a = b; b = t; }
Pair pair(Tex t, uint weight) { Pair p; p.tex = t; p.weight = weight; return p; }
uint weigh(Pair p, uint x) { return fetch(p.tex, x) * p.weight; }

[numthreads(1, 1, 1)]
void main(uint3 group : SV_GroupID) {
    uint sum = data[group.x];
    Tex a = FIRST, b = SECOND, row[3];
    row[0] = SECOND; row[1] = ONE_OF(1); row[2] = FIRST;
    Pair p = pair(SECOND, 3), q = pair(ONE_OF(2), 5);
    kept = FIRST;
"""


class Program:
    def __init__(self, seed: int):
        self.random = random.Random(seed)
        self.counters = []

    def number(self) -> str:
        constant = str(self.random.randrange(3))
        return self.random.choice(["sum", f"data[{self.random.randrange(8)}]", constant, *self.counters])

    def variable(self) -> str:
        return self.random.choice(["a", "b", "kept", "p.tex", "q.tex", f"row[{self.number()} % 3]"])

    def texture(self) -> str:
        chosen = f"pick({self.variable()}, {self.variable()}, {self.number()})"
        return self.random.choice(["FIRST", "SECOND", f"ONE_OF({self.number()} % 3)", self.variable(), chosen])

    def simple_statement(self) -> str:
        choices = [
            f"{self.variable()} = {self.texture()};",
            f"{self.variable()} = {self.texture()};",
            f"sum = sum * 3 + fetch({self.texture()}, sum);",
            f"sum += weigh({self.random.choice('pq')}, sum);",
            f"q = pair({self.texture()}, {self.number()});",
            "p = q;",
            "swap(a, b);",
        ]
        if self.counters:
            choices.append(f"if ({self.number()} % 3 == 0) {self.random.choice(['break', 'continue'])};")
            choices.append(
                f"switch ({self.number()} % 3) {{ case 0: continue; case 1: {choices[0]} {choices[-1]} break; }}"
            )
        return self.random.choice(choices)

    def block(self, depth: int) -> str:
        return "{\n" + "\n".join(self.statement(depth) for _ in range(self.random.randint(1, 4))) + "\n}"

    def statement(self, depth: int) -> str:
        kind = self.random.randrange(7) if depth else 7
        if kind < 2:
            return f"if ({self.number()} & 1) {self.block(depth - 1)} else {self.block(depth - 1)}"
        if kind > 3:
            return self.simple_statement()
        counter = f"i{len(self.counters)}"
        hint, limit = ("[unroll]", "2") if kind == 2 else ("", f"data[{self.random.randrange(8)}] % 4")
        self.counters.append(counter)
        body = self.block(depth - 1)
        self.counters.pop()
        return f"{{ {hint} for (uint {counter} = 0; {counter} < {limit}; {counter}++) {body} }}"


def resource_program(seed: int) -> str:
    program = Program(seed)
    body = program.block(3) + program.block(2)
    return f"{PRELUDE}{body}\nresults[group.x] = sum + fetch({program.variable()}, 0) + weigh(p, 1);\n}}\n"

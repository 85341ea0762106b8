"""`hone cfg`: constructs against SPIRV-Tools' answers, and dominance against its definition."""

import json
import random

import pytest

import bitcode
from support import DATA, hone, read, read_table, run

ROWS = read_table(DATA / "cfg" / "expected.tsv")


def functions(module) -> list[dict]:
    return json.loads(hone("cfg", "--format=json", "-", stdin=read(module)).stdout)["functions"]


@pytest.mark.parametrize("name", sorted({row["name"] for row in ROWS}))
def test_constructs_are_as_spirv_tools_finds_them(name):
    blocks = {
        block["id"]: block | {"function": function["id"], "called_from_continue": function["called_from_continue"]}
        for function in functions(DATA / "cfg" / f"{name}.spv")
        for block in function["blocks"]
    }
    rows = [{key: int(value) for key, value in row.items() if key != "name"} for row in ROWS if row["name"] == name]
    assert len(blocks) == len(rows)
    for row in rows:
        assert {key: blocks[row["id"]][key] for key in row} == row


def reached(edges: dict, start, without=None) -> set:
    seen, pending = set(), [start]
    while pending:
        vertex = pending.pop()
        if vertex != without and vertex not in seen:
            seen.add(vertex)
            pending += edges[vertex]
    return seen


def strict_dominators(edges: dict, root) -> dict:
    cut_off = {vertex: reached(edges, root) - reached(edges, root, vertex) for vertex in edges}
    return {vertex: {other for other in edges if other != vertex and vertex in cut_off[other]} for vertex in edges}


def nearest(dominators: dict, vertex):
    return max(dominators[vertex], key=lambda other: len(dominators[other]), default=0)


def random_function(seed: int) -> str:
    """Every block can reach one of several returns; loops may have several entries."""
    pick = random.Random(seed)
    size = pick.randrange(3, 14)
    ends = [
        "ret void"
        if n == size - 1 or (n and pick.random() < 0.1)
        else f"br i1 %c, label %b{pick.randrange(n + 1, min(size, n + 4))}, label %b{pick.randrange(1, size)}"
        for n in range(size)
    ]
    return f"define void @f{seed}(i1 %c) {{\n" + "".join(f"b{n}: {end}\n" for n, end in enumerate(ends)) + "}\n"


def test_dominance_and_control_dependence_meet_their_definitions_on_any_graph():
    library = '!dx.shaderModel = !{!0}\n!0 = !{!"lib", i32 6, i32 3}\n'
    found = functions(bitcode.assemble("".join(random_function(seed) for seed in range(200)) + library))
    assert len(found) == 200
    for function in found:
        blocks = [block for block in function["blocks"] if block["reachable"]]
        edges = {block["id"]: block["successors"] for block in blocks}
        backwards = {0: [v for v in edges if not edges[v]]} | {v: [u for u in edges if v in edges[u]] for v in edges}
        above, below = strict_dominators(edges, blocks[0]["id"]), strict_dominators(backwards, 0)
        for block in blocks:
            own = block["id"]
            deciders = {v for v in edges if own not in below[v] and any(own in {s, *below[s]} for s in edges[v])}
            assert (block["dominator"], block["post_dominator"]) == (nearest(above, own), nearest(below, own))
            assert set(block["control_dependent_on"]) == deciders


def test_the_tree_shows_nesting_and_wave_sensitive_blocks():
    assert hone("cfg", DATA / "wave" / "miss-late-phi.spv").stdout.splitlines()[:6] == [
        "function %1 main",
        "  %39 -> %41, line 5",
        "  %41 -> %53 %52, heads a loop until %52, line 8",
        "  | %53 -> %58 %57, heads a selection until %57, line 9",
        "  | | %58 -> %57, line 11, wave-sensitive",
        "  | %57 -> %68 %67, merge, heads a selection until %67, line 14",
    ]


def test_dxil_shows_dominators_and_control_dependence():
    (line,) = [each for each in hone("cfg", DATA / "wave" / "miss-late-phi.dxil").stdout.splitlines() if "wave" in each]
    assert all(word in line for word in ("dominator", "post-dominator", "controlled by"))


@pytest.mark.parametrize("name", ["nest1", "nest2-inlined"])
def test_the_picture_has_a_cluster_for_each_construct(name):
    path = DATA / "cfg" / f"{name}.spv"
    objects = json.loads(run("dot", "-Tdot_json", stdin=hone("cfg", "--format=dot", path).stdout.encode()).stdout)[
        "objects"
    ]
    clusters = {each["name"]: {objects[node]["name"] for node in each["nodes"]} for each in objects if "nodes" in each}
    for function in functions(path):
        for block in function["blocks"]:
            around = [
                name
                for name, nodes in clusters.items()
                if f"b{block['id']}" in nodes and name != f"cluster_{block['id']}"
            ]
            assert len(around) == block["depth"] + 1
            assert f"cluster_{block['construct'] or function['id']}" in around

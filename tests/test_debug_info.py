"""Debug information survives optimisation, stays true, and never changes the code."""

import re

import pytest

from programs import glsl
from support import disassemble, optimise

TOP = """struct Range { int low; int high; };
    int calls;
    int widen(int by) {
        calls++;
        if (by > 3) return by * b[1];
        return by / 3;
    }
    int vanishes(int given) { return given; }
    int twice(int start) {
        int first = widen(start);
        return widen(first & 7);
    }"""
BODY = """calls = b[o + 3];
    int unused = bitCount(b[o]), lost = 5, brief = 1;
    brief = vanishes(2);
    b[o + 4] = 0;
    lost = findLSB(b[o]);
    Range range = Range(b[o], b[o + 1]);
    int sum = twice(range.low);
    [[unroll]] for (int i = 0; i < 2; i++) sum += twice(i + range.high);
    for (int k = 0; k < sum; k++) range.low ^= b[k & 7];
    b[o] = sum + range.low + calls;"""
STRIP = ["--strip-debug", "--strip-nonsemantic"]


class Listing:
    """The optimised shader's instructions, as lists of words by result id."""

    def __init__(self):
        text = disassemble(optimise(glsl(BODY, TOP, "-gVS"), "-O"), raw_ids=True)
        self.all = {result: rest.split() for result, rest in re.findall(r"^\s*(%\d+) = (.*)$", text, re.MULTILINE)}

    def records(self, kind):
        return [words[4:] for words in self.all.values() if words[0] == "OpExtInst" and words[3] == kind]

    def name(self, record):
        return self.all[self.all[record][4]][1].strip('"')

    def values(self, variable):
        """The opcode of each value that the variable is said to hold."""
        return [self.all[record[1]][0] for record in self.records("DebugValue") if self.name(record[0]) == variable]


@pytest.fixture(scope="module", name="listing")
def listing_fixture():
    return Listing()


@pytest.mark.parametrize("flag", ["-O", "-Os", "--legalize-hlsl"])
@pytest.mark.parametrize("kind", ["-g", "-gVS"])
def test_stripping_commutes_with_optimising(kind, flag):
    module = glsl(BODY, TOP, kind)
    assert optimise(optimise(module, flag), *STRIP) == optimise(optimise(module, *STRIP), flag)


def test_an_inlined_scope_names_each_call_on_the_way(listing):
    chains = set()
    for scope, *call in listing.records("DebugScope"):
        chain = [scope]
        while call:
            _, caller, *call = listing.all[call[0]][4:]
            chain.append(caller)
        if all(listing.all[each][3] == "DebugFunction" for each in chain):
            chains.add(tuple(listing.name(each) for each in chain))
    assert {("main",), ("twice", "main"), ("widen", "twice", "main")} <= chains
    assert all(chain[-1] == "main" for chain in chains)


def test_promoted_variables_keep_their_values(listing):
    assert "OpIAdd" in listing.values("sum")
    assert "OpPhi" in listing.values("k")
    assert "OpLoad" in listing.values("range")
    assert "OpIAdd" in listing.values("calls")
    assert not listing.records("DebugDeclare")


def test_a_value_that_is_gone_is_said_to_be(listing):
    assert listing.values("lost") == ["OpConstant", "OpUndef"]


def test_values_that_no_debugger_could_show_are_left_out(listing):
    assert listing.values("brief") == ["OpConstant"]
    assert not listing.values("given")
    assert not listing.values("unused")


def test_an_inlined_instruction_keeps_its_line():
    text = disassemble(optimise(glsl(BODY, TOP, "-g"), "-O"), raw_ids=True)
    source = text[text.index("#version") :].splitlines()
    line = re.findall(r"OpLine %\d+ (\d+)", text[: text.index("OpSDiv")])[-1]
    assert "by / 3" in source[int(line) - 1]

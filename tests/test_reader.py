"""The SPIR-V reader: ids of any size, decoration groups, and instructions of the wrong length."""

import re
import struct

import pytest

from support import EXAMPLE, assemble, disassemble, hone, optimise

GROUPED = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %a %b %out
OpExecutionMode %main OriginUpperLeft
OpDecorate %a Location 0
OpDecorate %b Location 1
OpDecorate %out Location 0
OpDecorate %group Flat
OpDecorate %group Centroid
OpDecorate %group RelaxedPrecision
%group = OpDecorationGroup
OpGroupDecorate %group %a %b
%void = OpTypeVoid
%fn = OpTypeFunction %void
%float = OpTypeFloat 32
%input = OpTypePointer Input %float
%output = OpTypePointer Output %float
%a = OpVariable %input Input
%b = OpVariable %input Input
%out = OpVariable %output Output
%main = OpFunction %void None %fn
%entry = OpLabel
%x = OpLoad %float %a
%y = OpLoad %float %b
%sum = OpFAdd %float %x %y
OpStore %out %sum
OpReturn
OpFunctionEnd
"""


def instructions(module: bytes) -> list[list[int]]:
    words = list(struct.unpack(f"<{len(module) // 4}I", module))
    found, at = [words[:5]], 5
    while at < len(words):
        found.append(words[at : at + (words[at] >> 16)])
        at += words[at] >> 16
    return found


def refusal(parts: list[list[int]]) -> str:
    words = [word for part in parts for word in part]
    return hone("opt", "-O", "-", "-o", "-", stdin=struct.pack(f"<{len(words)}I", *words), status=2).stderr


@pytest.mark.parametrize("stride", [3, 257, 4096])
def test_ids_far_apart_give_the_same_result(stride):
    text = disassemble(EXAMPLE, raw_ids=True)
    spread = re.sub(r"%(\d+)", lambda match: f"%{int(match[1]) * stride}", text)
    dense, sparse = (assemble(source, "--preserve-numeric-ids") for source in (text, spread))
    assert instructions(sparse)[0][3] > stride * 50
    assert optimise(sparse, "-O") == optimise(dense, "-O")


def test_a_group_gives_each_target_all_its_decorations():
    text = disassemble(optimise(assemble(GROUPED), "-O"))
    assert [text.count(decoration) for decoration in ("Flat", "Centroid", "RelaxedPrecision")] == [2, 2, 2]


@pytest.mark.parametrize("op", [17, 19, 32, 54, 56, 61, 71, 129, 248, 253])
def test_an_instruction_of_the_wrong_length_is_refused(op):
    parts = instructions(assemble(GROUPED))
    index = next(i for i, part in enumerate(parts) if i and part[0] & 0xFFFF == op)
    words = parts[index]

    def with_words(*changed):
        return refusal([*parts[:index], list(changed), *parts[index + 1 :]])

    assert "a length of 0" in with_words(op, *words[1:])
    assert "truncated" in with_words(0xFFFF << 16 | op, *words[1:])
    if len(words) > 1:
        assert "operands are missing" in with_words(1 << 16 | op)
    if op != 71:  # a decoration may have any number of operands
        assert "too many operands" in with_words(words[0] + (2 << 16), *words[1:], 0, 0)


def test_an_id_that_is_never_defined_is_named():
    for missing in (90, 3000000):
        module = assemble(GROUPED.replace('"main" %a', f'"main" %{missing} %a'), "--preserve-numeric-ids")
        assert f"id {missing} is never defined" in refusal(instructions(module))


def test_a_string_ends_at_its_first_zero_whatever_pads_it():
    clean = assemble(GROUPED)
    padded = clean.replace(b"main\0\0\0\0", b"main\0\0\0\x80")
    assert padded != clean
    assert disassemble(optimise(padded, "-O")) == disassemble(optimise(clean, "-O"))


def test_a_decoration_by_id_needs_an_id():
    parts = instructions(assemble(GROUPED))
    index = next(i for i, part in enumerate(parts) if i and part[0] & 0xFFFF == 71)
    counter_buffer = [3 << 16 | 332, parts[index][1], 5634]
    assert "operands are missing (OpDecorateId" in refusal([*parts[:index], counter_buffer, *parts[index:]])

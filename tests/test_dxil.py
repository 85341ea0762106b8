"""Reading and writing DXIL."""

import re

import pytest

import bitcode
from support import DATA, hone

MODULES = sorted([*DATA.rglob("*.dxil"), *DATA.rglob("*.bc")])
STEREO = DATA / "viewid" / "vs-stereo.dxil"
LIBRARY = DATA / "wave" / "data-library-entries.dxil"
EVERY_INSTRUCTION = (DATA / "dxil" / "every-instruction.ll").read_text()
SHADER_MODEL = '!dx.shaderModel = !{!0}\n!0 = !{!"lib", i32 6, i32 3}\n'


def rewrite(module: bytes) -> bytes:
    return hone("opt", "-", "-o", "-", stdin=module, text=False).stdout


def dump(module: bytes) -> str:
    return hone("dump", "-", stdin=module).stdout


def refusal(module: bytes) -> str:
    return hone("dump", "-", stdin=module, status=2).stderr


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.name)
def test_what_dxc_wrote_comes_out_bit_for_bit(path):
    assert rewrite(path.read_bytes()) == path.read_bytes()


def test_every_instruction_keeps_its_disassembly():
    module = bitcode.assemble(EVERY_INSTRUCTION)
    before = bitcode.disassemble(module)
    assert "cmpxchg" in before
    assert bitcode.disassemble(rewrite(module)) == before


def test_the_old_form_of_cmpxchg_gives_the_value_alone():
    source = "define i32 @f(i32* %p, i32 %i) {\n cmpxchg i32* %p, i32 %i, i32 %i seq_cst seq_cst\n ret i32 %i }\n"
    module = bitcode.parse(bitcode.assemble(source + SHADER_MODEL)).items[0]
    body = module.blocks(bitcode.FUNCTION)[0]
    body.records(46)[0][:] = [37, *body.records(46)[0][1:7]]
    body.records(10)[0][1] = 1  # return its result
    text = bitcode.disassemble(rewrite(bitcode.encode(module)))
    assert re.search(r"(%\d+) = extractvalue .*, 0\n  ret i32 \1\n", text)


@pytest.mark.parametrize("lanes", [2, 3])
def test_a_constant_shuffle_is_kept(lanes):
    """LLVM's parser would fold it, so it takes the place of an undef."""
    vector = f"<{lanes} x i32>"
    source = f"""@g = global i32 0
        define void @f(<2 x i32>* %p, {vector}* %q) {{
            store <2 x i32> <i32 7, i32 8>, <2 x i32>* %p
            store {vector} <{", ".join(["i32 3", "i32 0", "i32 1"][:lanes])}>, {vector}* %q
            store {vector} undef, {vector}* %q
            ret void
        }}
        """
    module = bitcode.parse(bitcode.assemble(source + SHADER_MODEL)).items[0]
    records = module.blocks(bitcode.FUNCTION)[0].blocks(bitcode.CONSTANTS)[0].items
    constants = [record for record in records if record[0] != 1]
    first = 2 + sum(record[0] != 1 for record in module.blocks(bitcode.CONSTANTS)[0].items) + 2
    pair, mask = (first + constants.index(record) for record in ([22, 7, 8], [22, 3, 0, 1][: lanes + 1]))
    pair_type = next(record[1] for record in reversed(records[: records.index([22, 7, 8])]) if record[0] == 1)
    records[records.index([3])] = [16, pair, pair, mask] if lanes == 2 else [19, pair_type, pair, pair, mask]
    assert "<i32 8, i32 7" in bitcode.disassemble(rewrite(bitcode.encode(module)))


def test_metadata_may_be_inside_the_one_function_that_uses_it():
    source = """define void @f(i1 %b) { br i1 %b, label %end, label %end, !dx.controlflow.hints !1
        end: ret void }
        define void @g() { ret void, !other !{i32 6, i64 9, !0} }
        !1 = distinct !{!1, !"dx.controlflow.hints", i32 1}
        """
    module = bitcode.assemble(source + SHADER_MODEL)
    assert all(body.blocks(bitcode.METADATA) for body in bitcode.parse(module).items[0].blocks(bitcode.FUNCTION))
    assert bitcode.disassemble(rewrite(module)) == bitcode.disassemble(module)


def test_a_table_too_long_for_one_instruction_survives():
    source = f'@table = internal constant [70000 x i8] c"{"ab" * 35000}"\ndefine void @f() {{ ret void }}\n'
    module = bitcode.assemble(source + SHADER_MODEL)
    assert bitcode.disassemble(rewrite(module)) == bitcode.disassemble(module)


def test_bare_bitcode_and_other_abbreviations_read_the_same():
    code = bitcode.bitcode_of(STEREO)
    module = bitcode.parse(code).items[0]
    module.items = [item for item in module.items if item not in module.blocks(0)]
    assert dump(code) == dump(bitcode.encode(module)) == dump(STEREO.read_bytes())


def test_the_format_is_told_by_content(tmp_path):
    (tmp_path / "a shader.spv").write_bytes(STEREO.read_bytes())
    assert hone("dump", tmp_path / "a shader.spv").stdout.startswith("; DXIL\n")


def test_a_dump_shows_code_signatures_and_metadata():
    text = dump((DATA / "viewid" / "hs-dynamic.dxil").read_bytes())
    assert "; hull, shader model 6.6\n" in text
    assert ';   patch constant 0: "SV_TessFactor" index 0, 3x1 at row 0 column 3\n' in text
    assert 'metadata "dx.viewIdState" = {' in text
    store = re.search(r'^(%\d+): %\d+ = Function .*"dx.op.storePatchConstant.f32"', text, re.MULTILINE)[1]
    assert f"DxilOperation {store} " in text


def test_signature_elements_are_numbered_by_position():
    source = """define void @main() { ret void }
        !dx.shaderModel = !{!0}
        !dx.entryPoints = !{!1}
        !0 = !{!"vs", i32 6, i32 0}
        !1 = !{void ()* @main, !"main", !{null, !{!2}, null}, null, null}
        !2 = !{i32 6, !"OUT", i8 9, i8 0, !{i32 5}, i8 2, i32 3, i8 1, i32 ROW, i8 2, null}
        """
    assert 'output 0: "OUT" index 5, 3x1 at row 29 column 2' in dump(bitcode.assemble(source.replace("ROW", "29")))
    assert "signature element 0 is malformed" in refusal(bitcode.assemble(source.replace("ROW", "30")))


def test_a_library_lists_its_entry_points():
    declared = re.findall(r'\[shader\("(\w+)"\)\]', LIBRARY.with_suffix(".hlsl").read_text())
    assert sorted(re.findall(r"^; (\w+) entry point", dump(LIBRARY.read_bytes()), re.MULTILINE)) == sorted(declared)


def test_a_high_level_module_has_its_source_lines():
    text = dump((DATA / "interpolation" / "swizzle-overwrite.before.bc").read_bytes())
    assert "; pixel, shader model 6.0, high-level\n" in text
    assert 'String "swizzle-overwrite.hlsl"' in text
    assert re.search(r"DxilIntrinsic .* ; 5:10\n", text)


def test_a_module_that_dxc_paused_without_its_metadata_is_read_but_not_analysed():
    module = bitcode.assemble('target triple = "dxil-ms-dx"\ndefine void @main() { ret void }\n!a = !{}\n')
    assert bitcode.disassemble(rewrite(module)) == bitcode.disassemble(module)
    assert "high-level" in hone("deps", "-", stdin=module, status=2).stderr


@pytest.mark.parametrize("digest", [bytes(16), b"\1" * 16, b"\2" * 16, b"stale digest 123"])
def test_a_changed_container_is_hashed_unless_it_bypasses_the_check(digest):
    module = bitcode.parse(bitcode.bitcode_of(STEREO)).items[0]
    module.items.remove(module.blocks(0)[0])
    output = rewrite(bitcode.join_parts(bitcode.with_bitcode(bitcode.parts(STEREO), bitcode.encode(module)), digest))
    assert bitcode.disassemble(output) == bitcode.disassemble(STEREO)
    if digest[0] in (1, 2):
        assert output[4:20] == digest
    else:
        bitcode.check_container(output)


@pytest.mark.parametrize("padding", range(0, 64, 4))
def test_the_digest_is_right_for_every_length_of_last_block(padding):
    contents = bitcode.with_bitcode(bitcode.parts(STEREO), bitcode.bitcode_of(STEREO) + bytes(4))
    bitcode.check_container(rewrite(bitcode.join_parts(contents | {"PRIV": bytes(padding)})))


def test_the_tests_digest_agrees_with_dxc():
    for path in (DATA / "viewid").glob("?s-*.dxil"):
        bitcode.check_container(path.read_bytes())


def test_a_truncated_container_names_the_part_that_is_cut():
    data = LIBRARY.read_bytes()
    contents = bitcode.parts(data)
    start = 32 + 4 * len(contents)
    for size in (1, 4, 31, 32, start - 1):
        assert "the container's header is cut short" in refusal(data[:size])
    for number, (name, part) in enumerate(contents.items(), 1):
        for kept in (0, 3):  # too little to hold its name
            assert f"cut short in the header of part {number} of {len(contents)}" in refusal(data[: start + kept])
        for kept in (4, 7, 8, 7 + len(part)):
            assert f"the {name} part is cut short" in refusal(data[: start + kept])
        start += 8 + len(part)


@pytest.mark.parametrize("name", ["DXIL", "PSV0"])
def test_a_part_cut_inside_a_whole_container_is_named(name):
    contents = bitcode.parts(STEREO)
    for size in (0, 8, len(contents[name]) // 2, len(contents[name]) - 4):
        assert f"the {name} part is cut short" in refusal(bitcode.join_parts(contents | {name: contents[name][:size]}))


def test_truncated_bitcode_is_refused():
    code = bitcode.bitcode_of(STEREO)
    for size in (2, 4, 11, 12, len(code) // 2, len(code) - 1):
        assert "is cut short" in refusal(code[:size])


@pytest.mark.parametrize("part", ["SHDR", "SHEX"])
def test_an_old_shader_is_called_that(part):
    assert "old DXBC shader" in refusal(bitcode.join_parts({"ISGN": bytes(8), part: bytes(8)}))


def test_a_debug_intrinsic_must_have_its_type_even_if_nothing_calls_it():
    module = bitcode.assemble("declare void @llvm.dbg.valuf(i32)\ndefine void @f() { ret void }\n" + SHADER_MODEL)
    parsed = bitcode.parse(module).items[0]
    parsed.blocks(bitcode.SYMBOLS)[0].items[0][-1] = ord("e")
    assert "a debug intrinsic has the wrong type" in refusal(bitcode.encode(parsed))


def test_other_files_of_the_same_families_are_explained():
    source = "define void @f() { ret void }\n"
    assert "has no DXIL part" in refusal(bitcode.join_parts({"RTS0": bytes(24)}))
    assert "it has no shader model" in refusal(bitcode.assemble(source))
    assert "later LLVM" in refusal(bitcode.run("llvm-as-14", stdin=source.encode(), text=False).stdout)


@pytest.mark.parametrize(
    ("code", "operand", "value", "cause"),
    [
        (1, 1, 99, "a function ends too soon"),
        (2, 1, 2**31, "too few operands|is used before it is defined|is not defined"),
        (2, 3, 13, "arithmetic has an operand of the wrong type"),
        (11, 1, 0, "a branch goes to the entry block"),
        (11, 1, 9, "a basic block is unknown"),
        (16, 3, 2, "a phi does not match the predecessors"),
        (10, 1, 2, "definition does not dominate"),
        (10, 0, 39, "an instruction of kind 39"),
    ],
)
def test_malformed_code_is_refused(code, operand, value, cause):
    source = """define i32 @f(i1 %b, i32 %i) {
        entry: br i1 %b, label %then, label %join
        then: %sum = add i32 %i, %i
              br label %join
        join: %either = phi i32 [%i, %entry], [%sum, %then]
              ret i32 %either }
        """
    module = bitcode.parse(bitcode.assemble(source + SHADER_MODEL)).items[0]
    module.blocks(bitcode.FUNCTION)[0].records(code)[0][operand] = value
    assert re.search(cause, refusal(bitcode.encode(module)))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda module: module.items.remove([1, 1]), "bitcode version 0"),
        (lambda module: module.items.insert(1, [1, 2]), "bitcode version 2"),
        (lambda module: module.items.append([10, 0]), "a module record of kind 10"),
        (lambda module: module.blocks(bitcode.FUNCTION)[0].blocks(16)[0].items.append([9, 0]), "attachment of kind 9"),
    ],
)
def test_what_llvm_would_read_in_another_way_is_refused(edit, cause):
    module = bitcode.parse(bitcode.assemble("define void @f() { ret void, !other !0 }\n" + SHADER_MODEL)).items[0]
    edit(module)
    assert cause in refusal(bitcode.encode(module))


def test_a_second_block_of_shared_abbreviations_is_refused():
    code = bitcode.bitcode_of(STEREO)
    words = [int.from_bytes(code[i : i + 4], "little") for i in range(0, len(code), 4)]
    end = 6 + words[5]  # the module's header and version come first, then the block's header and length
    words[end:end] = [1 | 2 << 11, *words[5:end]]
    words[2] += end - 4
    assert "a second block of shared" in refusal(b"".join(word.to_bytes(4, "little") for word in words))


def test_a_container_of_another_version_is_refused():
    data = STEREO.read_bytes()
    assert "the container is of version 2" in refusal(data[:20] + b"\2" + data[21:])
    assert dump(data[:22] + b"\7" + data[23:]) == dump(data)


@pytest.mark.parametrize("flag", ["-O", "--legalize-hlsl", "--ssa-rewrite", "--merge-return", "--strip-debug"])
def test_a_pass_that_is_not_for_dxil_is_refused_by_name(flag, tmp_path):
    output = tmp_path / "out.dxil"
    message = hone("opt", "--legalize-interpolation", flag, STEREO, "-o", output, status=2).stderr
    assert f"{flag} is not offered for DXIL" in message
    assert not output.exists()

"""`hone deps --update`: what it writes to the metadata, to PSV0 and to the hashes."""

import re
import struct

import pytest

import bitcode
from support import DATA, hone

VIEWID = DATA / "viewid"
STALE = sorted(VIEWID.glob("*.stale.dxil"))
NODE, NAME, ELEMENT_FIELDS = 3, 4, 11


def update(module: bytes, *flags: str) -> bytes:
    output = hone("deps", "--update", *flags, "-", "-o", "-", stdin=module, text=False).stdout
    hone("deps", "--check", *flags, "-", stdin=output)
    return output


def stored_state(module: bytes, part: str = "DXIL") -> str | None:
    text = bitcode.disassemble(module, part)
    node = re.search(r"^!dx.viewIdState = !\{(!\d+)\}", text, re.MULTILINE)
    return node and re.search(rf"^{node[1]} = (.*)", text, re.MULTILINE)[1]


def edit_metadata(container: bytes, part: str, edit) -> dict[str, bytes]:
    module = bitcode.parse(bitcode.bitcode_of(container, part)).items[0]
    module.items.remove(module.blocks(0)[0])
    edit(module.blocks(bitcode.METADATA)[0])
    return bitcode.with_bitcode(bitcode.parts(container), bitcode.encode(module), part)


def mask_offsets(psv: bytes) -> range:
    """Where PSV0 has the dynamic-index mask of each element, in a shader without resources."""
    offset = 4 + struct.unpack_from("<I", psv)[0]
    for unit in (0, 1, 4):  # the resources, strings and semantic indices
        count = struct.unpack_from("<I", psv, offset)[0]
        offset += 4 + (4 + count * struct.unpack_from("<I", psv, offset + 4)[0] if count and not unit else count * unit)
    return range(offset + 4 + 14, offset + 4 + 16 * sum(psv[32:35]), 16)


@pytest.mark.parametrize("path", STALE, ids=lambda path: path.name)
def test_a_stale_shader_becomes_its_twin(path):
    twin = path.with_name(path.name.replace(".stale", "")).read_bytes()
    assert stored_state(path.read_bytes()) != stored_state(twin)
    output = update(path.read_bytes(), "--policy=dxc")
    bitcode.check_container(output)
    assert bitcode.disassemble(output) == bitcode.disassemble(twin)
    assert stored_state(output, "STAT") == stored_state(twin)
    for name in ("PSV0", "ISG1", "OSG1", "SFI0"):
        assert bitcode.parts(output)[name] == bitcode.parts(twin)[name]


def test_a_state_that_is_right_leaves_the_file_as_it_was():
    module = (VIEWID / "hs-dynamic.dxil").read_bytes()
    assert update(module, "--policy=dxc") == module


def test_bare_bitcode_is_updated_too():
    output = update(bitcode.bitcode_of(VIEWID / "vs-stereo.stale.dxil"), "--policy=dxc")
    assert stored_state(output) == stored_state((VIEWID / "vs-stereo.dxil").read_bytes())


def test_a_missing_state_is_added_to_the_code_and_the_debug_module():
    def remove_state(block):
        start = block.items.index([NAME, *b"dx.viewIdState"])
        del block.items[start : start + 2]

    original = broken = (DATA / "wave" / "data-shared-operand.dxil").read_bytes()
    for part in ("DXIL", "ILDB"):
        broken = bitcode.join_parts(edit_metadata(broken, part, remove_state))
        assert stored_state(broken, part) is None
    output = update(broken, "--policy=dxc")
    bitcode.check_container(output)
    assert stored_state(output) == stored_state(output, "ILDB") == stored_state(original)


@pytest.mark.parametrize("everywhere", [False, True])
def test_dynamic_index_masks_are_set_and_cleared(everywhere):
    def spoil(block):
        elements = [node for node in block.records(NODE) if len(node) == 1 + ELEMENT_FIELDS]
        nodes = [record for record in block.items if record[0] not in (NAME, 10)]
        with_mask = max((node[-1] for node in elements if node[-1]), key=lambda number: len(nodes[number - 1]))
        for node in elements:
            node[-1] = with_mask if everywhere else 0

    def masks(module):
        return re.findall(r"^;   (\w+ \d+):.* dynamic mask (\d+)", hone("dump", "-", stdin=module).stdout, re.MULTILINE)

    original = (VIEWID / "vs-dyn-input.dxil").read_bytes()
    contents = edit_metadata(original, "DXIL", spoil)
    psv = bytearray(contents["PSV0"])
    for offset in mask_offsets(psv):
        psv[offset] = 15 * everywhere
    broken = bitcode.join_parts(contents | {"PSV0": bytes(psv)})
    assert masks(broken) != masks(original)
    output = update(broken, "--policy=dxc")
    assert masks(output) == masks(original)
    assert bitcode.parts(output)["PSV0"] == bitcode.parts(original)["PSV0"]


@pytest.mark.parametrize("offset", [24, 25], ids=["stage", "view flag"])
def test_a_psv0_part_that_disagrees_about_the_shader_is_refused(offset):
    contents = bitcode.parts(VIEWID / "vs-stereo.dxil")
    psv = bytearray(contents["PSV0"])
    psv[4 + offset] ^= 1
    result = hone("deps", "--update", "-", "-o", "-", stdin=bitcode.join_parts(contents | {"PSV0": psv}), status=2)
    assert "the PSV0 part does not match" in result.stderr


def test_a_psv0_part_of_another_shader_is_refused(tmp_path):
    contents = bitcode.parts(VIEWID / "vs-stereo.dxil") | {"PSV0": bitcode.parts(VIEWID / "vs-switch.dxil")["PSV0"]}
    output = tmp_path / "out.dxil"
    result = hone("deps", "--update", "-", "-o", output, stdin=bitcode.join_parts(contents), status=2)
    assert "the PSV0 part does not match" in result.stderr
    assert not output.exists()


@pytest.mark.parametrize(("validator", "stores"), [(None, False), ((1, 0), False), ((1, 1), True), ((0, 0), True)])
def test_a_shader_for_the_first_validator_has_no_state_to_check_or_update(validator, stores):
    source = """define void @main() { ret void }
        !dx.shaderModel = !{!0}
        !dx.entryPoints = !{!1}
        !0 = !{!"vs", i32 6, i32 0}
        !1 = !{void ()* @main, !"main", !{null, !{!2}, null}, null, null}
        !2 = !{i32 0, !"OUT", i8 9, i8 0, !{i32 0}, i8 2, i32 1, i8 1, i32 0, i8 0, null}
        """
    if validator:
        source += f"!dx.valver = !{{!3}}\n!3 = !{{i32 {validator[0]}, i32 {validator[1]}}}"
    module = bitcode.assemble(source)
    report = hone("deps", "--check", "-", stdin=module, status=int(stores)).stdout
    if stores:
        assert "i32 0, i32 1]" in stored_state(update(module))
    else:
        assert "nothing to check" in report
        assert "validator 1.1" in hone("deps", "--update", "-", "-o", "-", stdin=module, status=2).stderr

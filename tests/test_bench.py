"""The benchmark's figures are right: it counts what the disassembler shows, and hides no failure."""

import shutil
import sys

import pytest

from support import BUILD, DATA, ROOT, compile_glsl, count_instructions, optimise, read_table, run, tool

CASES = DATA / "cases"
NAMES = ["float_identities.spv", "return_in_loop_and_switch.spv"]

needs_benchmark = pytest.mark.skipif(not (BUILD / "hone-measure").exists(), reason="built without HONE_BUILD_BENCH")


def bench(script, *arguments, **options):
    return run(sys.executable, ROOT / "bench" / script, *arguments, **options).stdout


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "my shaders"
    path.mkdir()
    for name in NAMES:
        shutil.copy(CASES / name, path)
    return path


@needs_benchmark
def test_table_has_the_sizes_of_both_commands_outputs(folder, tmp_path):
    bench("compare.py", folder, "--tsv", tmp_path / "table.tsv")
    for name, row in zip(NAMES, read_table(tmp_path / "table.tsv"), strict=True):
        peer_output = tool("spirv-opt", "-O", folder / name, "-o", "-", text=False).stdout
        for optimiser, output in ("hone", optimise(folder / name, "-O")), ("spirv-opt", peer_output):
            assert int(row[f"{optimiser}_instructions"]) == count_instructions(output)
            assert int(row[f"{optimiser}_bytes"]) == len(output)
            assert int(row[f"{optimiser}_peak_bytes"]) > len(output)


@needs_benchmark
def test_baseline_stands_in_for_the_peer_until_a_module_changes(folder, tmp_path):
    first, second = tmp_path / "first.tsv", tmp_path / "second.tsv"
    bench("compare.py", folder, "--only", "spirv-opt", "--tsv", first)
    assert "speed-up" in bench("compare.py", folder, "--baseline", first, "--tsv", second)
    assert [row["spirv-opt_ns"] for row in read_table(second)] == [row["spirv-opt_ns"] for row in read_table(first)]
    shutil.copy(CASES / "volatile_loads.spv", folder / NAMES[0])
    bench("compare.py", folder, "--baseline", first, status=2)


@needs_benchmark
def test_scaling_pairs_shapes_by_name(folder):
    for scale in 1, 10:
        shutil.copy(CASES / NAMES[0], folder / f"same.{scale}.spv")
    (line,) = [line for line in bench("compare.py", folder, "--only", "hone").splitlines() if "ten times" in line]
    assert "same:" in line
    assert "memory   1.0x" in line


@pytest.mark.parametrize("script", [pytest.param("compare.py", marks=needs_benchmark), "check_corpus.py"])
def test_a_refused_module_is_named_and_fails_the_run(script, folder):
    (folder / "cut.spv").write_bytes((CASES / NAMES[0]).read_bytes()[:12])
    report = bench(script, folder, status=1)
    assert "2 of 3" in report
    assert "cut.spv" in report


def test_sizes_list_larger_modules_and_leave_out_rolled_loops(folder, tmp_path):
    header = (
        "#version 450\n#extension GL_EXT_control_flow_attributes : require\nlayout(binding = 0) buffer B { int n; };\n"
    )
    reference = tmp_path / "reference"
    reference.mkdir()
    (reference / NAMES[0]).write_bytes(compile_glsl(header + "void main() {}"))
    (reference / NAMES[1]).write_bytes(compile_glsl(header + "void main() { [[unroll]] while (n < 9) n++; }"))
    report = bench("check_corpus.py", folder, "--reference", reference)
    assert "sizes of 1 modules (1 left out" in report
    assert f"{NAMES[0]}: {count_instructions(optimise(folder / NAMES[0], '-O'))} against 4" in report
    assert NAMES[1] not in report


@pytest.mark.json
def test_link_report_adds_up_the_commands_figures():
    report = bench("link.py", DATA / "link", "--pack", "--draw")
    assert "locations: 5 alone, 1 linked" in report
    assert "1 linked, 1 attributes freed, 1 descriptors freed, 1 same picture" in report


@needs_benchmark
def test_specialising_report_counts_each_set_of_values():
    report = bench("specialize.py", DATA / "link", "--sets", "3")
    assert "hone, the 1 modules (all)" in report
    assert "sizes of 3 modules" in report
    assert "larger at all: 0" in report

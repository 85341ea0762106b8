"""A quick run of the random programs. docs/testing.md has the command for a long one."""

from array import array

import pytest

from execution import execute
from plant_faults import link_generator
from support import BUILD, DATA, ROOT, SANITIZED, read_table, run

RANDOM = BUILD / "hone-random"
BINDINGS, BUFFER_WORDS = 4, 512
# WITH_ANY_FLOATS, WITH_GRAPHICS, WITH_IMAGES and WITH_SPEC_CONSTANTS, for which the device gets other data
ONLY_INTERPRETED = 1 << 3 | 1 << 11 | 1 << 12 | 1 << 13


def test_copying_keeps_the_results():
    assert " 0 faults" in run(RANDOM, "--flags", "", "--count", 100, "--properties").stdout


@pytest.mark.parametrize("first", range(1, 1000, 250))
def test_random_programs_compute_the_same(first):
    assert " 0 faults" in run(RANDOM, "--first", first, "--count", 250).stdout


@pytest.mark.parametrize("row", read_table(DATA / "random/faults.tsv"), ids=lambda row: row["name"])
def test_a_shrunk_fault_stays_fixed(row):
    stages = sorted((DATA / "random").glob(f"{row['name']}.*.spv"), reverse=True)  # .vert before .frag
    assert stages
    run(RANDOM, "--first", row["seed"], "--count", 2, "--flags", row["flags"], *stages)


@pytest.mark.parametrize("seed", range(1, 9))
def test_the_interpreter_agrees_with_a_device(seed, tmp_path):
    run(RANDOM, "--flags", "", "--first", seed, "--count", 1, "--without", ONLY_INTERPRETED, "--export", tmp_path)
    words = array("I", (tmp_path / f"{seed}.buffers").read_bytes()).tolist()
    buffers = [words[start : start + BUFFER_WORDS] for start in range(0, len(words), BUFFER_WORDS)]
    before = {f"0.{binding}": buffers[binding] for binding in range(BINDINGS)}
    outputs = execute(tmp_path / f"{seed}.comp.spv", groups=(1, 1, 1), buffers=before)
    assert "0.1" in outputs
    for name, expected in zip(before, buffers[BINDINGS:], strict=True):
        result = outputs.get(name, [])[:BUFFER_WORDS]
        assert result == expected[: len(result)], name


@pytest.mark.parametrize("flags", [["--flags", "-O"], []], ids=["-O", "any flags"])
def test_ids_order_rounding_and_a_second_run_change_nothing(flags):
    assert " 0 faults" in run(RANDOM, *flags, "--count", 300, "--properties").stdout


@pytest.mark.skipif(SANITIZED, reason="the build without sanitizers covers it")
def test_gcc_and_clang_give_the_same_bytes(tmp_path):
    """They evaluate arguments in opposite orders, and so would number new instructions differently."""
    other = "gcc" if b"clang version" in RANDOM.read_bytes() else "clang-14"
    options = [
        "-std=c11",
        "-ffp-contract=off",
        "-include",
        BUILD / "hone_prefixes.h",
        "-I",
        ROOT / "include",
        "-I",
        ROOT / "src",
    ]
    run(other, *options, "-r", *ROOT.glob("src/**/*.c"), "-o", tmp_path / "library.o")
    program = link_generator(other, [tmp_path / "library.o"], tmp_path / "random")
    ours, theirs = (run(each, "--count", 500).stdout.splitlines()[0] for each in (RANDOM, program))
    assert ours.startswith("outputs hash to")
    assert ours == theirs

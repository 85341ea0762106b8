"""One small shader for each kind of fault that SPIR-V optimisers have had; data/cases/README.md gives the rules."""

import re

import pytest

from support import DATA, disassemble, optimise, read_table

CASES = DATA / "cases"
ROWS = read_table(CASES / "expected.tsv")


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["name"])
def test_output_is_valid_and_has_the_expected_form(row):
    output = optimise(CASES / f"{row['name']}.spv", *row["flags"].split())
    text = disassemble(output, raw_ids=True)
    if row["max_bytes"]:
        assert len(output) <= int(row["max_bytes"])
    if row["must_match"]:
        assert re.search(row["must_match"], text), text
    if row["must_not_match"]:
        assert not re.search(row["must_not_match"], text), text


def test_every_module_has_a_row():
    assert {path.stem for path in CASES.glob("*.spv")} == {row["name"] for row in ROWS}

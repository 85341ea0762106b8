"""Optimised shaders compute what they did before."""

import pytest

from execution import TOLERANCE, assert_same
from support import optimise
from test_cases import CASES, ROWS
from test_runner import PIPELINES, shader

# lavapipe cannot run that one before it is optimised.
RUNNABLE = [row for row in ROWS if row["name"] != "image_from_branches"]
SEEDS = (1, 2, 3)


@pytest.mark.parametrize("row", RUNNABLE, ids=lambda row: row["name"])
def test_case_computes_the_same(row):
    module = CASES / f"{row['name']}.spv"
    assert_same(module, optimise(module, *row["flags"].split(), "--strict-float"), seeds=SEEDS)
    assert_same(module, optimise(module, *row["flags"].split()), seeds=SEEDS, tolerance=TOLERANCE)


@pytest.mark.parametrize("flags", ["-O --strict-float", "-O"])
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_pipeline_computes_the_same(pipeline, flags):
    before = [shader(name) for name in pipeline.split()]
    after = [optimise(module, *flags.split()) for module in before]
    assert_same(before, after, seeds=SEEDS, tolerance=0 if "--strict-float" in flags else TOLERANCE)

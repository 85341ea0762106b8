"""The table of flags, against spirv-opt's own help, the C++ header and the manual."""

import re
import sys

import pytest

from support import BUILD, DATA, EXAMPLE, ROOT, SANITIZED, count_instructions, hone, optimise, run, tool

PEER_HELP = tool("spirv-opt", "--help").stdout
HEADER = (ROOT / "compat/include/spirv-tools/optimizer.hpp").read_text()
# The names under which spirv-opt's help lists a few passes of its recipes.
FLAG_OF_PASS = {
    "remove-unused-interface-variables-pass": "remove-unused-interface-variables",
    "interp-fixup": "interpolate-fixup",
}


def test_every_flag_of_spirv_opt_and_of_the_header_is_known():
    flags = {*re.findall(r"^  (--[-a-z0-9]+)", PEER_HELP, re.MULTILINE), *re.findall(r'"(--[-a-z0-9]+)', HEADER)}
    assert len(flags) > 90
    assert [flag for flag in sorted(flags) if "unknown" in hone("opt", flag, status=None).stderr] == []


def spelled_out(recipe):
    section = re.split(r"^  -", PEER_HELP.split(f"\n  {recipe}\n")[1], flags=re.MULTILINE)[0]
    flags = ["--" + FLAG_OF_PASS.get(name, name) for name in re.findall(r"^\t\t(\S+)", section, re.MULTILINE)]
    assert len(flags) > 25
    return flags


@pytest.mark.parametrize("recipe", ["-O", "-Os", "--legalize-hlsl"])
def test_a_recipe_can_be_spelled_out(recipe):
    assert count_instructions(optimise(EXAMPLE, *spelled_out(recipe))) <= 1.05 * count_instructions(
        optimise(EXAMPLE, recipe)
    )


def test_legalisation_spelled_out_makes_all_repairs_and_the_check():
    flags = spelled_out("--legalize-hlsl")
    optimise(DATA / "legalize/repairs/offset-and-texel-pointer.spv", *flags)
    never_set = next((DATA / "legalize").glob("bad-*-never-set.spv"))
    assert "is never set" in hone("opt", *flags, never_set, "-o", "-", status=2).stderr


@pytest.mark.parametrize(
    "flag",
    [
        "--reduce-load-size=",
        "--reduce-load-size=0,9",
        "--reduce-load-size=1.2.3",
        "--convert-to-sampled-image=",
        "--convert-to-sampled-image=1:2 3",
        "--convert-to-sampled-image=1:2,3:4",
        "--switch-descriptorset=1:2 3:4",
        "--switch-descriptorset=4294967296:0",
        "--modify-maximal-reconvergence=on",
        "--eliminate-dead-input-components=all",
    ],
)
def test_a_wrong_value_is_named(flag):
    name, value = flag.split("=")
    assert f"'{value}' is not a value for {name}" in hone("opt", flag, EXAMPLE, "-o", "-", status=2).stderr


@pytest.mark.skipif(SANITIZED, reason="Python cannot load an instrumented library")
def test_the_docs_and_the_manual_page_show_the_table():
    run(sys.executable, ROOT / "tools/generate_manual.py", "--check", "--build", BUILD)

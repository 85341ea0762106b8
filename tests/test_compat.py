"""libhone-spirv-tools and its C++ header, alone and in one program with the rest of SPIRV-Tools."""

import pytest

from support import BUILD, DEPS, EXAMPLE, ROOT, SANITIZE_FLAGS, compile_glsl, disassemble, optimise, run

MODULE = EXAMPLE.read_bytes()
PEER = DEPS / "tools"
ALONE = []
BESIDE = ["-isystem", PEER / "include", f"-L{PEER / 'lib'}", f"-Wl,-rpath,{PEER / 'lib'}", "-lSPIRV-Tools"]


def build(compiler, source, folder, more):
    flags = ["-Wall", "-Wextra", "-Werror", *SANITIZE_FLAGS, f"-I{ROOT / 'compat/include'}"]
    library = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lhone-spirv-tools"]
    run(*compiler.split(), *flags, ROOT / "tests/compat" / source, *library, *more, "-o", folder / "program")
    return folder / "program"


@pytest.mark.parametrize("more", [ALONE, BESIDE], ids=["alone", "beside"])
def test_the_c_interface(tmp_path, more):
    program = build("cc -std=c99", "from_c.c", tmp_path, more)
    output = run(program, "-Os", "--strip-debug", stdin=MODULE, text=False).stdout
    assert output == optimise(MODULE, "-Os", "--strip-debug", "--preserve-bindings")
    assert run(program, "--polish", status=1).stderr == "level 2: unknown flag '--polish'\n"
    assert "truncated" in run(program, "-O", stdin=MODULE[:-8], status=1).stderr


@pytest.mark.parametrize(("standard", "more"), [("c++11", ALONE), ("c++17", BESIDE)], ids=["alone", "beside"])
def test_the_cpp_interface(tmp_path, standard, more):
    program = build(f"c++ -std={standard}", "from_cpp.cpp", tmp_path, more)
    flags = "--reduce-load-size=1.1 --split-combined-image-sampler --convert-to-sampled-image=0:1 --trim-capabilities"
    expected = optimise(MODULE, "-O", "--preserve-interface", *flags.split())
    assert run(program, stdin=MODULE, text=False).stdout == expected
    assert "--loop-unswitch is not supported" in run(program, "refused", stdin=MODULE, status=1).stderr

    source = """#version 450
    layout(location = 0) in float i[4];
    layout(location = 0) out float a; layout(location = 1) out float b; layout(location = 2) out float c[2];
    void main() { a = 1; b = i[1]; c[0] = 2; c[1] = i[3]; }"""
    text = disassemble(run(program, "outputs", stdin=compile_glsl(source, "vert"), text=False).stdout)
    assert (text.count("OpStore"), text.count("OpLoad"), '"a"' in text) == (2, 2, False)


def symbols(library, *options):
    listing = run("nm", "--defined-only", "--format=just-symbols", *options, BUILD / library).stdout
    return {name for name in listing.split() if not name.startswith(("__", "_init", "_fini")) and name[-1] != ":"}


def test_it_exports_all_of_the_c_optimiser_interface():
    theirs = symbols(PEER / "lib/libSPIRV-Tools-opt.so", "-D") | symbols(PEER / "lib/libSPIRV-Tools.so", "-D")
    wanted = {name for name in theirs if name.startswith("spvOptimizer")} | {"spvBinaryDestroy"}
    assert len(wanted) > 15
    assert {name for name in symbols("libhone-spirv-tools.so", "-D") if not name.startswith("hone_")} == wanted


@pytest.mark.parametrize(("library", "option"), [("libhone.so", "-D"), ("libhone.a", "-g")])
def test_libhone_keeps_to_its_prefix(library, option):
    names = symbols(library, option)
    assert "hone_optimize" in names
    assert {name for name in names if not name.startswith("hone_")} == set()

"""The command line, the standard streams and single files. tools/test-ports runs these on other platforms too."""

import array
import re

import pytest

from support import EXAMPLE, HONE, disassemble, hone, optimise, run

MODULE = EXAMPLE.read_bytes()


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.spv").write_bytes(MODULE)


def test_version():
    assert re.fullmatch(r"hone \d+\.\d+\.\d+\n", hone("--version").stdout)
    assert hone("opt", "--version").stdout == hone("--version").stdout


def test_each_command_has_help():
    commands = re.findall(r"^  ([a-z]+) ", hone("--help").stdout, re.MULTILINE)
    assert {"opt", "dump"} <= set(commands)
    for command in commands:
        assert hone(command, "--help").stdout.startswith(f"usage: hone {command} ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "usage: hone"),
        ("polish", "unknown command 'polish'"),
        ("opt in.spv", "either -o FILE or --out-dir DIR"),
        ("opt in.spv -o out.spv --out-dir out", "either -o FILE or --out-dir DIR"),
        ("opt in.spv in.spv -o out.spv", "use --out-dir"),
        ("opt in.spv -o", "-o needs a value"),
        ("opt --polish in.spv -o out.spv", "unknown flag '--polish'"),
        ("opt --eliminate-dead-code in.spv -o out.spv", "unknown flag '--eliminate-dead-code'"),
        ("opt -O3 in.spv -o out.spv", "unknown flag '-O3'"),
        ("opt -x in.spv -o out.spv", "unknown flag '-x'"),
        ("opt --strip-debug=yes in.spv -o out.spv", "--strip-debug takes no value"),
        ("opt --target-env=vulkan9 in.spv -o out.spv", "'vulkan9' is not a value for --target-env"),
        ("opt --max-id-bound=100 in.spv -o out.spv", "at least the default of 4194303"),
        ("opt --stats=xml in.spv -o out.spv", "'xml' is not a value for --stats"),
        ("opt --loop-fission 5 in.spv -o out.spv", "--loop-fission is not supported"),
        ("opt -Oconfig=absent.cfg in.spv -o out.spv", "absent.cfg: cannot read"),
        ("opt --out-dir out", "no input files"),
        ("opt -j0 in.spv --out-dir out", "'0' is not a value for -j"),
        ("opt -j 2x in.spv -o out.spv", "'2x' is not a value for -j"),
        ("opt absent.spv -o out.spv", "absent.spv: error: cannot read: No such file"),
        ("opt . -o out.spv", "it is a folder"),
        ("opt in.spv -o absent/out.spv", "absent/out.spv: error: cannot write: No such file"),
        ("dump", "one input file"),
        ("dump -O in.spv", "unknown flag '-O'"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, arguments, message):
    result = hone(*arguments.split(), status=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert [path.name for path in tmp_path.iterdir()] == ["in.spv"]


@pytest.mark.parametrize(
    "arguments",
    [
        "-O in.spv -o out.spv",
        "in.spv -o out.spv -O",
        "-oout.spv -O -- in.spv",
        "--output=out.spv -O in.spv",
        "--target-env vulkan1.3 --skip-validation -O in.spv -o out.spv",
        "-O - -o out.spv",
        "-O -o out.spv",
    ],
)
def test_ways_to_spell_one_run(tmp_path, arguments):
    result = hone("opt", *arguments.split(), stdin=MODULE)
    assert (result.stdout, result.stderr) == ("", "")
    assert (tmp_path / "out.spv").read_bytes() == optimise(MODULE, "-O")


def test_the_standard_streams_are_binary():
    awkward = MODULE.replace(b"albedo_map", b"a\r\n\x1a\n\rb_mp")
    assert awkward != MODULE
    assert b"a\r\n\x1a\n\rb_mp" in optimise(awkward)


def test_the_output_may_be_the_input(tmp_path):
    hone("opt", "-O", "in.spv", "-o", "in.spv")
    assert (tmp_path / "in.spv").read_bytes() == optimise(MODULE, "-O") != MODULE
    assert [path.name for path in tmp_path.iterdir()] == ["in.spv"]


@pytest.mark.parametrize(
    "name", ["with space.spv", "着色器 é 🙂.spv", "%s%n.spv", "@at.spv", "n" * 250 + ".spv"], ids=len
)
def test_any_file_name(tmp_path, name):
    (tmp_path / name).write_bytes(MODULE)
    hone("opt", "-O", name, "-o", name)
    assert (tmp_path / name).read_bytes() == optimise(MODULE, "-O")
    (tmp_path / name).write_bytes(b"")
    assert hone("dump", name, status=2).stderr.startswith(f"{name}: error: ")


def test_either_byte_order_gives_little_endian():
    words = array.array("I", MODULE)
    words.byteswap()
    output = optimise(words.tobytes(), "-O")
    assert output == optimise(MODULE, "-O")
    assert output.startswith(b"\x03\x02\x23\x07")


@pytest.mark.parametrize("content", [b"", MODULE[:12], MODULE[:-6], b"#version 450\nvoid main() {}\n"], ids=len)
def test_a_bad_input_leaves_the_old_output(tmp_path, content):
    (tmp_path / "bad.spv").write_bytes(content)
    assert re.match(r"bad\.spv: error: \w+", hone("opt", "-O", "bad.spv", "-o", "in.spv", status=2).stderr)
    assert (tmp_path / "in.spv").read_bytes() == MODULE


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.spv").open("wb") as file:
        file.truncate(5 << 30)
    assert "huge.spv: error: cannot read: it is larger" in hone("opt", "huge.spv", "-o", "out.spv", status=2).stderr


def test_dump_prints_the_module():
    assert "albedo_map" in hone("dump", "in.spv").stdout
    assert hone("dump", "-", stdin=MODULE).stdout == hone("dump", "in.spv").stdout


@pytest.mark.parametrize(
    "text",
    [
        "-O --strip-debug",
        "# release\n\n-O\n\t--strip-debug   # no names\n",
        "\ufeff-O\r\n--strip-debug\r\n",
        '--target-env "vulkan1.3"\r-O "--strip-debug"',
    ],
)
def test_a_config_file_stands_for_its_flags(tmp_path, text):
    (tmp_path / "my flags.cfg").write_bytes(text.encode())
    output = optimise(MODULE, "-Oconfig=my flags.cfg")
    assert output == optimise(MODULE, "-O", "--strip-debug")
    assert "OpName" not in disassemble(output)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"-O --polish", "flags.cfg: unknown flag '--polish'"),
        (b"-Oconfig=flags.cfg", "flags.cfg: -Oconfig files do not nest"),
        (b'--target-env "vulkan1.3', "flags.cfg: the quotes around 'vulkan1.3' are not closed"),
        (b"-O\nstrip-debug", "flags.cfg: 'strip-debug' is not a flag"),
        ("-O".encode("utf-16"), "flags.cfg: cannot read: it is not UTF-8 text"),
    ],
)
def test_a_mistake_in_a_config_file_names_the_file(tmp_path, content, message):
    (tmp_path / "flags.cfg").write_bytes(content)
    assert message in hone("opt", "-Oconfig=flags.cfg", "in.spv", "-o", "out.spv", status=2).stderr


def test_max_id_bound_admits_a_larger_bound():
    sparse = MODULE[:12] + (5_000_000).to_bytes(4, "little") + MODULE[16:]
    assert "4194303" in hone("opt", "-O", "-o", "out.spv", stdin=sparse, status=2).stderr
    assert optimise(sparse, "-O", "--max-id-bound=5000000") == optimise(MODULE, "-O")


@pytest.mark.posix
def test_a_link_named_spirv_opt_acts_as_spirv_opt(tmp_path):
    link = tmp_path / "spirv-opt"
    link.symlink_to(HONE)
    run(link, "-O", "in.spv", "-o", "out.spv")
    assert (tmp_path / "out.spv").read_bytes() == optimise(MODULE, "-O")
    assert "--polish" in run(link, "--polish", "in.spv", "-o", "out.spv", status=1).stderr
    assert "absent.spv" in run(link, "absent.spv", "-o", "out.spv", status=1).stderr
    assert "-Oconfig" in run(link, "--help").stdout

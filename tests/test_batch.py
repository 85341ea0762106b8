"""`hone opt --out-dir`, and through it the driver that every command with many inputs shares."""

import contextlib
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from support import DATA, EXAMPLE, HONE, hone, optimise

MODULE = EXAMPLE.read_bytes()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def expected():
    return optimise(MODULE, "-O")


def put(*names, content=MODULE):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)


def tree(folder="out"):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def batch(*arguments, **options):
    return hone("opt", "-O", "--out-dir", "out", *arguments, **options)


@pytest.mark.parametrize("folder", ["in", "in/", "./in/."])
def test_folders_keep_their_structure_and_files_their_name(expected, folder):
    put("in/a.spv", "in/deep/é 着/b.spv", "in/no extension", "other/c.spv")
    put("in/notes.txt", "in/.git/objects/x.spv", content=b"not a shader")
    summary = batch(folder, "other/c.spv").stderr
    assert tree() == dict.fromkeys(["a.spv", "deep/é 着/b.spv", "no extension", "c.spv"], expected)
    sizes = f"{4 * len(MODULE)} -> {4 * len(expected)}"
    assert re.fullmatch(rf"4 files, {sizes} bytes \(-\d+\.\d%\), \d+\.\d+ s; passed over 1 other file\s+", summary)


def test_a_path_longer_than_windows_once_allowed(expected):
    name = "/".join(["d" * 60] * 5) + "/a.spv"
    put(f"in/{name}")
    batch("in")
    assert tree() == {name: expected}


@pytest.mark.parametrize("text", ["a b.spv\nin\n", "\ufeffa b.spv\r\n\r\n  in \r\n", '"a b.spv"\n"in"'])
def test_a_list_names_files_and_folders(expected, text):
    put("a b.spv", "in/sub/c.spv")
    Path("list.txt").write_bytes(text.encode())
    batch("@list.txt")
    assert tree() == {"a b.spv": expected, "sub/c.spv": expected}


def test_a_list_may_come_from_standard_input(expected):
    put("a.spv")
    batch("@-", stdin=b"a.spv\n")
    assert tree() == {"a.spv": expected}


def test_bad_inputs_are_reported_in_order_and_do_not_stop_the_rest(expected):
    put("in/b.spv", "in/d.spv")
    put("in/a.spv", "empty.txt", content=b"")
    put("in/c.spv", content=MODULE[:-6])
    put("out/c.spv", content=b"old")
    Path("bare").mkdir()
    lines = batch("-j4", "in", "absent.spv", "@absent.txt", "@empty.txt", "bare", status=2).stderr.splitlines()
    failed = ["in/a.spv", "in/c.spv", "absent.spv", "absent.txt", "empty.txt", "bare"]
    assert [line.split(": error: ")[0] for line in lines[:-1]] == failed
    assert lines[-1].startswith("8 files (6 failed), ")
    assert tree() == {"b.spv": expected, "c.spv": b"old", "d.spv": expected}


def test_two_inputs_never_share_an_output(expected):
    put("one/a.spv", "two/a.spv", "two/b.spv")
    errors = batch("one", "two", status=2).stderr
    assert "one/a.spv: error: its output, out/a.spv, is also that of two/a.spv" in errors
    assert "two/a.spv: error: its output, out/a.spv, is also that of one/a.spv" in errors
    assert tree() == {"b.spv": expected}


def test_a_file_that_is_named_twice_is_done_once(expected):
    put("in/a.spv")
    assert batch("in", "in/a.spv", "./in/a.spv").stderr.startswith("1 file, ")
    assert tree() == {"a.spv": expected}


def test_an_output_never_replaces_another_input(expected):
    put("in/sub/a.spv", "out/sub/a.spv")
    assert "would replace the input out/sub/a.spv" in batch("in", "out/sub/a.spv", status=2).stderr
    assert tree() == {"sub/a.spv": MODULE, "a.spv": expected}


def test_a_folder_can_be_optimised_in_place(expected):
    put("out/a.spv", "out/sub/b.spv")
    batch("out")
    assert tree() == {"a.spv": expected, "sub/b.spv": expected}


def test_earlier_outputs_are_not_inputs(expected):
    put("a.spv")
    batch(".")
    batch(".")
    assert tree() == {"a.spv": expected}


def test_an_output_folder_that_is_a_file_is_an_error():
    put("a.spv", "out")
    assert "out/a.spv: error: cannot write: " in batch("a.spv", status=2).stderr


def test_any_number_of_threads_gives_the_same_bytes():
    modules = sorted((DATA / "cases").glob("*.spv"))
    for copy in range(4):
        for module in modules:
            put(f"in/{copy}/{module.name}", content=module.read_bytes())
    runs = [hone("opt", "-O", f"-j{n}", "in", f"--out-dir=out{n}", "--stats=none", status=None) for n in (1, 2, 7)]
    assert len(tree("out1")) > 3 * len(modules) > 0
    assert tree("out1") == tree("out2") == tree("out7")
    assert len({(result.returncode, result.stderr) for result in runs}) == 1


@pytest.mark.json
def test_statistics_as_json(expected):
    put("in/a.spv", "in/b.spv")
    put(os.fsdecode(b'in/"\xff.spv'), "in/readme", content=b"text")
    stats = json.loads(batch("in", "--stats=json", status=2).stdout)
    assert stats.pop("seconds") > 0
    assert stats == {
        "files": 3,
        "failed": 1,
        "passed_over": 1,
        "bytes_before": 2 * len(MODULE),
        "bytes_after": 2 * len(expected),
        "failed_files": ['in/"\ufffd.spv'],
    }


@pytest.mark.posix
def test_links_are_followed_but_not_in_circles(expected):
    put("in/a.spv", "elsewhere/b.spv")
    Path("in/up").symlink_to(".")
    Path("in/more").symlink_to("../elsewhere")
    batch("in")
    assert tree() == {"a.spv": expected, "more/b.spv": expected}


@pytest.mark.posix
def test_a_terminal_shows_a_bar_that_the_summary_replaces():
    put("in/a.spv", "in/b.spv")
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([HONE, "opt", "in", "--out-dir", "out"], stderr=terminal, env=environment, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # how Linux ends a terminal's output
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert re.fullmatch(rb"(\r\[[# ]+\] \d/2 files)+\r\x1b\[K2 files, .*\r\n", shown)

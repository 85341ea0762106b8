"""Output to every kind of file, and the faults that must leave the old file whole."""

import os
import resource
import shutil
import signal
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import EXAMPLE, HONE, TIMEOUT_SECONDS, hone, optimise, run

NOBODY = 65534
OLD = b"the old file"


def write_to(path, **options):
    return hone("opt", "-O", EXAMPLE, "-o", path, **options)


@pytest.fixture(scope="module")
def expected():
    return optimise(EXAMPLE, "-O")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "out.spv"
    path.write_bytes(OLD)
    return path


def test_a_full_disk_leaves_the_old_file(old):
    result = write_to(old, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert f"{old}: error: cannot write: File too large" in result.stderr
    assert old.read_bytes() == OLD
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("read_only", ["out", "out/out.spv"])
def test_a_read_only_folder_or_file_stays_as_it_was(read_only):
    # Root may write anywhere, so it runs a copy of the command as another user, outside pytest's private folder.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "out").mkdir()
        old = folder / "out" / "out.spv"
        old.write_bytes(OLD)
        for path in (folder, old.parent, old):
            path.chmod(0o777)
        (folder / read_only).chmod(0o555)
        user = {"user": NOBODY} if os.geteuid() == 0 else {}
        result = run(shutil.copy(HONE, folder), "opt", "-o", old, stdin=EXAMPLE.read_bytes(), status=2, **user)
        assert f"{old}: error: cannot write: Permission denied" in result.stderr
        assert old.read_bytes() == OLD
        assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_leaves_each_file_old_or_new(tmp_path, expected, how):
    module = EXAMPLE.read_bytes()
    files = [tmp_path / f"{i:04}.spv" for i in range(2000)]
    for file in files:
        file.write_bytes(module)
    os.mkfifo(tmp_path / "never")  # read last, so that the batch cannot end by itself
    command = [HONE, "opt", "-O", "-j2", tmp_path, tmp_path / "never", "--out-dir", tmp_path]
    with subprocess.Popen(command) as process:
        while files[0].read_bytes() == module and process.poll() is None:
            pass
        process.send_signal(how)
        assert process.wait(TIMEOUT_SECONDS) == -how
    assert {file.read_bytes() for file in files} <= {module, expected}
    assert how == signal.SIGKILL or not list(tmp_path.glob(".*"))


def test_a_file_keeps_its_mode_and_a_new_one_follows_the_umask(old, expected):
    old.chmod(0o604)
    write_to(old)
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (expected, 0o604)
    old.unlink()
    write_to(old, umask=0o027)
    assert stat.S_IMODE(old.stat().st_mode) == 0o640


@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_stays_and_its_target_is_written(old, expected, dangling):
    (old.parent / "links").mkdir()
    first, second = old.parent / "first", old.parent / "links" / "second"
    first.symlink_to(second)
    second.symlink_to("../out.spv")
    if dangling:
        old.unlink()
    write_to(first)
    assert first.is_symlink()
    assert second.is_symlink()
    assert old.read_bytes() == expected


def test_a_loop_of_links_is_an_error(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert "symbolic link" in write_to(tmp_path / "loop", status=2).stderr


def test_the_null_device_is_written_not_replaced():
    write_to(os.devnull)
    assert Path(os.devnull).is_char_device()


def test_named_pipes_carry_input_and_output(tmp_path, expected):
    source, sink = tmp_path / "source", tmp_path / "sink"
    os.mkfifo(source)
    os.mkfifo(sink)
    with subprocess.Popen([HONE, "opt", "-O", source, "-o", sink]) as process:
        source.write_bytes(EXAMPLE.read_bytes())
        assert sink.read_bytes() == expected
    assert process.returncode == 0


def test_dev_stdout_reaches_the_file_that_the_caller_holds(old, expected):
    with old.open("w+b") as held:
        subprocess.run([HONE, "opt", "-O", EXAMPLE, "-o", "/dev/stdout"], stdout=held, check=True)
        assert held.read() == expected


@pytest.mark.parametrize("arguments", [["opt", EXAMPLE, "-o", "-"], ["dump", EXAMPLE], ["--help"]])
def test_a_full_standard_output_is_an_error(arguments):
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run([HONE, *arguments], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert result.returncode == 2
    assert "<stdout>: error: cannot write: No space left" in result.stderr


def test_endless_input_is_refused(old):
    assert "larger than the limit" in hone("opt", "/dev/zero", "-o", old, status=2).stderr

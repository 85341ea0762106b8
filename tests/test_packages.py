"""What a user gets from `cmake --install`, CPack and FetchContent, tried outside the checkout."""

import os
import shutil

import pytest

from support import BUILD, EXAMPLE, HONE, ROOT, SANITIZED, optimise, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="an instrumented build is not one to ship")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved, as an unpacked archive is."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def check_example(program, **options):
    assert run(program, stdin=EXAMPLE.read_bytes(), text=False, **options).stdout == optimise(EXAMPLE, "-O")


def build_examples(folder, *options):
    source = shutil.copytree(ROOT / "examples", folder / "my project")
    run("cmake", "-G", "Ninja", "-S", source, "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build")
    check_example(folder / "build/optimize")
    assert (folder / "build/shaders" / EXAMPLE.name).read_bytes() == optimise(EXAMPLE, "-O", "--strip-debug")
    return source


def test_find_package_and_the_shader_build_step(tmp_path, prefix):
    source = build_examples(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "no work to do" in run("cmake", "--build", tmp_path / "build").stdout
    (source / EXAMPLE.name).write_bytes(b"broken")
    assert f"{EXAMPLE.name}: error: " in run("cmake", "--build", tmp_path / "build", status=1).stdout


def test_fetch_content_from_a_git_url(tmp_path):
    repository = tmp_path / "hone"
    for name in ("cli", "cmake", "compat", "include", "src"):
        shutil.copytree(ROOT / name, repository / name)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ("init -b main", "add .", "commit -m copy"):
        run(*git, *command.split())
    build_examples(tmp_path, f"-DHONE_GIT_URL={repository.as_uri()}")


def test_pkg_config(tmp_path, prefix):
    libraries = next(prefix.rglob("pkgconfig")).parent
    environment = os.environ | {"PKG_CONFIG_PATH": str(libraries / "pkgconfig"), "LD_LIBRARY_PATH": str(libraries)}
    for package, source in (("hone-spirv-tools", "tests/compat/from_c.c"), ("hone", "examples/optimize.c")):
        flags = run("pkg-config", "--cflags", "--libs", package, env=environment).stdout.split()
        run("cc", ROOT / source, *flags, "-o", tmp_path / "program")
    check_example(tmp_path / "program", env=environment)


def test_cpack_makes_a_deb_and_an_archive(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    [deb], [archive] = tmp_path.glob("*.deb"), tmp_path.glob("*.tar.gz")
    for listing in (run("dpkg-deb", "--contents", deb).stdout, run("tar", "tf", archive).stdout):
        for name in ("bin/hone", "include/hone.h", "libhone.a", "man1/hone.1", "completions/hone", "hone-config.cmake"):
            assert name in listing


@pytest.mark.parametrize(
    ("line", "expected"),
    [("op", ["opt"]), ("opt --strip-n", ["--strip-nonsemantic"]), ("opt --stats = j", ["json"]), ("dump --st", [])],
)
def test_bash_completion(line, expected):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _hone "$1"; echo "${COMPREPLY[@]}"'
    completions = ROOT / "packaging/completions/hone.bash"
    assert run("bash", "-c", script, completions, HONE, *line.split()).stdout.split() == expected

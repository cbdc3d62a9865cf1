"""The compiler's flags for each target, and the files from which conda installs."""

import re
import runpy
import shutil
from pathlib import Path

import pytest
import yaml
from setuptools import Distribution, Extension
from setuptools.errors import CompileError

PROJECT = Path(__file__).parents[1]
needs_clang = pytest.mark.skipif(not shutil.which("clang"), reason="Clang knows every target")


@pytest.fixture
def flags_for(tmp_path, monkeypatch):
    """Builds an empty kernel for a target as setup.py would, and gives the flags that it got."""
    command = runpy.run_path(str(PROJECT / "setup.py"))["BuildKernels"]
    monkeypatch.chdir(tmp_path)
    Path("kernel.c").write_text("int kernel;\n")

    def build(target):
        monkeypatch.setenv("CC", f"clang --target={target}")
        monkeypatch.setenv("LDSHARED", "true")  # Other targets have no linker here.
        kernel = Extension("kernel", ["kernel.c"])
        building = command(Distribution({"ext_modules": [kernel]}))
        building.ensure_finalized()
        building.run()
        return kernel.extra_compile_args

    return build


@needs_clang
@pytest.mark.parametrize(
    "target",
    ["x86_64-linux-gnu", "aarch64-linux-gnu", "x86_64-apple-macos11", "arm64-apple-macos11"],
)
def test_the_flags_follow_the_target_and_not_the_host(flags_for, target):
    flags = flags_for(target)
    assert ("-mpopcnt" in flags) == target.startswith("x86_64")
    assert "-ffp-contract=off" in flags


@needs_clang
def test_a_target_without_wide_integers_is_told_what_it_needs(flags_for, capfd):
    with pytest.raises(CompileError):
        flags_for("i686-linux-gnu")
    assert "needs GCC or Clang and a 64-bit system" in capfd.readouterr().err


def test_no_kernel_needs_cpp():
    sources = [*PROJECT.glob("core/**/_[a-z]*.py"), *PROJECT.glob("core/**/*.pxd")]
    assert sources
    assert [s.name for s in sources if re.search(r"libcpp|language *= *c\+", s.read_text())] == []


@pytest.mark.parametrize("distribution", ["qiime2", "tiny"])
def test_an_environment_file_has_the_form_that_the_qiime2_library_asks_for(distribution):
    (path,) = PROJECT.glob(f"environment-files/q2-mlsupertree-rachis-{distribution}-*.yml")
    epoch, environment = path.stem.rpartition("-")[2], yaml.safe_load(path.read_text())
    assert environment.keys() == {"channels", "dependencies"}
    assert environment["channels"][0].endswith(f"/{epoch}/{distribution}/released")
    assert environment["dependencies"][0] == f"rachis-{distribution}"

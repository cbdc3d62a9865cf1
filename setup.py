"""Finds the packages and compiles the kernels. Everything else is declared in setup.cfg."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

checked = os.environ.get("MLSUPERTREE_CHECKED") == "1"
# A folder per kind of build, so that switching kinds never reuses the other's binaries.
folder = "build/checked" if checked else "build/fast"
jobs = min(os.cpu_count() or 1, 8)  # A cluster's login node has hundreds, and shares them.

# Fused multiply-add would make results differ between processors.
FLAGS = ["-O3", "-g0", "-ffp-contract=off"]
# Counting bits is the search's inner loop, and the x86-64 baseline has no instruction for it.
X86_FLAGS = ["-msse4.2", "-mpopcnt"]
PROBE = """
#ifndef __SIZEOF_INT128__
#error mlsupertree needs GCC or Clang and a 64-bit system. On Windows, install it in WSL.
#endif
#ifdef __x86_64__
int target_is_x86 = 1;
#else
int target_is_other = 1;
#endif
"""


class BuildKernels(build_ext):
    """Chooses the flags by the processors that the compiler builds for, which may not be ours."""

    def build_extensions(self) -> None:
        flags = FLAGS + self.target_flags()
        for kernel in self.extensions:
            kernel.extra_compile_args = flags
        super().build_extensions()

    def target_flags(self) -> list[str]:
        # Only the compiler knows what CC, CFLAGS, ARCHFLAGS and Python's own flags add up to.
        with TemporaryDirectory() as scratch:
            source = Path(scratch, "probe.c")
            source.write_text(PROBE)
            (built,) = self.compiler.compile([str(source)], scratch, extra_postargs=["-fno-lto"])
            symbols = Path(built).read_bytes()
        if b"target_is_x86" not in symbols:
            return []
        if b"target_is_other" in symbols:  # one of macOS's universal binaries
            return [word for flag in X86_FLAGS for word in ("-Xarch_x86_64", flag)]
        return X86_FLAGS


# A module whose name starts with one underscore is a kernel.
kernels = [
    Extension(".".join(path.with_suffix("").parts[1:]), [path.as_posix()])
    for path in sorted(Path("core").rglob("_[a-z]*.py"))
]
packages = [
    ".".join(path.parent.parts[1:])
    for root in ("core", "plugin")
    for path in sorted(Path(root).rglob("__init__.py"))
]
directives = {
    "boundscheck": checked,
    "initializedcheck": checked,
    "wraparound": False,
    "infer_types": True,
    "language_level": 3,
}
if __name__ == "__main__":
    setup(
        packages=packages,
        cmdclass={"build_ext": BuildKernels},
        ext_modules=cythonize(
            kernels,
            include_path=["core"],
            build_dir=folder,
            compiler_directives=directives,
            nthreads=jobs,
        ),
        options={"build": {"build_base": folder}, "build_ext": {"parallel": jobs}},
    )

"""Puts the engine into the package where it can be had. All else is in pyproject.toml.

`make wheel` names a finished library in LIFE_ENGINE. Otherwise the sources above this folder are compiled, as in
`pip install ./analysis`. Where that fails the package is built without the engine, and only Simulation is missing.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

try:
    from setuptools.command.bdist_wheel import bdist_wheel
except ImportError:  # Before setuptools 70.1 it was in a package of its own.
    from wheel.bdist_wheel import bdist_wheel

SOURCES = Path(__file__).resolve().parent.parent
ENGINE = "liblife.so.1"


def compile_engine(target: Path) -> None:
    with TemporaryDirectory() as build:
        subprocess.run(["make", "--silent", f"-j{os.cpu_count() or 1}", f"BUILD={build}",
                        f"CFLAGS=-O3 {os.environ.get('CFLAGS', '')}", "liblife"], cwd=SOURCES, check=True)
        shutil.copy(Path(build, "lib", ENGINE), target)


class BuildWithEngine(build_py):
    """Copies or compiles the engine into the package after the Python files."""

    def run(self) -> None:
        super().run()
        if getattr(self, "editable_mode", False):
            return  # The package stays in the checkout, and uses the engine that `make` built there.
        target = Path(self.build_lib, "life_analysis", ENGINE)
        target.unlink(missing_ok=True)
        if "LIFE_ENGINE" in os.environ:
            shutil.copy(os.environ["LIFE_ENGINE"], target)
            return
        try:
            (SOURCES / "include" / "life.h").stat()
            compile_engine(target)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"warning: life_analysis is built without its engine, so Simulation will not work: {error}",
                  file=sys.stderr)


class MayHaveEngine(Distribution):
    """Tells setuptools that the package holds compiled code, so that it is installed as specific to a platform."""

    def has_ext_modules(self) -> bool:
        return True


class TaggedWheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        """The wheel's tags. The engine is loaded by ctypes, so it depends on the platform but not on the version of
        Python."""
        has_engine = Path(self.get_finalized_command("build_py").build_lib, "life_analysis", ENGINE).exists()
        return "py3", "none", super().get_tag()[2] if has_engine else "any"


setup(distclass=MayHaveEngine, cmdclass={"build_py": BuildWithEngine, "bdist_wheel": TaggedWheel})

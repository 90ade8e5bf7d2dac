"""Builds a copy of the package whose core runs under sanitizers."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def build(folder, compiler, sanitizers, flags):
    """Leaves the package in `folder`/package. Only what has changed is compiled again."""
    import pybind11

    settings = {
        "CMAKE_BUILD_TYPE": "Sanitized",  # a type that CMake does not know adds no flags, so assertions stay on
        "CMAKE_CXX_COMPILER": compiler,
        "CMAKE_CXX_FLAGS": f"-O1 -g1 {flags}".strip(),
        "SEQLAB_SANITIZE": sanitizers,
        "Python_EXECUTABLE": sys.executable,
        "pybind11_DIR": pybind11.get_cmake_dir(),
    }
    defined = [f"-D{name}={value}" for name, value in settings.items()]
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "--log-level=WARNING", *defined], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    package = folder / "package" / "seqlab"
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(ROOT / "src" / "seqlab", package, ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    for core in folder.glob("_core*.so"):
        shutil.copy(core, package)

"""The hardware and versions that a table's figures belong to."""

import os
import platform
import re
from importlib import metadata
from pathlib import Path

import seqlab

PACKAGES = ["numpy", "python-crfsuite", "sklearn-crfsuite", "pyarrow", "distributed"]


def processor():
    cpuinfo = Path("/proc/cpuinfo")
    name = cpuinfo.exists() and re.search(r"^model name\s*: (.+)", cpuinfo.read_text(), re.M)
    return name[1] if name else platform.processor() or platform.machine()


def describe_machine():
    from seqlab import _core

    versions = [f"seqlab {seqlab.__version__}", f"Python {platform.python_version()}"]
    versions += [f"{name} {found.version}" for name in PACKAGES for found in metadata.distributions(name=name)]
    hardware = f"{processor()} ({os.cpu_count()} cores, {_core.isa} kernels)"
    return f"Measured on {hardware}, {platform.system()}, with\n{', '.join(versions)}."

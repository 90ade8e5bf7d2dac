import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
problems = runpy.run_path(str(ROOT / "tools" / "check_layers.py"))["problems"]

TABLES = """
| `src/cpp/` | Job |
|---|---|
| `base` | `python` is not a layer of this row |
| `python` | Bindings |

| `src/seqlab/` | Job |
|---|---|
| `low`, `beside` | |
| `torch` | |
| `high` | |
| `__init__` | |
"""
SOUND = {
    "docs/architecture.md": TABLES,
    "src/cpp/base/a.hpp": "namespace seqlab {\nstruct Row {\n};\nnamespace {\nclass Own {\n};\n}  // namespace\n",
    "src/cpp/python/b.cpp": '#include <pybind11/numpy.h>\n#include "base/a.hpp"\nnamespace seqlab {\nstruct Row;\n'
    "namespace {\nclass Own {\n};\n}  // namespace\n",
    "src/seqlab/__init__.py": "from seqlab.high import thing",
    "src/seqlab/low/__init__.py": "from seqlab import __version__\nfrom . import inner",
    "src/seqlab/beside.py": "",
    "src/seqlab/torch/crf.py": "import torch",
    "src/seqlab/high.py": "from seqlab import low, torch",
}


def problems_with(folder, changes):
    for name, text in (SOUND | changes).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return list(problems(folder))


def test_the_source_keeps_its_layers():
    assert list(problems(ROOT)) == []


def test_a_sound_tree_passes(tmp_path):
    assert problems_with(tmp_path, {}) == []


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("src/seqlab/low/x.py", "import seqlab.high", "x.py:1: low uses high"),
        ("src/seqlab/low/x.py", "def f():\n    from seqlab.high import a, b", "x.py:2: low uses high"),
        ("src/seqlab/low/x.py", "if TYPE_CHECKING:\n    from seqlab import high", "low uses high"),
        ("src/seqlab/low/x.py", "from ..high import thing", "low uses high"),
        ("src/seqlab/low/x.py", "from .. import high", "low uses high"),
        ("src/seqlab/low/x.py", "importlib.import_module(f'seqlab.high.{name}')", "low uses high"),
        ("src/seqlab/low/x.py", "from seqlab import beside", "low uses beside"),
        ("src/seqlab/high.py", "import seqlab", "high uses __init__"),
        ("src/seqlab/high.py", "from seqlab import train", "high uses __init__"),
        ("src/seqlab/high.py", "from torch.nn import LSTM", "only src/seqlab/torch may use torch"),
        ("src/seqlab/high.py", "require('torch', 'this')", "only src/seqlab/torch may use torch"),
        ("src/seqlab/new.py", "", "src/seqlab/new has no row"),
        ("src/cpp/new/x.hpp", "", "src/cpp/new has no row"),
        ("docs/architecture.md", TABLES + "| `old` | |\n", "lists src/seqlab/old, which is gone"),
        ("src/cpp/base/x.cpp", '#include "python/b.hpp"', "x.cpp:1: base uses python"),
        ("src/cpp/base/x.cpp", '#include "../python/b.hpp"', "only src/cpp/python may use .."),
        ("src/cpp/base/x.cpp", "#include <Python.h>", "only src/cpp/python may use Python.h"),
        ("src/cpp/base/x.cpp", "#include <pybind11/stl.h>", "only src/cpp/python may use pybind11"),
        ("src/cpp/python/x.cpp", "namespace seqlab {\nclass Row : Base {\n", "seqlab::Row is also defined in"),
    ],
)
def test_a_violation_is_caught(tmp_path, name, text, message):
    (found,) = problems_with(tmp_path, {name: text})
    assert message in found

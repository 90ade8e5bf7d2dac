"""Drop-ins for other tools. They translate onto the engine, and learn and decode nothing themselves."""

from __future__ import annotations

import importlib
import sys
import warnings
from importlib.machinery import ModuleSpec
from types import ModuleType

_PACKAGES = ("pycrfsuite", "sklearn_crfsuite")
_MERGED = {"pycrfsuite._pycrfsuite": "pycrfsuite"}


class _Aliases:
    """A finder and loader, so that a drop-in is imported only when it is wanted."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, module = name.partition(".")
        if package not in _PACKAGES:
            return None
        if module:
            from importlib.util import find_spec

            if find_spec(_drop_in(name)) is None:
                return None
        return ModuleSpec(name, self, is_package=not module)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """Puts the drop-in into `sys.modules` under the original's name, so that both names have the same classes."""
        sys.modules[module.__name__] = importlib.import_module(_drop_in(module.__name__))


def _drop_in(name: str) -> str:
    return f"{__name__}.{_MERGED.get(name, name)}"


_ALIASES = _Aliases()


def install() -> None:
    """Makes `import pycrfsuite` and `import sklearn_crfsuite` give seqlab's drop-ins, in this process.

    Call it before importing a library that uses them, or loading a pickle that names them.
    """
    if _ALIASES in sys.meta_path:
        return
    sys.meta_path.insert(0, _ALIASES)
    imported = [name for name in sys.modules if name.partition(".")[0] in _PACKAGES]
    for name in imported:
        del sys.modules[name]
    if imported:
        warnings.warn(
            f"{min(imported)} was imported before seqlab.compat.install(), so whatever imported it still uses it",
            RuntimeWarning,
            stacklevel=2,
        )

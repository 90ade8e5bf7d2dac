"""Libraries that only some features need, imported on use."""

import importlib
from typing import Any

from seqlab.errors import SeqlabError


class MissingLibraryError(SeqlabError, ImportError):
    """An optional library is missing. The message gives the command that installs it."""


def require(module: str, purpose: str, *, install: str | None = None) -> Any:
    """Imports a module. `install` is what pip calls its library, if that is not the module's first name."""
    library = install or module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingLibraryError(f"{purpose} needs {library}; install it with: pip install {library}") from error

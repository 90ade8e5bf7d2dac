"""Corpus formats, read and written. Each has a module here and a row in `registry`."""

from seqlab.formats.discovery import input_files
from seqlab.formats.reading import iter_read, read
from seqlab.formats.registry import FORMATS
from seqlab.formats.writing import write

__all__ = ["FORMATS", "input_files", "iter_read", "read", "write"]

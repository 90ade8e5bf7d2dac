"""Plain text: a file is one document."""

from __future__ import annotations

from collections.abc import Iterator

from seqlab.document import Document
from seqlab.formats.io.inputs import Input
from seqlab.formats.registry import Reading, Writing


def read(file: Input, options: Reading) -> Iterator[Document]:
    yield Document(file.text(), id=file.name, source=file.source(unmarked=True))


def render(document: Document, job: Writing) -> list[str]:
    return [document.text]

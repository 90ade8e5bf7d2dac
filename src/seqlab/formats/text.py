"""Plain text: a file is one document."""

from __future__ import annotations

from collections.abc import Iterator

from seqlab.base.file_reading import is_misread_utf16
from seqlab.document import Document
from seqlab.formats.io.inputs import Input
from seqlab.formats.registry import DELIMITED, Head, Reading, Writing

# Zip, Office, PDF, gzip, PNG and JPEG files start so, and some encodings would take their bytes for text.
_BINARY = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"%PDF-", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8\xff")


def claims(head: Head) -> bool:
    if head.file.start(8).startswith(_BINARY) or head.file.extension in DELIMITED:
        return False
    if is_misread_utf16(head.text):
        raise head.file.encoding_error(None)
    if "\ufffd" in head.text:
        head.file.head()  # for its error
    return True


def read(file: Input, options: Reading) -> Iterator[Document]:
    yield Document(file.text(), id=file.name, source=file.source(unmarked=True))


def render(document: Document, job: Writing) -> list[str]:
    return [document.text]

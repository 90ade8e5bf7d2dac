"""Documents in the batches that the core takes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from seqlab.base.batching import batches, checked_threads
from seqlab.document import Document, checked_documents


def document_batches(documents: Iterable[Document], threads: int) -> Iterator[tuple[Document, ...]]:
    return batches(checked_documents(documents), lambda document: len(document.text), checked_threads(threads))

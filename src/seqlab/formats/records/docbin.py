"""spaCy's binary `.spacy` files, which spaCy itself unpacks."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from seqlab.base.extras import require
from seqlab.document import Document
from seqlab.formats.io.inputs import Input
from seqlab.formats.records import jsonl
from seqlab.formats.registry import Reading


def read(file: Input, options: Reading) -> Iterator[Document]:
    spacy, docs = require("spacy", "a .spacy file"), None
    content = b"".join(file.byte_blocks(1 << 20))
    with contextlib.suppress(Exception):  # the library's errors are of every class, and may quote a note
        docs = list(spacy.tokens.DocBin().from_bytes(content).get_docs(spacy.vocab.Vocab()))
    if docs is None:
        raise file.error(None, "this is no file of spaCy's DocBin, or it is damaged")
    return jsonl.documents(file, enumerate(map(_record, docs), 1), options)


def _record(doc: Any) -> dict[str, Any]:
    def listed(spans: Any) -> list[dict[str, Any]]:
        return [{"start": span.start_char, "end": span.end_char, "label": span.label_ or "_"} for span in spans]

    groups = {name: listed(group) for name, group in doc.spans.items()}
    # spaCy tells a token that lies outside all entities from one that nobody has labelled.
    is_whole = doc.has_annotation("ENT_IOB", require_complete=True) or (groups and not doc.ents)
    record = {"text": doc.text, "spans": groups, "partly_labelled": not is_whole}
    return record | ({"ents": listed(doc.ents)} if doc.ents else {})

"""`redact`: one call for a text or for documents in memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, overload

from seqlab.deid.numbering import numbered
from seqlab.deid.redactor import Failure, Redactor
from seqlab.document import Document
from seqlab.errors import DataError

if TYPE_CHECKING:
    from seqlab.tagger import Tagger


class RedactionError(DataError):
    """Some documents were left out. `failures` names them all, and `documents` are the others, redacted."""

    def __init__(self, failures: list[Failure], documents: list[Document]) -> None:
        super().__init__(failures, documents)
        self.failures, self.documents = failures, documents

    def __str__(self) -> str:
        more = len(self.failures) - 1
        return str(self.failures[0]) + (f"; {more:,} more failed too" if more else "")


@overload
def redact(notes: str, tagger: Tagger | None = None, **options: Any) -> str: ...
@overload
def redact(notes: Document, tagger: Tagger | None = None, **options: Any) -> Document: ...
@overload
def redact(notes: Iterable[Document], tagger: Tagger | None = None, **options: Any) -> list[Document]: ...
def redact(
    notes: str | Document | Iterable[Document],
    tagger: Tagger | None = None,
    *,
    patient_from: str | None = None,
    threads: int = 1,
    **options: Any,
) -> str | Document | list[Document]:
    """A text, a document or a list of documents, with the identifiers hidden: their own spans, and the tagger's.

    mode: "label" writes [NAME], "mask" a * for each character, and "surrogate" a realistic value.
    recall: the share of the identifiers' words that the tagger must hide, going by its curve. The default is 0.99.
    key: secret bytes, from which surrogates and the pseudonyms of ids and groups come.
    locale: Faker's, for surrogates.
    date_order: "dmy", "mdy" or "ymd". Without it, a date that can be read in several ways is masked.
    kinds: the kind of surrogate for further types, such as {"RELATIVE": "name"}.
    repeats: also hide each other mention, in the same note, of what is hidden.
    keep_ids: leave ids and groups as they are.
    allow_empty: with no tagger, let a document that has no spans through as it is.
    patient_from: a regular expression that finds the patient in the id of a document with no group.

    Raises RedactionError if any document fails.
    """
    documents = [Document(notes)] if isinstance(notes, str) else [notes] if isinstance(notes, Document) else notes
    redactor = Redactor(tagger, keep_map=False, **options)
    done, failures = [], []
    for result in redactor.stream(numbered(documents, patient_from=patient_from), threads=threads):
        failures.append(result) if isinstance(result, Failure) else done.append(result.document)
    if failures:
        raise RedactionError(failures, done)
    return done[0].text if isinstance(notes, str) else done[0] if isinstance(notes, Document) else done

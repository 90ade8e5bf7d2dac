"""What to hide in a note: its annotations, what a model finds, the identifiers of a fixed form, and other mentions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from seqlab._core import deid as _deid
from seqlab.base.file_reading import is_misread_utf16
from seqlab.deid.coverage import log_coverage
from seqlab.deid.cues import core_cues
from seqlab.deid.kinds import Kinds, Repeats
from seqlab.document import Document, Span
from seqlab.document.groups import patient_of
from seqlab.errors import DataError, ModelError
from seqlab.models.recall import DEFAULT_RECALL, NO_THRESHOLD, Setting
from seqlab.schemes import scheme_of

if TYPE_CHECKING:
    from seqlab.tagger import Tagger

Hidden = tuple[int, int, str, float | None, bool]
"""A stretch of text: its start, its end, its label, the model's confidence, and whether it may be no identifier."""
Findings = tuple[list[Span], list[Span]]
"""A model's spans, and the tokens outside them that reach the threshold."""

_ID_LABEL = "ID"
_SHORTEST_ID = 5


class Finder:
    def __init__(
        self,
        tagger: Tagger | None,
        recall: float | None,
        kinds: Kinds,
        repeats: bool,
        fixed_forms: bool,
        allow_empty: bool,
    ) -> None:
        self.setting = _setting(tagger, recall)
        self._tagger, self._kinds, self._allow_empty = tagger, kinds, allow_empty
        self._repeats, self._wants_repeats = Repeats(kinds, repeats), repeats
        self._fixed_forms = fixed_forms
        if tagger is not None:
            log_coverage(tagger, self.setting, kinds, fixed_forms)

    def findings(self, documents: Sequence[Document], threads: int, confidence: bool = False) -> list[Findings]:
        """From the whole text, even where a document has tokens of its own: they need not cover it."""
        if self._tagger is None:
            return [([], []) for _ in documents]
        threshold = NO_THRESHOLD if self.setting is None else self.setting.threshold
        return self._tagger.pipeline.tag_with_uncertain(
            tuple(doc.text for doc in documents), threads, confidence, threshold
        )

    def hidden(self, document: Document, findings: Findings) -> list[Hidden]:
        """In order and not overlapping. Raises DataError if the document's identifiers cannot be found."""
        spans, uncertain = findings
        if is_misread_utf16(document.text):
            raise DataError("it is full of NULs, as UTF-16 is when read as UTF-8; save its file as UTF-8")
        if document.spans:
            self._check_labels(document)
            spans = [*_pieces(document.spans), *spans]
        elif self._tagger is None and not self._allow_empty and document.text.strip():
            raise DataError(
                "it has no annotations and no model was named, so nothing in it would be hidden; name a model"
            )
        known = _telling_names(document) if self._wants_repeats else ()
        return _deid.cover(
            document.text, spans, uncertain, known, _ID_LABEL, self._repeats, self._fixed_forms, core_cues()
        )

    def _check_labels(self, document: Document) -> None:
        """A column of words that was taken for the labels would be written out in their brackets."""
        if (labels := document.labels) is None or scheme_of({*labels}) != "plain":
            return
        ours = self._tagger.types if self._tagger else ()
        if not all(span.label in ours or self._kinds.of(span.label) for span in document.spans):
            raise DataError(
                "its column of labels has no B- and I- and holds unknown types, which may be words of the note; "
                "give each type a kind (--kind, kinds=), or name the right column with --label-column"
            )


def _setting(tagger: Tagger | None, recall: float | None) -> Setting | None:
    if recall is not None and not 0 <= recall <= 1:
        raise ValueError(f"the recall must be from 0 to 1, such as {DEFAULT_RECALL}, not {recall}")
    if tagger is None:
        if recall is not None:
            raise ValueError("the recall is a model's; name one, or leave the recall out")
        return None
    if tagger.curve is not None:
        return tagger.curve.setting_for(DEFAULT_RECALL if recall is None else recall)
    if recall:
        raise ModelError(
            f"the model has no recall curve, so it cannot promise a recall of {recall}. Train it with --preset deid, "
            "or measure a curve on annotated notes with: seqlab dial -m MODEL DATA -o NEW"
        )
    return None


def _pieces(spans: Sequence[Span]) -> Iterator[Span]:
    for span in spans:
        if span.fragments:
            yield from (Span(start, end, span.label) for start, end in span.fragments)
        else:
            yield span


def _telling_names(document: Document) -> list[str]:
    """The id and the group, where the text may repeat them. Without a digit, an id may be any word."""
    names = [patient_of(document) or ""]
    if document.id is not None and any(map(str.isdigit, name := str(document.id))):
        names.append(name)
    return [name for name in names if len(name) >= _SHORTEST_ID]

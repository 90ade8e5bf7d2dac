"""What to hide in a note: its annotations, what a model finds, the identifiers of a fixed form, and other mentions."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence

from seqlab._core import deid as _deid
from seqlab.base.file_reading import is_misread_utf16
from seqlab.base.logging import logger
from seqlab.deid.cues import core_cues
from seqlab.deid.kinds import Kinds, Repeats
from seqlab.document import Document, Span
from seqlab.document.groups import patient_of
from seqlab.errors import DataError, ModelError
from seqlab.models.recall import DEFAULT_RECALL, NO_THRESHOLD, Setting
from seqlab.schemes import scheme_of
from seqlab.tagger import Tagger

Hidden = tuple[int, int, str, float | None, bool]
"""A stretch of text: its start, its end, its label, the model's confidence, and whether it may be no identifier."""
Findings = tuple[list[Span], list[Span]]
"""A model's spans, and the tokens outside them that reach the threshold."""

_ID_LABEL = "ID"
_SHORTEST_ID = 5
# The usual types of identifier, and the kinds of a model's types that stand for each.
_USUAL = {
    "names": ("name",),
    "dates": ("date",),
    "ages": ("age",),
    "street addresses": ("street",),
    "towns": ("city",),
    "hospitals": ("hospital", "organisation"),
    "record numbers": ("code",),
    "phone numbers": ("phone",),
    "e-mail addresses": ("email",),
    "URLs": ("url",),
    "IP addresses": ("ip",),
}
_OF_FIXED_FORM = {"ages": "ages over 89", "phone numbers": "full phone numbers"} | {
    name: name for name in ("e-mail addresses", "URLs", "IP addresses")
}
_NOTES = {"cross-validation": "of the model's training notes, by cross-validation"}


class Finder:
    """Finds what to hide, for both `Redactor` and `review`. The options are those of `redact`."""

    def __init__(
        self,
        tagger: Tagger | None,
        recall: float | None,
        kinds: Mapping[str, str] | None,
        repeats: bool,
        fixed_forms: bool,
        allow_empty: bool,
    ) -> None:
        self.tagger, self.kinds, self.setting = tagger, Kinds(kinds), _setting(tagger, recall)
        self._repeats, self._wants_repeats = Repeats(self.kinds, repeats), repeats
        self._fixed_forms, self._allow_empty = fixed_forms, allow_empty
        if tagger is not None:
            _log_coverage(tagger, self.setting, self.kinds, fixed_forms)

    def findings(self, documents: Sequence[Document], threads: int, confidence: bool = False) -> list[Findings]:
        """What the model finds in each whole text. A document's own tokens are ignored, as they need not cover it."""
        if self.tagger is None:
            return [([], []) for _ in documents]
        threshold = NO_THRESHOLD if self.setting is None else self.setting.threshold
        texts = tuple(document.text for document in documents)
        return self.tagger.pipeline.tag_with_uncertain(texts, threads, confidence, threshold)

    def hidden(self, document: Document, findings: Findings) -> list[Hidden]:
        """The stretches to hide, in order and not overlapping. Raises DataError if the identifiers cannot be found."""
        spans, uncertain = findings
        if is_misread_utf16(document.text):
            raise DataError("it is full of NULs, as UTF-16 is when read as UTF-8; save its file as UTF-8")
        if document.spans:
            self._check_labels(document)
            spans = [*_pieces(document.spans), *spans]
        elif self.tagger is None and (document.partly_labelled or not self._allow_empty) and document.text.strip():
            raise DataError("it has no annotations and no model was named, so its names would stay; name a model")
        known = _telling_names(document) if self._wants_repeats else ()
        return _deid.cover(
            document.text, spans, uncertain, known, _ID_LABEL, self._repeats, self._fixed_forms, core_cues()
        )

    def _check_labels(self, document: Document) -> None:
        """Refuses labels that may be a column of the note's words, since labels are written out in brackets."""
        if (labels := document.labels) is None or scheme_of({*labels}) != "plain":
            return
        ours = self.tagger.types if self.tagger else ()
        if not all(span.label in ours or self.kinds.of(span.label) for span in document.spans):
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


def _log_coverage(tagger: Tagger, setting: Setting | None, kinds: Kinds, fixed_forms: bool) -> None:
    """Says, before any note is redacted, what the model can and cannot be expected to hide."""
    seen = {kinds.fine_kind(name) for name in tagger.types}
    unseen = [name for name, wanted in _USUAL.items() if seen.isdisjoint(wanted)]
    if len(unseen) == len(_USUAL):
        logger.warning(
            "The model has no known type of identifier, so names, dates and addresses may all stay. Only its own "
            "spans%s are hidden. If its types are identifiers, say what each holds with --kind TYPE=KIND (kinds=)",
            " and the identifiers of a fixed form" * fixed_forms,
        )
    elif unseen:
        by_form = [_OF_FIXED_FORM[name] for name in unseen if fixed_forms and name in _OF_FIXED_FORM]
        stay = [name for name in unseen if _OF_FIXED_FORM.get(name) not in by_form]
        logger.log(
            logging.WARNING if stay else logging.INFO,
            "The model has no type for %s, so no figure of its recall covers them.%s%s",
            _listed(unseen, "or"),
            f" Expect {_listed(stay, 'and')} to stay." if stay else "",
            f" It hides {_listed(by_form, 'and')} by their form." if by_form else "",
        )
    if setting is None or tagger.curve is None:
        logger.warning(
            "The model's recall is unmeasured, since it has no recall curve, and only the spans that it tags are "
            "hidden. Measure it on annotated notes with: seqlab dial -m MODEL DATA -o NEW"
        )
        return
    curve = tagger.curve
    logger.info(
        "Measured on %s %s (%s spans), recall is %.2f%% (at least %.2f%%) at a precision of %.1f%%. "
        "On notes unlike those it may be far lower",
        f"{curve.documents:,}",
        _NOTES.get(curve.source, "held-out notes"),
        f"{curve.spans:,}",
        *(100 * figure for figure in (setting.recall, setting.bound, setting.precision)),
    )


def _listed(names: list[str], conjunction: str) -> str:
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if names[1:] else names[0]

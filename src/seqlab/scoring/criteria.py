"""The table of rules by which a predicted span counts as right. docs/scoring.md describes each."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from seqlab.errors import DataError
from seqlab.formats.standoff.categories import HIPAA_TYPES
from seqlab.scoring import clean, official
from seqlab.scoring.exact import as_conlleval, match_exactly, strictly
from seqlab.scoring.overlap import any_label, identical, same_label, same_place
from seqlab.scoring.units import Matched, Matcher, Pairs, match_each, only

STRICT = "seqeval-strict"


class Criterion(NamedTuple):
    name: str
    description: str
    match: Callable[[Pairs], Matched]
    missing: str = "error"
    """What becomes of a document that only one side has."""
    shows_macro: bool = False


def _each(name: str, description: str, matcher: Matcher, missing: str = "error", macro: bool = False) -> Criterion:
    return Criterion(name, description, partial(match_each, matcher), missing, macro)


def _clean() -> Iterator[Criterion]:
    same = "same start, end and label"
    yield Criterion("exact", f"{same}; a stray I label starts a span, as in conlleval", match_exactly)
    yield Criterion(
        STRICT,
        f"{same}; only labels well formed in strict IOB2, BIOES or BILOU make a span",
        partial(match_exactly, read=strictly(None)),
    )
    yield Criterion(
        "conlleval",
        f"{same}; labels are read as by conlleval, which knows no S, nor B after E",
        partial(match_exactly, read=as_conlleval),
    )
    yield _each("inexact", "overlap and the same label, one to one", clean.one_to_one(same_label))
    yield _each("span", "overlap, whatever the label, one to one", clean.one_to_one(any_label))
    yield _each("type", "accuracy of the label, among spans that are paired by overlap", clean.type_accuracy)
    yield Criterion("binary", "same start and end, whatever the label", partial(match_exactly, typed=False))
    rules = {
        "relaxed": ("same start and label, and ends at most 2 apart", clean.one_to_one(clean.nearly_identical)),
        "token": ("each run of letters and digits in a span, with its label", clean.tokens(typed=True)),
        "binary-token": ("each run of letters and digits in a span, whatever the label", clean.tokens(typed=False)),
    }
    for name, rule in rules.items():
        yield _each(name, *rule)
    whole = {
        "": (same, clean.one_to_one(identical)),
        "binary": ("same start and end, whatever the label", clean.one_to_one(same_place)),
    }
    for name, (description, matcher) in (whole | rules).items():
        yield _each(f"hipaa-{name}".rstrip("-"), f"{description}; HIPAA's types only", only(HIPAA_TYPES, matcher))
    yield _each("merged", "same start and end once neighbours are joined, whatever the label", clean.merged)


def _official() -> Iterator[Criterion]:
    inexact = "starts inside the gold span or covers it; greedy"
    for name, description, matcher in (
        ("exact", "same tokens and type", official.concepts_2010(exact=True, typed=True)),
        ("inexact", f"same type, and {inexact}", official.concepts_2010(exact=False, typed=True)),
        (
            "inexact-overall",
            "its inexact row for all types, where a wrong type is no miss",
            official.overall_inexact_2010,
        ),
        ("concept-exact", "same tokens, whatever the type", official.concepts_2010(exact=True, typed=False)),
        ("concept-inexact", f"any type, and {inexact}", official.concepts_2010(exact=False, typed=False)),
    ):
        yield _each(f"i2b2-2010-{name}", f"the 2010 scorer: {description}", matcher, "empty")

    of_all, of_matched = official.type_accuracy_2012(over_matched=False), official.type_accuracy_2012(over_matched=True)
    for name, description, matcher in (
        ("span", "events that overlap", official.events_2012(1)),
        ("span-exact", "events that overlap and have the same words", official.events_2012(0)),
        ("span-partial", "events that overlap, at half credit unless their words agree", official.events_2012(0.5)),
        ("type", "accuracy: the share of gold events that are matched with the right type", of_all),
        ("type-per-file", "accuracy as in its report on one file: over the matched events", of_matched),
    ):
        yield _each(f"i2b2-2012-{name}", f"the 2012 scorer: {description}", matcher)

    for name, description, matcher in (
        ("strict", "same category, type, start and end", official.strict_2014),
        ("relaxed", "same category, type and start, and ends at most 2 apart", official.relaxed_2014),
        ("token", "runs of ASCII letters and digits, with category and type", official.tokens_2014(typed=True)),
        ("binary", "same start and end", official.binary_2014),
        ("binary-token", "runs of ASCII letters and digits", official.tokens_2014(typed=False)),
    ):
        description = f"the 2014 scorer: {description}"
        yield _each(f"i2b2-2014-{name}", description, matcher, "skip", macro=True)
        hipaa = only(official.SCORED_HIPAA_TYPES, matcher)
        yield _each(f"i2b2-2014-hipaa-{name}", f"{description}; HIPAA's types but IDNUM", hipaa, "skip", macro=True)

    for name, description, matcher in (
        ("1", "same category, type, start and end", official.meddocan_typed),
        ("2-strict", "same start and end", official.binary_2014),
        ("2-merged", "same start and end, of spans and of joined neighbours; both count", official.meddocan_merged),
    ):
        yield _each(f"meddocan-{name}", f"MEDDOCAN's scorer: {description}", matcher, "skip")


_CRITERIA = {criterion.name: criterion for criterion in (*_clean(), *_official())}
CRITERIA = tuple(_CRITERIA)
"""The names that `criterion=` takes. docs/scoring.md describes each."""


def criterion_named(name: str, scheme: str | None = None) -> Criterion:
    """The criterion of this name. `scheme` is the one in which labels must be well formed."""
    if name not in CRITERIA:
        raise DataError(f"there is no criterion {name!r}; choose from {', '.join(CRITERIA)}")
    if scheme is None:
        return _CRITERIA[name]
    if name != STRICT:
        raise DataError(f"a scheme goes with the criterion {STRICT}; the others take labels of any scheme")
    description = f"same start, end and label; only labels well formed in {scheme} make a span"
    return Criterion(name, description, partial(match_exactly, read=strictly(scheme)))

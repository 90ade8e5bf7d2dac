"""i2b2 2010: a text, its concepts in a .con file and their assertions in an .ast file, one a line."""

from __future__ import annotations

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from seqlab._core import columns
from seqlab.base.printing import printable
from seqlab.document import Document, Span
from seqlab.formats.fitting import BREAKS, continuous, fitted
from seqlab.formats.io.inputs import Input
from seqlab.formats.offsets import report_mismatches, squeezed
from seqlab.formats.registry import Reading, Writing
from seqlab.formats.standoff.positions import Positions

ASSERTION = "assertion"

# Quotes in the text are not escaped, so it ends at the last one before the positions.
_ENTRY = re.compile(
    r'^[ \t]*[cC]="(.*)"[ \t]+([0-9]{1,9}:[0-9]{1,9}[ \t]+[0-9]{1,9}:[0-9]{1,9})'
    r'[ \t]*\|\|[tT]="([^"\n]+)"(?:\|\|[aA]="([^"\n]*)")?[ \t]*$',
    re.MULTILINE,
)
_NOT_IN_A_NAME = re.compile(f'["{BREAKS}]')


def select(files: list[Input]) -> list[Input]:
    """The release comes with a folder of unannotated notes, which is left out."""
    annotated = {os.path.basename(file.name) for file in files if file.extension in (".con", ".ast")}
    folders = {os.path.dirname(file.path) for file in files if os.path.basename(file.name) in annotated}
    return [file for file in files if os.path.dirname(file.path) in folders]


def read(file: Input, options: Reading) -> Iterator[Document]:
    text, spans, misplaced = file.text(), list[Span](), 0
    positions = Positions(text)
    for one in file.annotations:
        found, missed = _spans(one, text, positions)
        spans += found if one.extension == ".con" else _unmatched(found, spans)
        misplaced = max(misplaced, missed)
    yield Document(text, spans, id=os.path.basename(file.name), source=file.source(misplaced=misplaced))


def _spans(file: Input, text: str, positions: Positions) -> tuple[list[Span], int]:
    """The file's spans, and how many miss their quotes."""
    content = file.normalised_text()
    entries = _ENTRY.findall(content)

    def filled_lines() -> list[tuple[int, str]]:
        return [(number, line) for number, line in enumerate(content.split("\n"), 1) if line.strip()]

    if len(entries) < content.count("\n") + (not content.endswith("\n")):
        for number, line in filled_lines():
            if not _ENTRY.match(line):
                raise file.error(number, 'this is no concept; one is c="TEXT" LINE:TOKEN LINE:TOKEN||t="TYPE"')
    if not entries:
        return [], 0
    quotes, written, labels, assertions = zip(*entries, strict=True)
    places = np.fromstring(" ".join(written).replace(":", " "), np.intp, sep=" ").reshape(-1, 4)
    offsets, mismatches = positions.offsets(places), list[int]()

    def disagreeing(among: Any, offsets: Any) -> list[int]:
        found = ((at, text[start:end].lower()) for at, (start, end) in zip(among, offsets.tolist(), strict=True))
        return [at for at, seen in found if not seen or (seen != quotes[at] and not _alike(seen, quotes[at]))]

    if doubtful := disagreeing(range(len(entries)), offsets):
        other = Positions(text, count_gaps=True).offsets(places[doubtful])
        wrong, lines = set(disagreeing(doubtful, other)), filled_lines()
        for at, place in zip(doubtful, other, strict=True):
            if at not in wrong:
                offsets[at] = place
            elif offsets[at, 1]:
                mismatches.append(lines[at][0])
            else:
                problem = f"the text has no tokens at {printable(written[at])}; lines count from 1 and tokens from 0"
                raise file.error(lines[at][0], problem)
        report_mismatches(file, mismatches, len(entries))
    spans = columns.make_spans(text, offsets, labels)
    for span, assertion in itertools.compress(zip(spans, assertions, strict=True), assertions):
        span.attributes = {ASSERTION: assertion}
    return spans, len(mismatches)


def _alike(seen: str, quote: str) -> bool:
    return squeezed(quote.lower()) in ("", squeezed(seen))


def _unmatched(asserted: list[Span], concepts: list[Span]) -> list[Span]:
    """Gives the concepts their assertions. Returns the asserted spans that are no concept, or contradict one."""
    places = defaultdict(list)
    for span in concepts:
        places[span.start, span.end, span.label].append(span)
    unmatched = []
    for span in asserted:
        alike = places[span.start, span.end, span.label]
        for concept in alike:
            if concept.attributes is None:
                concept.attributes = span.attributes
                break
        else:
            if span not in alike:
                unmatched.append(span)
    return unmatched


def render(document: Document, job: Writing) -> list[str]:
    text, positions = document.text, Positions(document.text)
    owned = [
        (span, piece)
        for span in document.spans
        for piece in continuous(span, document, job, holds_attributes=(span.attributes or {}).keys() <= {ASSERTION})
    ]
    places = positions.of([piece for _, piece in owned])
    concepts, assertions = [], []
    for (span, piece), place, (start, end) in zip(owned, places, positions.offsets(places).tolist(), strict=True):
        if not end:
            job.losses.add("spans left out because they cover no token", document, span)
            continue
        if (start, end) != (piece.start, piece.end):
            job.losses.add("spans moved to the edges of the words between blanks that they touch", document, span)
        quote, label = " ".join(text[start:end].lower().split()), fitted(span.label, document, job, _NOT_IN_A_NAME)
        concepts.append('c="{}" {}:{} {}:{}||t="{}"'.format(quote, *place, label))
        if assertion := (span.attributes or {}).get(ASSERTION):
            assertions.append(f'{concepts[-1]}||a="{fitted(str(assertion), document, job, _NOT_IN_A_NAME)}"')
    return [text, *("".join(line + "\n" for line in lines) for lines in (concepts, assertions))]

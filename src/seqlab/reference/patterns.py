"""Patterns and field labels, as the columns that they give a document's tokens."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from seqlab.patterns import Step
from seqlab.reference.unicode import char_kind, composed, lower

_LETTERS = ("upper", "lower", "letter")


def pieces_of(text: str, bounds: Sequence[Sequence[int]]) -> list[tuple[int, str]]:
    """Each piece with its token's number. White space is one blank, and has the number of the token after it."""
    pieces = []
    for row, (start, end) in enumerate(bounds):
        if row and bounds[row - 1][1] < start:
            pieces.append((row, " "))
        for kind, run in itertools.groupby(text[start:end], _kind):
            chars = "".join(run)
            pieces += [(row, piece) for piece in ([chars] if kind else chars)]
    return pieces


def _kind(char: str) -> str | None:
    return "digits" if char_kind(char) == "digit" else "letters" if char_kind(char) in (*_LETTERS, "mark") else None


def _fits(step: Step, piece: str) -> bool:
    sizes = {"digits": step.digits, "letters": step.letters, None: 0}[_kind(piece[0])]
    is_literal = lower(composed(piece)) in (lower(composed(literal)) for literal in step.literals)
    return step.space if piece == " " else is_literal or bool(sizes >> min(len(piece), 63) & 1)


def _ends(steps: Sequence[Step], pieces: Sequence[str], start: int) -> set[int]:
    """Every place at which a match from `start` can end."""
    places = {start}
    for step in steps:
        reached, latest = set[int](), places
        while latest and (step.repeats or not reached):
            latest = {at + 1 for at in latest if at < len(pieces) and _fits(step, pieces[at])}
            reached |= latest
        places = reached | places if step.optional else reached
    return places


def matches(
    text: str, bounds: Sequence[Sequence[int]], patterns: Sequence[tuple[str, Sequence[Step]]]
) -> list[tuple[int, int, str]]:
    """The first token, the token after the last, and the name of each match."""
    rows, pieces = zip(*pieces_of(text, bounds), strict=True) if bounds else ((), ())
    found: list[tuple[int, int, str]] = []
    for start, piece in enumerate(pieces):
        if piece == " " or (found and rows[start] < found[-1][1]):
            continue
        ends = [(end, name) for name, steps in patterns for end in _ends(steps, pieces[: start + 128], start)]
        if ends := [(end, name) for end, name in ends if end > start and pieces[end - 1] != " "]:
            end, name = max(ends, key=lambda pair: pair[0])
            found.append((rows[start], rows[end - 1] + 1, name))
    return found


def fields(sentences: Sequence[Sequence[str]]) -> list[tuple[str | None, str | None]]:
    """Each token's label and its echo, case-folded."""
    words = [lower(composed(word)) for sentence in sentences for word in sentence]
    sizes = [len(word) for sentence in sentences for word in sentence]
    starts = set(itertools.accumulate(map(len, sentences)))
    found: list[tuple[str | None, str | None]] = []
    label, place, first_labels = None, 0, dict[str, str]()
    for row, word in enumerate(words):
        if row in starts and place > 1:
            label = None
        if word == ":" and row:
            before = words[row - 2 if row > 1 and char_kind(words[row - 1][0]) == "other" else row - 1]
            if char_kind(before[0]) in _LETTERS:
                label, place = before, 0
                found.append((None, None))
                continue
        place += label is not None
        found.append((label if place <= 12 else None, first_labels.get(word) if sizes[row] > 2 else None))
        if label and place <= 5 and sizes[row] > 2:
            first_labels.setdefault(word, label)
    return found

"""Annotated text rewritten in the forms that hospitals' systems store it in. It uses nothing of seqlab.

A form is a function from a text to its edits: (start, end, replacement), in order and not overlapping.
"""

import html.entities
import itertools
import re

_SHORTEST_HALF = 3  # letters on each side of a hyphen at a line's end


def rewritten(text, spans, form):
    """The text in that form, and its spans (start, end, type) moved with it."""
    pieces = list(text)
    for start, end, replacement in form(text):
        pieces[start:end] = [replacement, *[""] * (end - start - 1)]
    places = [0, *itertools.accumulate(map(len, pieces))]
    # What is put in before a span's first character is no part of the span.
    starts = [places[at + 1] - 1 if piece.endswith(text[at]) else places[at] for at, piece in enumerate(pieces)]
    return "".join(pieces), [(starts[start], places[end], kind) for start, end, kind in spans]


def in_long_words(sign):
    def form(text):
        middles = ((word.start() + word.end()) // 2 for word in re.finditer(r"[^\W\d_]{7,}", text))
        return [(at, at + 1, sign + text[at]) for at in middles]

    return form


def entities(text):
    names = html.entities.codepoint2name
    accented = re.finditer(r"[^\W\d_a-zA-Z]", text)
    return [(*found.span(), f"&{names.get(ord(found[0])) or f'#{ord(found[0])}'};") for found in accented]


def hard_blanks(text):
    return [(*found.span(), "&nbsp;") for found in list(re.finditer(" ", text))[9::10]]


def hyphens_as(sign):
    return lambda text: [(*found.span(), sign) for found in re.finditer("-", text)]


def wrapped(width, line_end="\n", *, hyphenated=False):
    """Fills each line. With `hyphenated` it also breaks after a hyphen, and inside any run of letters."""

    def form(text):
        edits = []
        for line in re.finditer(r"[^\n]+", text):
            start = line.start()
            while line.end() - start > width and (cut := _cut(text, start, start + width, line.end(), hyphenated)):
                at, is_blank, sign = cut
                edits.append((at, at + 1, line_end if is_blank else sign + line_end + text[at]))
                start = at + is_blank
        return sorted(edits + [(*found.span(), line_end) for found in re.finditer("\n", text)])

    return form


def _cut(text, start, limit, end, hyphenated):
    """Where the line from `start` ends, whether a blank stands there, and the hyphen to add."""
    for at in range(limit, start, -1):
        if text[at] == " ":
            return at, True, ""
        if hyphenated and text[at - 1] == "-" and text[at - 2].isalnum() and text[at].isalnum():
            return at, False, ""
        around = text[at - _SHORTEST_HALF : at + _SHORTEST_HALF]
        if hyphenated and at < limit and len(around) == 2 * _SHORTEST_HALF and around.isalpha():
            return at, False, "-"
    at = text.find(" ", limit, end)
    return None if at < 0 else (at, True, "")


# With each, how far a score may fall below that of plain text.
FORMS = {
    "Soft hyphens in all long words": (in_long_words("\xad"), 0.1),
    "Zero-width spaces in all long words": (in_long_words("\u200b"), 0.1),
    "Accented letters as HTML entities": (entities, 0.1),
    "`&nbsp;` for a tenth of the blanks": (hard_blanks, 0.1),
    "U+2010 for every hyphen": (hyphens_as("\u2010"), 0.2),
    "U+2011 for every hyphen": (hyphens_as("\u2011"), 0.2),
    "U+2013 for every hyphen": (hyphens_as("\u2013"), 0.2),
    "Hyphenated at 60 columns": (wrapped(60, hyphenated=True), 0.5),
    "Wrapped at 40 columns": (wrapped(40), 0.5),
    "Wrapped at 72 columns and double-spaced": (wrapped(72, "\n\n"), 0.5),
    "`\\.br\\` every 80 columns": (wrapped(80, "\\.br\\"), 0.5),
    "`<br>` every 80 columns": (wrapped(80, "<br>"), 0.5),
}

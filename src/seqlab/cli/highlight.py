"""Shows a tagged document to a person: `No history of [asthma | Disease].`"""

from __future__ import annotations

import itertools
from collections.abc import Iterable

import click

from seqlab.base.printing import escape, printable
from seqlab.cli.terminal import colours_wanted, write_styled
from seqlab.document import Document, Span

# These can be read on both dark and light backgrounds.
_COLOURS = ["red", "cyan", "green", "magenta", "yellow", "blue"]


def show(documents: Iterable[Document], types: Iterable[str]) -> None:
    """Prints each document under its id. A tagger's spans are in order and never overlap."""
    coloured = colours_wanted()
    colours = dict(zip(sorted(types), itertools.cycle(_COLOURS)))
    for number, document in enumerate(documents):
        parts = ["\n"] if number else []
        if document.id is not None:
            parts.append(click.style(printable(document.id), underline=True) + "\n")
        done = 0
        for span in document.spans:
            parts += [escape(document.text[done : span.start]), _marked(document, span, colours[span.label])]
            done = span.end
        parts.append(escape(document.text[done:].rstrip("\r\n")) + "\n")
        write_styled("".join(parts) if coloured else click.unstyle("".join(parts)))


def _marked(document: Document, span: Span, colour: str) -> str:
    confidence = "" if span.confidence is None else f" {span.confidence:.2f}"
    text = click.style(escape(document.text[span.start : span.end]), fg=colour, bold=True)
    label = f" | {printable(span.label)}{confidence}]"
    return click.style("[", fg=colour) + text + click.style(label, fg=colour)

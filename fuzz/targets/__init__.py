"""One module for each parser. README.md lists what a module has."""

import contextlib

from seqlab import DataError, ModelError


@contextlib.contextmanager
def refusal_allowed():
    """Bad input may raise seqlab's own errors, and no others. Their messages are short, and safe on a terminal."""
    try:
        yield
    except (DataError, ModelError) as error:
        assert 10 < len(str(error)) < 2000 and str(error).isprintable(), repr(error)


def check_spans(spans, text):
    for span in spans:
        assert 0 <= span.start < span.end <= len(text) and span.text == text[span.start : span.end], span


def outcome(function, *arguments):
    """The result, or else the refusal's message, so that two ways of reading can be compared."""
    try:
        return function(*arguments)
    except (DataError, ModelError) as error:
        assert str(error).isprintable(), repr(error)
        return str(error)


def in_blocks(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]

"""The exceptions that seqlab raises. Their messages never quote a note's text."""


class SeqlabError(Exception):
    """The base of seqlab's own errors."""


class DataError(SeqlabError, ValueError):
    """Text, annotations or features that cannot be used."""


class ModelError(SeqlabError, ValueError):
    """A model file that is damaged, or is not one that this version reads."""

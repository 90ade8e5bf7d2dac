"""What `knowledge` is given and gives. It stands apart so that training with none does not import `seqlab.words`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from seqlab.document import Document
from seqlab.models.file import Arrays
from seqlab.models.network import Layers
from seqlab.text.tokenizer import Tokenizer


class FirstVectors(NamedTuple):
    """The word vectors that a network starts from."""

    digest: str
    """Of what they are made from."""
    make: Callable[[], Arrays]


class Gathering(NamedTuple):
    """What knowledge is gathered for, and how."""

    documents: Sequence[Document]
    tokenizer: Tokenizer
    is_public: bool
    threads: int
    seed: int
    progress: bool
    layers: Layers | None
    """If the learner is a network."""

"""Raw text to tokens and sentences. docs/text.md gives the rules."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from seqlab._core import text as _text
from seqlab.document import Document, Tokens

RULES = ("clinical", "liu2017")


class Tokenizer:
    """Splits text into tokens and sentences."""

    def __init__(self, rule: str = "clinical", *, joins: Iterable[str] = ()) -> None:
        self.rule = rule
        self.joins = tuple(joins)
        self.core = _text.Tokenizer(RULES.index(rule))

    @classmethod
    def matching(cls, documents: Iterable[Document]) -> Tokenizer:
        return cls()

    def split(self, text: str) -> Tokens:
        bounds, sentence_ends = self.core.split(text)
        return Tokens(bounds.reshape(-1, 2), sentence_ends)

    def sentences(self, text: str) -> list[list[str]]:
        tokens = self.split(text)
        words = [text[start:end] for start, end in tokens.bounds.tolist()]
        ends = tokens.sentence_ends.tolist()
        return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def to_dict(self) -> dict[str, Any]:
        return {"rule": self.rule, "joins": list(self.joins), "unicode": _text.unicode_version}

    @classmethod
    def from_dict(cls, settings: Any) -> Tokenizer:
        return cls(settings["rule"], joins=settings["joins"])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokenizer) and self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer.from_dict, (self.to_dict(),)

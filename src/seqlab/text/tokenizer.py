"""Raw text to tokens and sentences. docs/text.md gives the rules."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from seqlab._core import text as _text
from seqlab.document import Document, Tokens

RULES = _text.rules
JOINS = _text.joins
"""The names that `joins=` takes."""


class Tokenizer:
    """Splits text into tokens and sentences. It is immutable, so threads can share it.

    The rule "clinical" makes small tokens (a run of letters, a run of digits, or one other character) and
    knows abbreviations, lists and wrapped lines. "liu2017" is the plain rule of Liu et al. (2017). "cautious"
    is "clinical" with only the sentence breaks that cannot well be inside a name or an address. `joins`
    names what to keep together all the same, such as "hyphens"; `JOINS` lists the choices.

    Raises ValueError for a rule or a join that does not exist.

    >>> seqlab.Tokenizer(joins=["numbers"]).sentences("Take 2.5mg daily.")
    [['Take', '2.5', 'mg', 'daily', '.']]
    """

    __slots__ = ("_core", "_joins", "_rule")

    def __init__(self, rule: str = "clinical", *, joins: Iterable[str] = ()) -> None:
        if rule not in RULES:
            raise ValueError(f"there is no tokeniser rule {rule!r}; choose from {', '.join(RULES)}")
        wanted = [joins] if isinstance(joins, str) else list(joins)
        for join in wanted:
            if join not in JOINS:
                raise ValueError(f"there is no join {join!r}; choose from {', '.join(JOINS)}")
        self._rule = rule
        self._joins = tuple(join for join in JOINS if join in wanted)
        bits = sum(1 << JOINS.index(join) for join in self._joins)
        self._core = _text.Tokenizer(RULES.index(rule), bits)

    @classmethod
    def matching(cls, documents: Iterable[Document]) -> Tokenizer:
        """The tokeniser whose joins best reproduce the tokens that the documents came with.

        Documents without tokens are passed over; if none has any, the result is `Tokenizer()`.
        """
        from seqlab.text.token_matching import best_joins

        return cls(joins=best_joins(documents, JOINS, lambda text, joins: cls(joins=joins).split(text)))

    @property
    def rule(self) -> str:
        """The rule's name."""
        return self._rule

    @property
    def joins(self) -> tuple[str, ...]:
        """The names of its joins."""
        return self._joins

    @property
    def core(self) -> _text.Tokenizer:
        """The C++ object, for the other parts of the core."""
        return self._core

    def split(self, text: str) -> Tokens:
        """Where each token lies in `text`, and where each sentence ends."""
        return Tokens(*self._core.split(text))

    def sentences(self, text: str) -> list[list[str]]:
        """The tokens of each sentence, as strings."""
        tokens = self.split(text)
        words = [text[start:end] for start, end in tokens.bounds.tolist()]
        ends = tokens.sentence_ends.tolist()
        return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def to_dict(self) -> dict[str, Any]:
        """The settings, as a model file holds them."""
        return {"rule": self._rule, "joins": list(self._joins), "unicode": _text.unicode_version}

    @classmethod
    def from_dict(cls, settings: object) -> Tokenizer:
        """The reverse of `to_dict`.

        Any Unicode version is accepted: versions differ in little but the characters that they add.
        """
        types = {"rule": str, "joins": list, "unicode": str}
        if (
            not isinstance(settings, dict)
            or settings.keys() != types.keys()
            or not all(isinstance(settings[name], kind) for name, kind in types.items())
        ):
            raise ValueError("a tokeniser's settings must be a rule, a list of joins and a Unicode version")
        return cls(settings["rule"], joins=settings["joins"])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tokenizer):
            return NotImplemented
        return (self._rule, self._joins) == (other._rule, other._joins)

    def __hash__(self) -> int:
        return hash((self._rule, self._joins))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        joins = f", joins={list(self._joins)}" if self._joins else ""
        return f"Tokenizer({self._rule!r}{joins})"

"""The built-in features."""

from __future__ import annotations

from typing import Any, NamedTuple

_MAX_WINDOW = 8


class Features(NamedTuple):
    """Which built-in features a model has. docs/features.md lists them all."""

    window: int = 2
    """A token sees the word and shape of this many tokens on each side."""
    detail_window: int = 0
    """It sees all the features, affixes and n-grams too, of this many on each side."""
    affixes: int = 5
    """The longest prefix and suffix."""
    ngrams: tuple[int, ...] = (3, 4)
    """The sizes of the character n-grams."""
    pairs: bool = True
    """Pairs of neighbouring words and of their endings, and runs of shapes."""
    columns: bool = True
    """The further token columns, where the data has them."""

    def settings(self, *, num_columns: int, spaced: bool, mask_numbers: bool) -> dict[str, Any]:
        """Spells out each feature, so that a saved model does not depend on what these options mean today."""
        self._check()
        num_columns = num_columns if self.columns else 0
        return {
            "kind": "text",
            "words": self._word_rules(),
            "conjunctions": self._conjunctions(num_columns, spaced),
            "columns": num_columns,
            "mask_numbers": mask_numbers,
        }

    def _check(self) -> None:
        if not 0 <= self.detail_window <= _MAX_WINDOW or not 0 <= self.window <= _MAX_WINDOW:
            raise ValueError(f"window and detail_window must be from 0 to {_MAX_WINDOW}")
        if not 0 <= self.affixes <= 16 or not all(1 <= size <= 16 for size in self.ngrams):
            raise ValueError("affixes and n-grams must be at most 16 characters long")

    def _word_rules(self) -> list[tuple[str, int, int]]:
        """Each rule's kind, size and reach."""
        own = self.detail_window
        near, far = max(own, min(self.window, 1)), max(own, self.window)
        sizes = range(1, self.affixes + 1)
        return [
            ("word", 0, own),
            ("lower", 0, far),
            ("shape", 0, own),
            ("short_shape", 0, far),
            ("length", 0, own),
            ("orthography", 0, own),
            *(("prefix", size, near if size == 4 else own) for size in sizes),
            *(("suffix", size, {3: far, 4: near}.get(size, own)) for size in sizes),
            *(("ngram", size, own) for size in self.ngrams),
        ]

    def _conjunctions(self, num_columns: int, spaced: bool) -> list[list[tuple[str, int]]]:
        """Each conjunction's views and their offsets."""
        paired = self.pairs and self.window > 0
        conjunctions = []
        if paired:
            conjunctions += [[(view, at), (view, at + 1)] for view in ("lower", "suffix") for at in (-1, 0)]
            conjunctions.append([("short_shape", offset) for offset in (-1, 0, 1)])
        if spaced:
            conjunctions += [[("spacing", 0), ("short_shape", 0)], [("first_word", 0), ("short_shape", 0)]]
        for column in (f"column{number}" for number in range(1, num_columns + 1)):
            conjunctions += [[(column, offset)] for offset in range(-self.window, self.window + 1)]
            conjunctions.append([("lower", 0), (column, 0)])
            if paired:
                runs = ((-1, 0), (0, 1), (-1, 0, 1))
                conjunctions += [[(column, offset) for offset in run] for run in runs]
        return conjunctions

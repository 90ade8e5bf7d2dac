from collections.abc import Iterable, Mapping

from seqlab.spans import Span

NAME_PARTICLES: frozenset[str]

def cover(
    text: str,
    spans: Iterable[Span],
    doubts: Iterable[Span],
    known: Iterable[str],
    known_label: str,
    repeats: Mapping[str, int],
    /,
) -> list[tuple[int, int, str, float | None, bool]]: ...
def spelling(text: str, /) -> str: ...

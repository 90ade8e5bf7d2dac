"""Which characters of a note are hidden."""

from collections.abc import Mapping, Sequence

from seqlab.deid.kinds import NAME
from seqlab.reference.fixed_forms import fixed_forms
from seqlab.reference.mentions import mentions
from seqlab.reference.normalizing import normalized
from seqlab.reference.note import Note

Stretch = tuple[int, int, str]


def hidden_characters(
    text: str, spans: Sequence[Stretch], uncertain: Sequence[Stretch], repeats: Mapping[str, int]
) -> set[int]:
    """The offsets of the hidden characters. The core may also hide the white space between words of one type."""
    read, origins = normalized(text)
    note = Note(read, at_humps=True)

    def given(start: int, end: int) -> range:
        return range(origins[start][0], origins[end - 1][1])

    def words_of_mentions(start: int, end: int, repeat: int) -> list[range]:
        value = "".join(char for char, (first, stop) in zip(read, origins, strict=True) if first < end and stop > start)
        return [range(first, stop) for first, stop, _ in mentions(read, value, repeat)]

    forms = [(given(start, end), label) for start, end, label in fixed_forms(note)]
    spans = [*spans, *((place.start, place.stop, label) for place, label in forms)]
    sure = {at for start, end, _ in spans for at in range(start, end)}
    runs = [
        words
        for start, end, label in spans
        for words in words_of_mentions(start, end, repeats[label])
        if not all(sure.issuperset(given(note[word].start, note[word].end)) for word in words)
    ]
    runs += [
        words
        for start, end, label in uncertain
        if repeats[label] == NAME
        for words in words_of_mentions(start, end, NAME)
    ]
    repeated = (given(note[words[0]].start, note[words[-1]].end) for words in runs)
    return sure.union(*repeated, *(range(start, end) for start, end, _ in uncertain))

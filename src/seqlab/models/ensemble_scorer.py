"""The scorer whose scores are a weighted mean of other models'."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from seqlab._core import layer as _layer
from seqlab.models.labels import LabelSet
from seqlab.models.tagger_model import Columns, Scorer, TaggerModel

_IN_BIO = {"S": "B", "E": "I"}


@dataclass(frozen=True, eq=False, repr=False)
class EnsembleScorer(Scorer):
    kind = "ensemble"
    title = "the members together"

    members: list[TaggerModel]
    weights: list[float]

    def __post_init__(self) -> None:
        if len(self.weights) != len(self.members) or not all(0 < weight <= 1 for weight in self.weights):
            raise ValueError("its members do not each have a weight above 0 and at most 1")

    def native(self, labels: LabelSet) -> _layer.Ensemble:
        weighted = zip((member.layer for member in self.members), self.weights, strict=True)
        return _layer.Ensemble([(layer.core, own_labels(layer.labels, labels), weight) for layer, weight in weighted])

    @property
    def columns(self) -> Columns:
        read = [member.layer.scorer.columns for member in self.members]
        return Columns(max(one.further for one in read), any(one.are_needed and one.further for one in read))

    @property
    def inner_models(self) -> Sequence[TaggerModel]:
        return self.members

    def describe(self) -> dict[str, str]:
        return {"Members": ", ".join(member.layer.scorer.kind for member in self.members)}

    def counts(self) -> Counter[str]:
        return sum((member.layer.scorer.counts() for member in self.members), Counter())


def own_labels(member: LabelSet, ensemble: LabelSet) -> list[int]:
    """The number of the member's label for each of the ensemble's. Raises ValueError if the member lacks one.

    BIOES and BIO spell the same spans, path for path, so a member in BIO can score a path in BIOES.
    """
    numbers = {name: number for number, name in enumerate(member.names)}
    is_bio = member.scheme != "plain" and not any(name[:2] in ("S-", "E-") for name in numbers)
    own = [
        name if name in numbers or not is_bio else _IN_BIO.get(name[:1], name[:1]) + name[1:] for name in ensemble.names
    ]
    if not numbers.keys() >= set(own):
        raise ValueError("a member lacks one of the ensemble's labels")
    return [numbers[name] for name in own]

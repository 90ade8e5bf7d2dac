"""An ensemble as a model file holds it: its members' settings and weights, and their tensors as `member1` and on."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from seqlab._core import tagger as _tagger
from seqlab.models.file import Model
from seqlab.models.nesting import members

KIND = "ensemble"
_IN_BIO = {"S": "B", "E": "I"}


def is_one(model: Model) -> bool:
    return bool(model.settings["features"]["kind"] == KIND)


def own_labels(member: Model, labels: Sequence[str]) -> list[int]:
    """The number of the member's label for each of the ensemble's. Raises KeyError if it lacks one.

    BIOES and BIO spell the same spans, path for path, so a member in BIO can score a path in BIOES.
    """
    numbers = {name: number for number, name in enumerate(member.settings["labels"])}
    is_bio = member.settings["scheme"] != "plain" and not any(name[:2] in ("S-", "E-") for name in numbers)
    in_bio = (_IN_BIO.get(name[0], name[0]) + name[1:] for name in labels)
    return [
        numbers[other if is_bio and name not in numbers else name] for name, other in zip(labels, in_bio, strict=True)
    ]


def scorer_maker(model: Model, open_tagger: Callable[[Model], _tagger.Tagger]) -> _tagger.Ensemble:
    weighted = zip(members(model), model.settings["features"]["weights"], strict=True)
    labels = model.settings["labels"]
    return _tagger.Ensemble([open_tagger(one).as_member(own_labels(one, labels), weight) for one, weight in weighted])

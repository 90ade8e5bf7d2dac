"""The learners by the names that `train` and model files use. LEARNERS are the linear ones."""

from typing import Any

from seqlab.features import Features
from seqlab.learners.crf import CRF
from seqlab.learners.estimator import Estimator
from seqlab.learners.lstm import LSTM
from seqlab.learners.online import AROW, PassiveAggressive, Perceptron
from seqlab.learners.presets import preset_for, preset_named
from seqlab.learners.ssvm import SSVM
from seqlab.tagger import Tagger
from seqlab.template import Template

LEARNERS: dict[str, type[Estimator]] = {
    "crf": CRF,
    "ssvm": SSVM,
    "perceptron": Perceptron,
    "passive-aggressive": PassiveAggressive,
    "arow": AROW,
}


def usual_learner(preset: str | None, start: Tagger | None) -> str:
    """The learner of a call that names none."""
    return "lstm" if start is not None and "network" in start._model.settings else preset_named(preset).learner


def by_name(
    name: str, source: Features | Template | Tagger | None, unlabelled: bool, preset: str | None = None, **settings: Any
) -> Estimator | LSTM:
    """A learner with the defaults that suit the features and the preset, or a tagger that is trained further."""
    if name == "lstm":
        return LSTM(**settings)
    if isinstance(name, type):
        raise TypeError(f"the learner must be a name or an instance, such as {name.__name__}(), not a class")
    if not isinstance(name, str) or name not in LEARNERS:
        raise ValueError(f"there is no learner {name!r}; choose from {', '.join(LEARNERS)}, lstm")
    if isinstance(source, Tagger):
        described = source._model.settings["features"]
        bare = described["kind"] == "text" and not (described["tables"] or described["models"])
    else:
        bare = not (unlabelled or isinstance(source, Template) or (source is not None and source.has_knowledge))
    kind = LEARNERS[name]
    usual = (preset_for(preset, source if isinstance(source, Tagger) else None).linear or {}).get(name, {})
    return kind(**dict(kind._bare_defaults if bare else ()) | usual | settings)

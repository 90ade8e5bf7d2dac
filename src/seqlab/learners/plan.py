"""Who learns, and from which model: all that `train` settles before it looks at the data."""

from __future__ import annotations

import copy
from typing import NamedTuple

from seqlab.features import Features
from seqlab.learners.estimator import Estimator
from seqlab.learners.lesson import Lesson
from seqlab.learners.letters import with_letter_copies
from seqlab.learners.linear_training import train_linear
from seqlab.learners.lstm import LSTM, Schedule
from seqlab.learners.presets import Preset, preset_for
from seqlab.learners.registry import by_name, usual_learner
from seqlab.learners.restyling import with_restyled_copies
from seqlab.learners.start import Start
from seqlab.models.network import Layers
from seqlab.tagger import Tagger
from seqlab.template import Template


class Plan(NamedTuple):
    learner: Estimator | LSTM
    preset: Preset
    earlier: Start | None
    layers: Layers | None = None
    schedule: Schedule | None = None
    """These two are set if the learner is a network."""

    @classmethod
    def of(
        cls,
        learner: str | Estimator | LSTM | None,
        features: Features | Template | None,
        has_text: bool,
        preset: str | None,
        start: Tagger | None,
    ) -> Plan:
        """Raises ValueError if the learner's settings are wrong, or do not go with the rest."""
        chosen, earlier = preset_for(preset, start), None if start is None else Start(start)
        if not isinstance(learner, Estimator | LSTM):
            learner = by_name(learner or usual_learner(preset, start), start or features, has_text, preset)
        learner._check()
        if earlier and isinstance(learner, LSTM) != bool(earlier.network):
            raise ValueError(
                "an LSTM is trained further only by the learner lstm, and a linear model only by the others"
            )
        if not isinstance(learner, LSTM):
            return cls(learner, chosen, earlier)
        layers, schedule = learner._settled(chosen.network, earlier.network if earlier else None, features)
        return cls(learner, chosen, earlier, layers, schedule)

    @property
    def measures_dial(self) -> bool:
        """By default."""
        return self.preset.redacts or (self.earlier is not None and self.earlier.has_curve)

    def learn(self, lesson: Lesson) -> Tagger:
        if self.preset.redacts:
            lesson = with_restyled_copies(lesson)
        lesson = with_letter_copies(lesson)
        if not isinstance(self.learner, LSTM):
            return train_linear(self.learner, lesson)
        from seqlab.learners.lstm_training import train_network

        assert self.layers is not None and self.schedule is not None
        return train_network(self.learner, self.layers, self.schedule, lesson)

    def spare(self) -> Plan:
        """For further models, which must leave the learner's history and checkpoint alone."""
        learner = copy.copy(self.learner)
        if isinstance(learner, LSTM):
            learner.checkpoint = None
        return self._replace(learner=learner)

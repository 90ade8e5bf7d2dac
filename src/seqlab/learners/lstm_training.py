"""From a lesson to a BiLSTM-CRF tagger: epochs, the dev set and checkpoints."""

from __future__ import annotations

import dataclasses
import functools
import logging
import math
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab.base.progress import Progress, progress_bar
from seqlab.errors import DataError
from seqlab.features import Features
from seqlab.learners import privacy
from seqlab.learners.checkpoints import Checkpoint
from seqlab.learners.crf import CRF
from seqlab.learners.lesson import Lesson
from seqlab.learners.linear_training import with_context
from seqlab.learners.lstm import LSTM, NETWORK_FEATURES, Schedule
from seqlab.learners.lstm_inputs import Inputs, VectorTable, word_keys
from seqlab.models import linear, network
from seqlab.models.file import Arrays, Model, named
from seqlab.models.network import Layers
from seqlab.tagger import Tagger
from seqlab.torch.trainer import StepRule, Trainer, device_named, new_network, training_state

_USUAL_STEPS, _FEWEST_EPOCHS, _MOST_EPOCHS = 7000, 10, 100
_AVERAGED_EPOCHS = 2
_CONTEXT_SCALE = 2  # a network is surer of itself than a CRF, so it takes more to change its mind

_log = logging.getLogger("seqlab")


def train_network(learner: LSTM, layers: Layers, schedule: Schedule, lesson: Lesson) -> Tagger:
    checkpoint = Checkpoint(learner.checkpoint)
    with training_state(lesson.threads):
        run = _Run(layers, schedule, lesson, checkpoint, learner.device)
        learner.history_ = run.history
        arrays = run.train()
    return run.tagger(arrays)


class _Run:
    def __init__(self, layers: Layers, schedule: Schedule, lesson: Lesson, checkpoint: Checkpoint, device: str) -> None:
        self._lesson, self._checkpoint = lesson, checkpoint
        first = lesson.features.vectors
        # How long it runs and how it is stored may change, so that a finished run can be taken further.
        fixed = schedule._replace(epochs=None, patience=None, precision="")
        checkpoint.expect("settings", [layers, fixed, int(lesson.seed), first.digest if first else None], ())

        # word2vec is slow and on several threads does not repeat, so the checkpoint holds its vectors.
        self._vectors = checkpoint.saved.component("vectors") if checkpoint.saved else first.make() if first else {}
        known = lesson.earlier.network_arrays(lesson.labels) if lesson.earlier else self._vectors
        self._layers = layers._replace(word_size=known["word_vectors"].shape[1]) if known else layers
        self._inputs = inputs = Inputs(lesson, self._layers, known)
        if lesson.keep_rare is not True:
            privacy.log_dropped_keys(inputs.num_private_keys, inputs.num_keys, has_identifiers=lesson.preset == "deid")
        dev = [[document.text, [span.to_dict() for span in document.spans]] for document in lesson.dev or ()]
        checkpoint.expect(
            "data", [lesson.labels.names, dev], [*inputs.content(), *map(known.__getitem__, sorted(known))]
        )

        steps = len(inputs.buckets(schedule.batch_size, np.random.default_rng(0)))
        usual = min(max(round(_USUAL_STEPS / steps), _FEWEST_EPOCHS), _MOST_EPOCHS)
        self._epochs = usual if schedule.epochs is None else schedule.epochs
        self._patience = schedule.patience or max(5, self._epochs // 4)
        self._schedule = schedule

        vectors = {f"{kind}_vectors": table.first_values for kind, table in inputs.tables.items()}
        model = new_network(self._layers, lesson.labels, vectors, lesson.seed % 2**63)
        self._first_transitions = np.zeros((len(lesson.labels.names),) * 2, np.float32)
        if lesson.earlier:
            self._first_transitions = known["transitions"]
            model.take(known)
        averaged = _AVERAGED_EPOCHS * steps if schedule.averaging else 1
        rule = StepRule(schedule.optimizer, schedule.learning_rate, schedule.clip, schedule.dropout, averaged)
        self._trainer = Trainer(model.to(device_named(device)), rule, inputs.frozen)

        self.history: list[dict[str, Any]] = []
        self._best: Arrays = {}
        if checkpoint.saved:
            self._restore(checkpoint.saved)
        else:
            self._save()

    def train(self) -> Arrays:
        """The arrays of the best epoch or, with no dev set, of the last."""
        total = (self._epochs - len(self.history)) * self._inputs.num_tokens
        with progress_bar("Training", unit="tokens", total=total, enabled=self._lesson.progress) as bar:
            while len(self.history) < min(self._epochs, self._best_epoch() + self._patience):
                self.history.append(self._epoch(bar))
                if self._lesson.dev is not None:
                    arrays = self._trainer.arrays()
                    self.history[-1]["dev_score"] = self._lesson.dev_score(self._tagger(arrays, self._dev_tables, None))
                    if self._best_epoch() == len(self.history):
                        self._best = arrays
                self._save()
        if self._best:
            best = self.history[self._best_epoch() - 1]
            message = "Kept epoch %d of %d, which scored %.4f on the dev set"
            _log.info(message, best["iteration"], len(self.history), best["dev_score"])
        return self._best or self._trainer.arrays()

    def _best_epoch(self) -> int:
        """A tie goes to the later, so a score of 0 is no reason to stop."""
        return int(max(((past.get("dev_score", 0), past["iteration"]) for past in self.history), default=(0, 0))[1])

    def _epoch(self, bar: Progress) -> dict[str, Any]:
        number, started, total = len(self.history) + 1, time.perf_counter(), 0.0
        last = self.history[-1] if self.history else {"seconds": 0}
        note = f"epoch {number} of {self._epochs}" + "".join(
            f", {title} {last[name]:{form}}"
            for name, title, form in (("objective", "loss", ",.1f"), ("dev_score", "dev F1", ".4f"))
            if name in last
        )
        random = np.random.default_rng([self._lesson.seed % 2**64, number])
        schedule = self._schedule
        for batch in self._inputs.batches(schedule.batch_size, random, schedule.word_dropout, schedule.dropout):
            total += self._trainer.step(batch, random)
            if not math.isfinite(total):
                raise self._diverged(number)
            bar.update(len(batch.labels), note)
        if not self._trainer.is_sound():
            raise self._diverged(number)
        return {"iteration": number, "seconds": last["seconds"] + time.perf_counter() - started, "objective": total}

    def _diverged(self, epoch: int) -> DataError:
        kept = ""
        if self._checkpoint.path and self.history:
            kept = (
                f". {self._checkpoint.name} still holds the state before that epoch: delete it first, "
                f"or get its model by repeating this run with --epochs {epoch - 1} (epochs={epoch - 1})"
            )
        return DataError(
            f"training diverged in epoch {epoch}: the loss or the weights are no longer finite numbers of a usable "
            f"size; lower the learning rate from {self._schedule.learning_rate:g}{kept}"
        )

    def _save(self) -> None:
        """Without the frozen rows, which would list the rare words of the data."""
        if self._checkpoint.path is None:
            return
        state = named("best", self._best) | named("trainer", self._trainer.state())
        for name, moving in self._moving_rows(state):
            state[name] = state[name].compress(moving, axis=-2)
        self._checkpoint.save(self.history, state | named("vectors", self._vectors))

    def _restore(self, saved: Model) -> None:
        self.history = saved.settings["history"]
        if len(self.history) > self._epochs:
            raise self._checkpoint.refusal(f"that has done {len(self.history)} epochs, more than {self._epochs}")
        fresh = named("best", self._trainer.arrays()) | named("trainer", self._trainer.state())
        state = Model({}, {name: saved.tensors[name] for name in fresh if name in saved.tensors})
        for name, moving in self._moving_rows(state.tensors):
            state.tensors[name] = fresh[name].copy()
            state.tensors[name][..., moving, :] = saved.tensors[name]
        self._best = state.component("best")
        self._trainer.restore(state.component("trainer"))
        _log.info("Going on from %s, after epoch %d", self._checkpoint.name, len(self.history))

    def _moving_rows(self, state: Arrays) -> list[tuple[str, NDArray[np.bool_]]]:
        """Each of these arrays that has frozen rows, with its other rows."""
        frozen = self._inputs.frozen
        return [(name, ~frozen[table]) for name in state for table in frozen if name.endswith(table)]

    @functools.cached_property
    def _dev_tables(self) -> dict[str, VectorTable]:
        """Of what may be millions of known vectors, each epoch's score needs only those of the dev set's words."""
        tables = self._inputs.tables
        return tables | {"word": tables["word"].only(word_keys(self._lesson.dev or (), self._lesson))}

    def tagger(self, trained: Arrays) -> Tagger:
        return self._tagger(trained, self._inputs.tables, _context_weights(self._lesson))

    def _tagger(self, trained: Arrays, tables: dict[str, VectorTable], context: Arrays | None) -> Tagger:
        arrays = dict(trained)
        for kind, table in tables.items():
            arrays[f"{kind}_keys"], arrays[f"{kind}_vectors"] = table.whole(arrays[f"{kind}_vectors"])
        weights = (context or linear.empty(0)) | {
            "transitions": (arrays.pop("transitions") - self._first_transitions).ravel()
        }
        training = self._schedule._asdict() | {"epochs": self._epochs, "patience": self._patience}
        precision = str(training.pop("precision"))
        return self._lesson.tagger(
            named("lstm", network.stored(arrays, precision)) | named("linear", weights),
            {"learner": "lstm", **training},
            network={**self._layers._asdict(), "precision": precision},
        )


def _context_weights(lesson: Lesson) -> Arrays | None:
    """Learned beside CRFs with the same knowledge: three more networks would triple the time of training."""
    options, own = lesson.features.options, lesson.features.described
    if options is None or not options.context:
        return None
    usual = options._replace(**{name: Features._field_defaults[name] for name in NETWORK_FEATURES}).settings(
        num_columns=own["columns"], spaced=lesson.corpus.spaced, mask_numbers=own["mask_numbers"]
    )
    described = own | {name: usual[name] for name in ("words", "conjunctions")}
    lesson = dataclasses.replace(lesson, features=lesson.features._replace(described=described))
    learned = with_context(linear.empty(len(lesson.labels.names)), CRF(), lesson, lesson.task())
    return linear.scaled(learned, _CONTEXT_SCALE)

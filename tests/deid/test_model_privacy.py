"""An outsider has the model file and a list of surnames, and hashes each to see whether the model knows it."""

import json
import logging
import random

import numpy as np
import pytest

import invented_notes
import seqlab
from model_parts import feature_hits, settings_of, tensors_of
from seqlab._core import stages
from seqlab.words import Terms

# Its letters are in no other word, so every n-gram and affix of it is its own.
NAME = "Qxwyzhq"
STRANGERS = ["Zjwqxyj", "Hqjxwzx", "Wzqhjxy"]
FORMS = [*invented_notes.FORMS, f"{NAME}: {{DATE}} {{DATE}}\n", f"{NAME.upper()} and {NAME.lower()}. ", "Dr. {NAME}. "]


def trained(learner, training, plain):
    chance = random.Random(3)
    planted = [invented_notes.note(chance, FORMS * 8, NAME) for _ in range(training + plain)]
    return seqlab.train(
        # The first note is among those that get a restyled copy.
        planted[:training] + invented_notes.notes(30, seed=4),
        unlabelled=[note.text for note in planted[training:] + invented_notes.notes(60, seed=5)],
        features=seqlab.Features(terms=[Terms(["Smith", "Jones"])], sections=True, context=learner == "crf"),
        preset="deid",
        learner=learner,
        dial=learner == "crf",
    )


def known_keys(tagger, surname):
    """The keys that notes about this surname have, in every style and place, and that any tensor holds."""
    tagger = seqlab.load(tagger.to_bytes())
    stored = np.concatenate([array.ravel() for array in tensors_of(tagger.model).values() if array.dtype == np.uint64])

    keys = set()
    text = invented_notes.note(random.Random(6), FORMS, NAME).text
    for spelled in (str, str.upper, str.lower):
        text = text.replace(spelled(NAME), spelled(surname))
    for styled in (text, text.upper(), text.lower()):
        [table] = tagger.pipeline.split((styled,))
        keys |= {key for *_, key, _ in feature_hits(tagger.model.layer.scorer.features, table)}
        keys |= {*table.break_contexts(np.arange(1, table.num_tokens)).tolist()}
    keys |= {*stages.word_keys([surname, surname.upper(), surname.lower()]).tolist()}
    return keys & {*stored.tolist()}


@pytest.mark.parametrize("learner", ["crf", "ssvm", "lstm"])
def test_a_name_in_two_training_notes_and_two_plain_ones_leaves_no_key(learner, caplog):
    if learner == "lstm":
        pytest.importorskip("torch")
        learner = seqlab.LSTM(epochs=1, hidden_size=8, word_size=8)
    with caplog.at_level(logging.DEBUG, "seqlab"):
        tagger = trained(learner, training=2, plain=2)
    for stranger in STRANGERS:
        assert known_keys(tagger, NAME) == known_keys(tagger, stranger)
    written = tagger.to_bytes() + caplog.text.encode() + json.dumps(settings_of(tagger.model)).encode()
    assert not any(NAME.lower().encode(encoding) in written.lower() for encoding in ("utf-8", "utf-32-le"))


@pytest.mark.parametrize(("training", "plain"), [(3, 0), (0, 3)])
def test_the_outsider_does_find_a_name_that_three_notes_have(training, plain):
    tagger = trained("ssvm", training, plain)
    assert known_keys(tagger, NAME) - known_keys(tagger, STRANGERS[0])

"""`train` on data that is empty, misaligned or huge, and beside other threads."""

import logging
import pickle
import signal
import threading
import time

import pytest

import seqlab
from seqlab import CRF, SSVM, DataError, Document, Features, Span
from seqlab.presets import PRESETS
from seqlab.training_set.featurize import settled_options
from seqlab.training_set.recipe import Needs, Recipe

ENDLESS = [
    CRF(tolerance=0, c2=1e-9, max_iterations=10**9),
    SSVM(tolerance=0, c=1e6, max_iterations=10**9),
    SSVM(tolerance=0, c=1e6, max_iterations=10**9, solver="one-slack"),
]


@pytest.mark.parametrize(
    ("documents", "message"), [([], "no text"), ([Document(" ")], "no text"), ([Document("No entity.")], "no spans")]
)
def test_nothing_to_learn(documents, message):
    with pytest.raises(DataError, match=message):
        seqlab.train(documents)


@pytest.mark.parametrize("learner", ["crf", "ssvm"])
def test_the_file_depends_on_the_seed_and_not_on_the_threads(notes, learner):
    files = [seqlab.train(notes, learner=learner, threads=threads).to_bytes() for threads in (1, 2, 3)]
    assert files[0] == files[1] == files[2] != seqlab.train(notes, learner=learner, seed=1).to_bytes()


def test_a_span_off_the_token_edges_is_learned_reported_and_scored_as_given(caplog):
    documents = [Document("MRNabcd seen", [Span(3, 7, "ID")], id="note-1")]
    with caplog.at_level(logging.WARNING, "seqlab"):
        tagger = seqlab.train(documents, learner=CRF(c2=0.01), keep_rare=True)
    assert "note-1" in caplog.text and "abcd" not in caplog.text
    assert tagger.tag(documents[0].text) == [Span(0, 7, "ID")]
    assert seqlab.evaluate(documents, tagger.annotate(documents)).recall == 0


@pytest.mark.parametrize("learner", ["crf", "ssvm"])
def test_the_dev_set_chooses_the_weights(notes, learner):
    estimator = CRF() if learner == "crf" else SSVM(tolerance=0.01)
    tagger = seqlab.train(notes[:45], learner=estimator, dev=notes[45:])
    best = max(step["dev_score"] for step in estimator.history_)
    assert seqlab.evaluate(notes[45:], tagger.annotate(notes[45:])).f1 == best > 0


@pytest.mark.parametrize("learner", [CRF(max_iterations=6), SSVM(max_iterations=2)], ids=["crf", "ssvm"])
def test_one_sequence_of_a_million_tokens(tmp_path, learner):
    (tmp_path / "long.conll").write_text("has O\nrash B-X\nand O\nnone O\n" * 250_000)
    tagger = seqlab.train(seqlab.read(tmp_path / "long.conll"), learner=learner, scheme="bio", keep_rare=True)
    assert tagger.tag_tokens([["has", "rash", "and", "none"]]) == [["O", "B-X", "O", "O"]]


@pytest.mark.parametrize("learner", ENDLESS, ids=["crf", "dual-ascent", "one-slack"])
def test_other_threads_run_during_training_and_ctrl_c_ends_it(notes, learner):
    def interrupt():
        for _ in range(30):
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    noisy = [*notes, *(note.replace(spans=note.spans[::2]) for note in notes)] * 5
    thread = threading.Thread(target=interrupt)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        seqlab.train(noisy, learner=learner, threads=2)
    thread.join()


def test_an_option_that_is_given_beats_a_preset_even_at_its_default():
    def settled_as(features, preset="deid"):
        return settled_options(Recipe(pickle.loads(pickle.dumps(features)), preset=PRESETS[preset]), Needs())

    assert settled_as(Features()).window == 3 and settled_as(Features(sections=None)).sections is False
    assert settled_as(Features(window=2)).window == settled_as(Features(2)).window == 2
    assert settled_as(Features()._replace(window=2)).window == 2
    assert not settled_as(Features(fields=False)).fields and settled_as(Features(fields=False)).one_case
    assert settled_as(Features(ngrams=(3, 4)), "tang2013").ngrams == (3, 4)

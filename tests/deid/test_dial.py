import itertools
import logging
import re

import numpy as np
import pytest
from scipy import stats

import invented_notes
import seqlab
from model_parts import damaged
from seqlab import Document, ModelError, Span, chain
from seqlab.deid import Redactor, calibrate, measure, redact, review
from seqlab.deid.preset import in_capitals, in_lower_case, on_one_line, wrapped
from seqlab.deid.recall_curve import lower_bounds


def test_doubts_are_the_tokens_whose_marginals_reach_the_threshold(tagger, unseen):
    count = 0
    for text in (document.text for document in unseen[:30]):
        [table] = tagger.pipeline.split((text,))
        bounds, scores = table.given_bounds, tagger.model.layer.scores(table)
        marginals = np.concatenate([chain.marginals(*pair) for pair in scores])
        outside = np.concatenate([chain.viterbi(*pair).labels for pair in scores]) == 0
        by_type = np.array(
            [[row[[name[2:] == kind for name in tagger.labels]].sum() for kind in tagger.types] for row in marginals]
        )
        rows = np.flatnonzero(outside & (by_type.sum(axis=1) >= 1e-4))
        [(spans, doubts)] = tagger.pipeline.tag_with_uncertain((text,), 1, False, 1e-4)
        assert spans == tagger.tag(text)
        assert doubts == [Span(*bounds[row].tolist(), tagger.types[by_type[row].argmax()]) for row in rows]
        assert [doubt.confidence for doubt in doubts] == pytest.approx(by_type[rows].sum(axis=1), rel=1e-3)
        count += len(doubts)
    assert count > 30


def test_the_dial_keeps_its_word_on_new_notes(tagger, unseen):
    assert tagger.curve.source == "cross-validation" and tagger.curve.documents == 200
    setting, measured = Redactor(tagger).setting, measure(unseen, tagger)
    assert setting.recall > setting.bound >= 0.99 and measured.recall >= 0.99
    assert measured.precision == pytest.approx(setting.precision, abs=0.03)


def test_turning_the_dial_up_never_uncovers_a_character(tagger, unseen):
    # Measured on harder notes, so that the curve has many steps.
    noisy = [
        note.replace(spans=[*note.spans, Span(0, 12, "NAME")]) if at % 2 else note for at, note in enumerate(unseen)
    ]
    tagger = calibrate(noisy, tagger)
    bare = [Document(document.text) for document in unseen[:40]]
    levels = sorted({0, *(setting.bound for setting in tagger.curve.settings)})
    masks = [
        np.array([*"".join(note.text for note in redact(bare, tagger, mode="mask", recall=level))]) == "*"
        for level in levels
    ]
    assert len({mask.sum() for mask in masks}) > 5
    assert all((after >= before).all() for before, after in itertools.pairwise(masks))


def test_a_recall_that_the_curve_cannot_support_is_refused(tagger):
    with pytest.raises(ModelError, match="highest that it supports") as caught:
        Redactor(tagger, recall=0.9999)
    highest = float(re.search(r"--recall ([\d.]+) ", str(caught.value))[1])
    assert Redactor(tagger, recall=highest).setting.bound >= highest
    with pytest.raises(ModelError):
        Redactor(tagger, recall=highest + 1e-4)
    with pytest.raises(ValueError, match="from 0 to 1"):
        Redactor(tagger, recall=99)


def test_a_few_perfect_notes_do_not_support_the_default(unseen, caplog):
    tagger = seqlab.train(unseen[:40], preset="deid", dev=unseen[40:45])
    assert (tagger.curve.source, tagger.curve.documents) == ("held-out documents", 5)
    assert tagger.curve.settings[-1].recall == 1 and "support at most" in caplog.text
    with pytest.raises(ModelError, match=r"cannot support a recall of 0\.99"):
        redact("Name: Ann", tagger)


def test_only_some_models_get_a_curve(unseen, caplog):
    plain = seqlab.train(unseen[:20])
    with pytest.raises(ModelError, match="no recall curve"):
        redact("Name: Ann Vole", plain, recall=0.99)
    assert redact("Name: Ann Vole\nBorn: ", plain).startswith("Name: [NAME]")
    assert redact("Name: Ann Vole\nBorn: ", plain, recall=0).startswith("Name: [NAME]")
    assert seqlab.train(unseen[:20], dial=True).curve and not seqlab.train(unseen[:20], preset="deid", dial=False).curve
    with caplog.at_level(logging.WARNING):
        assert seqlab.train(unseen[:2], preset="deid", keep_rare=True).curve is None
        assert "no recall curve" in caplog.text


def test_a_changed_model_never_keeps_the_old_curve(tagger, unseen):
    further = seqlab.train(unseen[:20], start=tagger)
    assert further.curve.documents == 20
    assert further.model.layer.training["label_weights"] == tagger.model.layer.training["label_weights"]
    assert seqlab.train(unseen[:20], start=tagger, dial=False).curve is None
    both = seqlab.ensemble([tagger, further])
    assert both.curve is None and calibrate(unseen[20:], both).curve.documents == 130


def test_unknown_tokens_and_documents_of_no_weight_are_not_counted(unseen):
    known = [
        document.replace(spans=[span.replace(label="?") if span.label == "ID" else span for span in document.spans])
        for document in unseen[:30]
    ]
    curve = seqlab.train(known, preset="deid", unknown_label="?", weights=[1] * 20 + [0] * 10).curve
    assert curve.spans == sum(span.label != "?" for document in known[:20] for span in document.spans)


def test_the_curve_is_saved_checked_and_the_same_on_any_threads(tagger, unseen):
    assert seqlab.load(tagger.to_bytes()).curve == tagger.curve
    assert len({seqlab.train(unseen[:30], preset="deid", threads=threads).to_bytes() for threads in (1, 2)}) == 1
    with pytest.raises(ModelError, match="damaged"):
        seqlab.load(damaged(tagger.model, "curve/settings", lambda settings: settings[::-1]))


def test_the_bound_is_clopper_pearsons_for_independent_words():
    found = np.ones((20_000, 2))
    found[:100, 0] = 0
    bounds = lower_bounds(found, np.ones(20_000), np.ones(20_000))
    exact = [stats.binomtest(hits, 20_000, alternative="greater").proportion_ci().low for hits in (19_900, 20_000)]
    assert bounds == pytest.approx(exact, abs=1e-6)


def test_the_bound_holds_where_misses_come_together():
    """One patient in ten has a name that is missed in all of its five mentions, of two words each."""
    chance, passed = np.random.default_rng(0), 0
    for _ in range(400):
        found = 100.0 - 10 * (chance.random((200, 1)) < 0.1)
        passed += lower_bounds(found, np.full(200, 100.0), np.full(10_000, 2.0))[0] > 0.99
    assert 4 <= passed <= 0.07 * 400


@pytest.mark.parametrize("style", [in_capitals, in_lower_case, on_one_line, lambda text: wrapped(text, 20)])
def test_notes_in_other_styles_are_redacted(tagger, unseen, style):
    measured = measure([document.replace(text=style(document.text)) for document in unseen], tagger)
    assert measured.recall >= 0.98 and measured.precision >= 0.8


@pytest.mark.parametrize(
    "learner", ["ssvm", seqlab.LSTM(epochs=12, hidden_size=16, word_size=8, filters=8)], ids=["ssvm", "lstm"]
)
def test_the_preset_suits_the_other_learners(unseen, learner):
    if learner != "ssvm":
        pytest.importorskip("torch")
    tagger = seqlab.train(invented_notes.notes(40, seed=2), preset="deid", learner=learner, dev=unseen[:60])
    assert "pattern" in str(tagger.model.layer.scorer.features.conjunctions)
    assert measure(unseen[60:], tagger, recall=0.95).recall >= 0.95


def test_the_preset_takes_token_columns(unseen, tmp_path):
    seqlab.write(unseen[:60], tmp_path / "notes.conll")
    tagger = seqlab.train(seqlab.read(tmp_path / "notes.conll"), preset="deid")
    assert measure(unseen[60:], tagger, recall=0.9).recall >= 0.9


def test_a_name_that_was_found_is_hidden_in_any_letter_case(tagger):
    text = "Name: Kela Quorvin\nBorn: 14/02/1986\nShe takes QUORVIN 5 mg daily and feels quorvin."
    assert redact(text, tagger) == "Name: [NAME]\nBorn: [DATE]\nShe takes [NAME] 5 mg daily and feels [NAME]."
    assert "quorvin" in redact(text, tagger, repeats=False, recall=0)


def test_given_spans_are_hidden_beside_the_models(tagger, note):
    document = note("Name: Kela Quorvin\nShe takes nothing daily.", ("nothing", "OTHER"))
    assert redact(document, tagger).text == "Name: [NAME]\nShe takes [OTHER] daily."


def test_review_marks_what_redact_hides(tagger, unseen):
    bare = [Document(document.text) for document in unseen[:30]]
    marked = list(review(bare, tagger))
    assert [document.text for document in marked] == [document.text for document in bare]
    assert redact(marked, repeats=False, keep_ids=True) == redact(bare, tagger, keep_ids=True)
    spans = [(note, span) for note in marked for span in note.spans]
    doubtful = [note.text[: span.start].endswith("discussed ") for note, span in spans if span.attributes]
    assert 0 < len(doubtful) < len(spans) / 4 and np.mean(doubtful) > 0.5


def test_measure_counts_words_that_are_wholly_hidden(note):
    from seqlab.deid import Measurement

    measurement = Measurement()
    measurement.add(
        note("Ann Vole, 12/03, is well", ("Ann Vole", "NAME"), ("12/03", "DATE")), [Span(0, 7, "X"), Span(8, 19, "X")]
    )
    assert (measurement.recall, measurement.precision, measurement.missed) == (0.75, 0.75, {"NAME": 1})


def test_texts_come_back_as_texts_from_a_model_or_its_file(tagger, tmp_path):
    tagger.save(tmp_path / "model")
    texts = ["Name: Kela Quorvin\nBorn: 14/02/1986", ""]
    assert redact(iter(texts), tmp_path / "model", threads=2) == ["Name: [NAME]\nBorn: [DATE]", ""]


def test_what_only_the_dial_hides_gets_no_made_up_value(tagger):
    document = Document("Name: Kela Quorvin\nWe discussed Zalomi today. ", group="p")
    text = redact(document, tagger, mode="surrogate", key=b"k" * 16).text
    assert re.fullmatch(r"Name: \w+ \w+\nWe discussed \[NAME] today\. ", text) and "Quorvin" not in text

import pickle

import numpy as np
import pytest

import seqlab
from model_parts import SCORER, damaged
from seqlab import Features, ModelError, ensemble

TEXT = "She denies chest pain (CP) and takes aspirin daily. An ECG was normal.\nCP again today."
TOKENS = ["Takes", "aspirin", "for", "pain"]


@pytest.fixture(scope="module")
def trained(notes):
    options = {
        "crf": {},
        "ssvm": {"learner": "ssvm"},
        "bio": {"scheme": "bio", "features": Features(window=1)},
        "context": {"features": Features(context=True, sections=True)},
        "template": {"features": seqlab.Template("U0:%x[0,0]\nB"), "scheme": "bio"},
    }
    return {name: seqlab.train(notes[:25], **given) for name, given in options.items()}


def path_scores(tagger):
    """The score of every labelling of TOKENS, by its spans."""
    in_bio = str.maketrans({"S": "B", "E": "I"})
    return {tuple(label.translate(in_bio) for label in one.labels): one.score for one in tagger.n_best(TOKENS, 3000)}


@pytest.mark.parametrize("other", ["ssvm", "bio", "context", "template"])
def test_a_labelling_scores_the_weighted_mean_of_the_members(trained, other):
    joined = path_scores(ensemble([trained[other], trained["crf"]], weights=[1, 3]))
    ours, theirs = path_scores(trained["crf"]), path_scores(trained[other])
    assert joined.keys() == ours.keys() and len(ours) > 100
    assert joined == pytest.approx({path: (3 * ours[path] + theirs[path]) / 4 for path in ours}, abs=1e-3)


def test_a_member_applies_its_document_context(trained, notes):
    alone, twice = trained["context"], ensemble([trained["context"]] * 2)
    for text in [TEXT, *(note.text for note in notes[25:])]:
        ours, theirs = twice.tag(text, confidence=True), alone.tag(text, confidence=True)
        assert ours == theirs and [s.confidence for s in ours] == pytest.approx([s.confidence for s in theirs])


def test_members_with_the_same_features_are_summed_into_one(trained):
    joined = ensemble([seqlab.load(trained["crf"].to_bytes()), trained["ssvm"]])
    assert joined.model.layer.scorer.kind == "linear" and not joined.model.layer.scorer.inner_models
    assert joined.to_bytes() == ensemble([trained["crf"], trained["ssvm"]]).to_bytes()


def test_it_is_an_ordinary_tagger_in_one_file(trained, notes, tmp_path):
    joined = ensemble([ensemble([trained["ssvm"], trained["bio"]]), trained["context"]])
    joined.save(tmp_path / "m")
    texts = [note.text for note in notes]
    found = list(joined.tag_many(texts, threads=2))
    for other in (seqlab.load(tmp_path / "m"), pickle.loads(pickle.dumps(joined))):
        assert [other.tag(text) for text in texts] == found
    assert seqlab.evaluate(notes, joined.annotate(notes)).f1 > 0.6 and joined.tag("") == []
    assert np.allclose(joined.marginals(TOKENS).sum(axis=1), 1)
    assert seqlab.Span(0, 3, "test") in joined.tag(TEXT, pinned=[seqlab.Span(0, 3, "test")])
    assert all(sum(r.weight for r in one.reasons) == pytest.approx(one.margin) for one in joined.explain(TEXT))
    with pytest.raises(ValueError, match="not trained further"):
        seqlab.train(notes, start=joined)


def test_its_labels_are_features_of_another_model(trained, notes):
    """The outer model sees so few notes that it owes most of what it finds to the ensemble."""
    joined = ensemble([ensemble([trained["ssvm"], trained["bio"]]), trained["context"]])
    alone, stacked = (
        seqlab.load(seqlab.train(notes[25:29], features=Features(taggers=inner, context=False)).to_bytes())
        for inner in ([], [joined])
    )
    before, after = (seqlab.evaluate(notes[29:], tagger.annotate(notes[29:])).f1 for tagger in (alone, stacked))
    assert after > before + 0.1
    assert any(reason.feature == "model1" for one in stacked.explain(TEXT) for reason in one.reasons)


def test_a_dev_set_turns_a_bad_member_down(trained, notes):
    shifted = {"problem": "test", "test": "treatment", "treatment": "problem"}
    wrong = [note.replace(spans=[span.replace(label=shifted[span.label]) for span in note.spans]) for note in notes]
    members, dev = [seqlab.train(wrong), trained["bio"]], notes[25:]
    equal, chosen = ensemble(members), ensemble(members, dev=dev)
    assert chosen.model.layer.training["weights"][0] <= 0.2
    assert seqlab.evaluate(dev, chosen.annotate(dev)).f1 > seqlab.evaluate(dev, equal.annotate(dev)).f1 + 0.1


def test_it_has_the_weakest_privacy_setting(trained, notes, caplog):
    joined = ensemble([trained["crf"], seqlab.train(notes[:5], keep_rare=["test"])])
    assert joined.model.keep_rare == ["test"] and "kept rare words" in caplog.text


def test_members_that_do_not_fit_are_refused(trained, notes):
    fewer = [note.replace(spans=[span for span in note.spans if span.label != "test"]) for note in notes[:5]]
    for other, message in [
        (seqlab.train(fewer), "only one has 'test'"),
        (seqlab.train(notes[:5], tokenizer=seqlab.Tokenizer("liu2017")), "same tokeniser"),
        (seqlab.train(notes[:5], features=seqlab.Template("U0:%x[0,0]\nB1:%x[0,0]")), "B lines"),
    ]:
        with pytest.raises(ModelError, match=message):
            ensemble([trained["crf"], other])
    for options in ({"weights": [1]}, {"weights": [1, 0]}, {"weights": [1, float("nan")]}):
        with pytest.raises(ValueError, match="give a weight"):
            ensemble([trained["crf"]] * 2, **options)


@pytest.mark.parametrize(
    "damage", [{"weights": [0.5]}, {"weights": [0.5, 10**400]}, {"weights": [0.5, float("nan")]}, {"members": [{}, {}]}]
)
def test_a_damaged_ensemble_is_refused(trained, damage):
    joined = ensemble([trained["crf"], trained["bio"]])
    with pytest.raises(ModelError, match="damaged"):
        seqlab.load(damaged(joined.model, SCORER, lambda scorer: scorer | damage))

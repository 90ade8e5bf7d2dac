import logging
import pickle
from concurrent.futures import Future

import pytest

import demo_corpus
import seqlab
from seqlab import DataError, Document, Span, splitting
from seqlab.experiments import Range, jobs, tune
from seqlab.learners.fitting import fit_path
from seqlab.training_set.preparing import prepare


@pytest.fixture(scope="module")
def notes():
    return demo_corpus.read()[:24]


class Elsewhere:
    """Runs each job as another machine would, and keeps it."""

    def __init__(self):
        self.jobs = []

    def submit(self, function, job):
        self.jobs.append(job)
        function, job = pickle.loads(pickle.dumps((function, job)))
        future = Future()
        future.set_result(pickle.loads(pickle.dumps(function(job))))
        return future


def test_folds_hold_each_document_once_and_keep_groups_whole():
    documents = [Document(f"note {n}", group=f"p{n % 7}") for n in range(30)] + [Document("copy")] * 3
    made = splitting.folds(documents, 4, seed=1)
    assert sorted(d.text for _, test in made for d in test) == sorted(d.text for d in documents)
    for train, test in made:
        assert len(train) + len(test) == 33 and 7 <= len(test) <= 9
        assert not {d.group or d.text for d in train} & {d.group or d.text for d in test}
    assert made == splitting.folds(documents, 4, seed=1) != splitting.folds(documents, 4, seed=2)
    with pytest.raises(DataError, match="no more than the 8 groups"):
        splitting.folds(documents, 9)


def test_a_column_file_is_folded_by_sentences(tmp_path):
    (tmp_path / "a.conll").write_text("".join(f"w{n} B-X\n\n" for n in range(12)))
    made = splitting.folds(seqlab.read(tmp_path / "a.conll"), 3)
    assert [(len(train[0].spans), len(test[0].spans)) for train, test in made] == [(8, 4)] * 3


def test_a_trial_is_what_training_and_scoring_by_hand_gives(notes):
    result = tune(notes, {"scheme": ["bio", "bioes"], "window": [0, 2]}, folds=3)
    for trial in result.trials:
        options = {"scheme": trial.settings["scheme"], "features": seqlab.Features(window=trial.settings["window"])}
        for (train, test), score in zip(splitting.folds(notes, 3), trial.folds, strict=True):
            assert seqlab.evaluate(test, seqlab.train(train, **options).annotate(test)).f1 == score.f1
        if trial is result.best:
            assert result.tagger.to_bytes() == seqlab.train(notes, **options).to_bytes()
    assert result.best.score.f1 == max(trial.score.f1 for trial in result.trials) > 0.3


@pytest.mark.parametrize(
    ("learner", "name", "values"),
    [(seqlab.CRF(tolerance=1e-4), "c2", [0.1, 30, 3]), (seqlab.SSVM(tolerance=0.003), "c", [20, 0.2, 2])],
)
def test_warm_starts_reach_the_scores_of_cold_ones(notes, learner, name, values):
    executor = Elsewhere()
    warm = tune(notes, {name: values}, learner=learner, folds=2, executor=executor).trials
    cold = [tune(notes, {name: value}, learner=learner, folds=2).best.score.f1 for value in values]
    assert len(executor.jobs) == 2 and max(cold) - min(cold) > 0.1
    assert [trial.score.f1 for trial in warm] == pytest.approx(cold, abs=0.02)


@pytest.mark.parametrize("learner", ["crf", "ssvm", "arow"])
def test_threads_and_executors_change_nothing(notes, learner):
    one, *others = (
        tune(notes, learner=learner, folds=2, **how) for how in ({}, {"threads": 2}, {"executor": Elsewhere()})
    )
    assert len(one.trials) == 5
    for other in others:
        assert other.to_dict() == one.to_dict() and other.tagger.to_bytes() == one.tagger.to_bytes()


@pytest.mark.parametrize("learner", ["crf", "ssvm"])
def test_nothing_held_out_reaches_a_folds_models(notes, learner, monkeypatch):
    """Neither new labels nor copies that would lift rare words past the privacy rule change a byte."""
    executor, models = Elsewhere(), []
    tune(notes, learner=learner, folds=2, executor=executor)
    job = executor.jobs[0]
    assert not {d.text for d in job.training} & {d.text for d in job.held_out}

    def recorded(*arguments):
        for value, tagger in fit_path(*arguments):
            models.append(tagger.to_bytes())
            yield value, tagger

    monkeypatch.setattr(jobs, "fit_path", recorded)
    jobs.run_job(job)
    poisoned = [Document(d.text + "!" * n, [Span(0, 4, "new")]) for d in job.training for n in (1, 2, 3)]
    jobs.run_job(job._replace(held_out=poisoned))
    assert models[:5] == models[5:] and len(set(models)) == 5


def test_feature_sets_and_cluster_counts(notes):
    executor, grid = Elsewhere(), {"features": ["base", "clusters", "clusters+thesaurus"], "clusters": [4, 8]}
    result = tune(notes, grid | {"context": False}, unlabelled=notes, keep_rare=True, folds=2, executor=executor)
    used = [job.recipe.features for job in executor.jobs[::2]]
    assert [(f.clusters and len(set(f.clusters.values())), f.thesaurus is not None) for f in used] == [
        (None, False),
        *((count, thesaurus) for thesaurus in (False, True) for count in (4, 8)),
    ]
    assert used[1].clusters is used[3].clusters and "clusters" not in result.trials[0].settings


def test_each_learner_takes_its_own_settings(notes):
    result = tune(notes, {"learner": ["crf", "ssvm"], "c": [1, 2], "c2": 1}, folds=2)
    assert [list(trial.settings.values()) for trial in result.trials] == [["crf", 1], ["ssvm", 1], ["ssvm", 2]]
    assert str(result).count("best") == 1 and "Criterion: exact" in str(result)


def test_messages_come_once(notes, caplog):
    caplog.set_level(logging.INFO, "seqlab")
    tune(notes, folds=2, threads=2)
    assert caplog.text.count("The privacy rule dropped") == 1


def test_a_range_rises_by_one_factor():
    assert list(Range(0.01, 100)) == [0.01, 0.1, 1, 10, 100]
    assert list(Range(1, 3, 9, whole=True)) == [1, 2, 3]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"c": [1]}, "applies to none"),
        ({"c2": [1, -1]}, "c2 must be"),
        ({"c2": ["big"]}, "wrong kind"),
        ({"window": [1.5]}, "a whole number"),
        ({"context": ["maybe"]}, "yes or no"),
        ({"scheme": [3]}, "no scheme"),
        ({"c2": []}, "no values"),
        ({"scheme": ["bio", "xyz"]}, "no scheme"),
        ({"clusters": [10]}, "plain text"),
        ({"features": ["terms"]}, "needs terms"),
        ({"features": ["most"]}, "a feature set is"),
        ({"c1": range(200), "c2": range(200)}, "past the limit"),
    ],
)
def test_a_wrong_grid_is_refused_before_any_work(notes, grid, message):
    executor = Elsewhere()
    with pytest.raises(ValueError, match=message):
        tune(notes, grid, folds=2, executor=executor)
    assert not executor.jobs


def test_no_job_reads_a_term_list(notes, tmp_path):
    class Remote(Elsewhere):
        def submit(self, function, job):
            (tmp_path / "terms.txt").unlink(missing_ok=True)
            return super().submit(function, job)

    (tmp_path / "terms.txt").write_text("chest pain\naspirin\n")
    features = seqlab.Features(terms=[tmp_path / "terms.txt"], context=False)
    expected = seqlab.train(notes, features=features).to_bytes()
    assert tune(notes, {"c2": 1.0}, features=features, folds=2, executor=Remote()).tagger.to_bytes() == expected


def test_a_path_of_penalties_heeds_the_weights_of_sentences(notes):
    """The preset deid gives its restyled copies less weight."""
    learner, weights = seqlab.SSVM(c=2, tolerance=0.001), [1, 0] * 6
    [(_, on_path)] = fit_path(learner, prepare(notes[:12], weights=weights), [2])
    warm, cold = on_path.transitions, seqlab.train(notes[:12], learner=learner, weights=weights).transitions
    assert warm / abs(warm).max() == pytest.approx(cold / abs(cold).max(), abs=0.05)

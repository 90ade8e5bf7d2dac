"""The drop-in for python-crfsuite, with python-crfsuite as the oracle."""

import gc
import pickle
import subprocess
import sys
import threading
import time

import numpy as np
import pycrfsuite as oracle
import pytest

import seqlab
from seqlab.compat import pycrfsuite as ours
from toy_sequences import LABELS, opened, rare_entities, toy_sequences, trained

X, Y = toy_sequences(40)
ALGORITHMS = ["lbfgs", "l2sgd", "ap", "pa", "arow"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("modèle") / "theirs"
    trained(oracle, path, X, Y)
    return path


def both(tmp_path, *arguments, **options):
    """Each package's trainer, and what python-crfsuite reads in its model."""
    for package in (ours, oracle):
        trainer = trained(package, tmp_path / package.__name__, *arguments, **options)
        yield trainer, opened(oracle, tmp_path / package.__name__).info()


@pytest.mark.parametrize("maker", [ours, oracle])
def test_both_read_either_model_alike(maker, tmp_path):
    trained(maker, tmp_path / "model", X, Y, params={"c1": 0.05})
    a, b, estimator = (
        opened(ours, tmp_path / "model"),
        opened(oracle, tmp_path / "model"),
        seqlab.load(tmp_path / "model"),
    )
    assert a.labels() == b.labels() == estimator.classes_
    assert vars(a.info()) == vars(b.info())
    assert estimator.state_features_ == pytest.approx(b.info().state_features, abs=1e-6)
    a.dump(tmp_path / "a"), b.dump(str(tmp_path / "b"))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    for xseq, yseq in zip(*toy_sequences(30, seed=1), strict=True):
        assert a.tag(xseq) == b.tag(xseq) == a.tag() == estimator.predict([xseq])[0]
        assert a.probability(yseq) == pytest.approx(b.probability(yseq), rel=1e-4)
        for at, label in enumerate(yseq):
            assert a.marginal(label, at) == pytest.approx(b.marginal(label, at), abs=1e-5)


def test_names_of_every_length_are_found_by_crfsuite(tmp_path):
    names = ["é"[: size % 2] + "x" * size for size in range(40)] + [b"\xff\xfe", b"a\x80"]
    xseq, yseq = [[name] for name in names], [f"L{number % 7}" for number in range(len(names))]
    trained(ours, tmp_path / "model", [[item] for item in xseq], [[label] for label in yseq], params={"c2": 0.01})
    for package in (ours, oracle):
        assert opened(package, tmp_path / "model").tag(xseq) == yseq


def test_items():
    xseq = [["a", b"b"], {"a": "x", "e": "", "n": 0.1, "t": True, "f": False, b"k": b"v"}, [], "ab"]
    xseq += [{"p": {"q": {"r": 2}, "s": ["t"], "u": {"v"}}}]
    sequence = ours.ItemSequence(pyseq=xseq)
    assert sequence.items() == oracle.ItemSequence(xseq).items() == ours.ItemSequence(sequence).items()
    assert len(sequence) == 5 and repr(sequence) == repr(oracle.ItemSequence(xseq))


def test_an_item_sequence_stands_for_its_items(model, tmp_path):
    sequences = list(map(ours.ItemSequence, X))
    trained(ours, tmp_path / "a", sequences, Y), trained(ours, tmp_path / "b", map(iter, X), map(tuple, Y))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    tagger = opened(ours, model)
    assert list(map(tagger.tag, sequences)) == list(map(tagger.tag, X))


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"c1": 0.3, "c2": 0.05},
        {"feature.minfreq": 2.5, "feature.possible_states": True, "feature.possible_transitions": True},
        {"feature.possible_states": True},
        {"feature.possible_transitions": True},
    ],
)
def test_the_settings_mean_the_same(params, tmp_path):
    (a, found), (b, expected) = both(tmp_path, X, Y, params=params)
    assert a.logparser.featgen_num_features == b.logparser.featgen_num_features
    assert a.logparser.last_iteration["loss"] == pytest.approx(b.logparser.last_iteration["loss"], rel=3e-4)
    for name in ("state_features", "transitions"):
        weights, right = getattr(found, name), getattr(expected, name)
        assert max(abs(weights.get(pair, 0) - right.get(pair, 0)) for pair in weights | right) < 0.1
        assert "c1" in params or weights.keys() == right.keys()
    assert "c1" in params or found.attributes == expected.attributes


@pytest.mark.parametrize(
    ("algorithm", "params"), [("lbfgs", {"c1": 0.1, "c2": 0.1}), ("l2sgd", {"max_iterations": 60})]
)
def test_the_stochastic_solver_reaches_their_objective(algorithm, params, tmp_path):
    (a, found), (b, expected) = both(tmp_path, *toy_sequences(700), algorithm, params)
    assert a.logparser.last_iteration["loss"] < 1.001 * b.logparser.last_iteration["loss"]
    assert found.transitions.keys() == expected.transitions.keys()


@pytest.mark.parametrize("limit", [10, 30])
@pytest.mark.parametrize("count", [20, 300])
@pytest.mark.parametrize("penalties", [{"c1": 0.1, "c2": 0.1}, {"c2": 0.02}, {"c1": 1, "c2": 0.001}])
def test_a_limit_leaves_it_no_worse_than_crfsuite(penalties, count, limit, tmp_path):
    params = penalties | {"max_iterations": limit}
    (a, _), (b, _) = both(tmp_path, *rare_entities(count), params=params)
    assert a.logparser.last_iteration["loss"] <= (1 + 1e-5) * b.logparser.last_iteration["loss"]


def test_the_usual_settings_on_much_data_end_below_crfsuite(tmp_path):
    (a, _), (b, _) = both(tmp_path, *rare_entities(2800), params={"c1": 0.1, "c2": 0.1, "max_iterations": 100})
    assert a.logparser.last_iteration["loss"] <= b.logparser.last_iteration["loss"]


@pytest.mark.parametrize(
    ("algorithm", "params"),
    [
        ("ap", {}),
        ("pa", {"c": 0.05}),
        ("pa", {"type": 2, "averaging": False}),
        ("pa", {"type": 0, "error_sensitive": False}),
        ("arow", {"variance": 0.5, "gamma": 3}),
    ],
)
def test_online_learners_make_the_same_updates(algorithm, params, tmp_path):
    """On one sequence there is nothing to shuffle."""
    random = np.random.default_rng(0)
    xseq, yseq = [dict(zip("abc", row, strict=True)) for row in random.random((14, 3)).tolist()], Y[0] + LABELS * 3
    (a, found), (b, expected) = both(tmp_path, [xseq], [yseq[:14]], algorithm, params | {"max_iterations": 5})
    assert found.state_features == pytest.approx(expected.state_features, abs=1e-4)
    for key in ("loss", "feature_norm")[: 1 + (algorithm != "pa")]:
        assert a.logparser.last_iteration[key] == pytest.approx(b.logparser.last_iteration[key], rel=1e-4)


def test_a_holdout_group(tmp_path):
    groups = [number % 3 for number in range(len(X))]
    (a, found), (b, expected) = both(tmp_path, X, Y, groups=groups, holdout=1)
    assert found.state_features.keys() == expected.state_features.keys()
    last, right = a.logparser.last_iteration, b.logparser.last_iteration
    assert last.keys() == right.keys()
    for key in ("scores", "avg_precision", "avg_recall", "avg_f1", "item_accuracy", "instance_accuracy_float"):
        assert last[key] == right[key]


def test_rules_for_stopping(tmp_path):
    def iterations(algorithm="lbfgs", **params):
        return len(trained(ours, "", X, Y, algorithm, params).logparser.iterations)

    assert iterations(max_iterations=3) == iterations("ap", max_iterations=3) == 3
    assert iterations(max_iterations=0) == iterations() > iterations(delta=0.1, period=2)
    assert iterations(epsilon=0.5) < iterations() <= iterations(epsilon=0, delta=0)
    assert iterations("ap", epsilon=0.5) < iterations("ap") == 100


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "Averaged-Perceptron", "PASSIVE-AGGRESSIVE"])
def test_parameters(algorithm):
    a, b = ours.Trainer(algorithm), oracle.Trainer(algorithm)
    for trainer in (a, b):
        trainer.set_params({"max_iterations": "7", "feature.possible_states": 1, "feature.minfreq": np.int64(2)})
    assert repr(a.get_params()) == repr(b.get_params()) and a.params() == b.params()
    assert all(map(a.help, a.params()))
    for call in (lambda: a.get("no"), lambda: a.set("no", 1), lambda: a.help("no"), lambda: a.select("no")):
        with pytest.raises(ValueError, match="no"):
            call()
    with pytest.raises(ValueError, match="max_iterations"):
        a.set("max_iterations", "many")
    a.select("ap" if algorithm == "lbfgs" else "lbfgs")
    assert a.get("max_iterations") != 7


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_hooks_come_in_the_same_order(algorithm, tmp_path, capsys):
    def events(package, verbose):
        calls = []
        names = [name for name in dir(oracle.Trainer) if name.startswith("on_")]
        hooks = {name: lambda _, log, *more, name=name: calls.append((name, len(more))) for name in names}
        trainer = type("Hooked", (package.Trainer,), hooks)(algorithm, {"max_iterations": 2}, verbose)
        trainer.append(X[0], Y[0]), trainer.append(X[1], Y[1])
        trainer.train(str(tmp_path / "model"))
        return calls, trainer.logparser

    (calls, log), (expected, their_log) = events(ours, True), events(oracle, True)
    assert calls == expected and events(ours, False)[0] == []
    assert log.last_iteration.keys() >= their_log.last_iteration.keys() and log.training_seconds >= 0
    trainer = ours.Trainer(algorithm)
    trainer.append(X[0], Y[0])
    trainer.train(tmp_path / "model")
    assert capsys.readouterr().out == "".join(trainer.logparser.log)


def test_the_state_of_a_tagger(model):
    tagger = ours.Tagger()
    assert tagger
    for call in (tagger.tag, tagger.labels, tagger.info):
        with pytest.raises(ValueError, match="not opened"):
            call()
    with tagger.open(model) as same:
        assert same is tagger and tagger.tag() == tagger.tag([]) == []
        tagger.set(X[0])
        with pytest.raises(FileNotFoundError):
            tagger.open(model.with_name("none"))
        with pytest.raises(ValueError, match="not a model of CRFsuite"):
            tagger.open(__file__)
        for error, call in [
            (ValueError, lambda: tagger.marginal("O", -1)),
            (ValueError, lambda: tagger.marginal("O", len(X[0]))),
            (ValueError, lambda: tagger.probability([*Y[0], "O"])),
            (RuntimeError, lambda: tagger.marginal("?", 0)),
        ]:
            with pytest.raises(error):
                call()
        assert tagger.tag() == opened(oracle, model).tag(X[0])
    with pytest.raises(ValueError):
        tagger.tag(X[0])


def test_tagging_imports_no_numpy(model):
    program = (
        "import sys; from seqlab.compat.pycrfsuite import Tagger as T; t = T(); t.open(sys.argv[1]); t.tag([['a']])"
    )
    subprocess.run([sys.executable, "-c", f"{program}; assert 'numpy' not in sys.modules", model], check=True)


# The faults of python-crfsuite that the drop-in must not have. Damaged models are in tests/formats.


def test_no_useless_or_missing_model(tmp_path):
    with pytest.raises(ValueError, match="nothing to train on"):
        trained(ours, tmp_path / "model", [[]], [[]])
    with pytest.raises(ValueError, match="held out"):
        trained(ours, tmp_path / "model", X, Y, holdout=0)
    with pytest.raises(OSError):
        trained(ours, tmp_path / "no" / "model", X, Y)
    assert not list(tmp_path.iterdir())


def test_no_setting_is_passed_over():
    with pytest.raises(ValueError, match="the group 7 has no sequence"):
        trained(ours, "", X, Y, holdout=7)
    with pytest.raises(TypeError):
        trained(ours, "", X, Y, holdout=0.5)
    for algorithm, name in [("lbfgs", "epsilon"), ("lbfgs", "delta"), ("l2sgd", "period"), ("ap", "epsilon")]:
        with pytest.raises(ValueError, match=f"{name} must be 0 or more"):
            trained(ours, "", X, Y, algorithm, {name: -1})


def test_a_model_with_no_weights_left(tmp_path):
    trained(ours, tmp_path / "model", X, Y, params={"c1": 1e6})
    assert opened(ours, tmp_path / "model").tag(X[0]) == opened(oracle, tmp_path / "model").tag(X[0])
    trained(oracle, tmp_path / "model", X, Y, params={"c1": 1e6})
    assert seqlab.load(tmp_path / "model").predict(X[:1]) == [[Y[0][0]] * len(X[0])]


def test_the_bytes_of_a_model_are_not_borrowed(model):
    tagger, content = ours.Tagger(), bytearray(model.read_bytes())
    tagger.open_inmemory(content)
    content[:] = bytes(len(content))
    gc.collect()
    assert list(map(tagger.tag, X)) == list(map(opened(oracle, model).tag, X))


@pytest.mark.parametrize("value", [float("nan"), float("inf"), None])
def test_values_that_are_no_numbers(value, model, tmp_path):
    trainer, bad = ours.Trainer(verbose=False), [{"new": 1}, {"age": value}]
    trainer.append(X[0], Y[0])
    with pytest.raises(ValueError, match="sequence 1, token 1"):
        trainer.append(bad, ["NEW", "NEW"])
    with pytest.raises(ValueError, match="sequence 1: it has 1 tokens but 2 labels"):
        trainer.append(bad[:1], ["NEW", "NEW"])
    with pytest.raises(ValueError, match="token 1"):
        opened(ours, model).tag(bad)
    trainer.train(tmp_path / "a"), trained(ours, tmp_path / "b", X[:1], Y[:1])
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_large_values(model):
    tagger = opened(ours, model)
    tagger.set([{"size": 1e6}, {"word:wörd1": 1e6}])
    for at in (0, 1):
        assert sum(tagger.marginal(label, at) for label in LABELS) == pytest.approx(1)


def test_negative_and_dense_values(tmp_path):
    trained(ours, tmp_path / "a", [[{"0": -1}], [{"0": 1}]], [["A"], ["B"]])
    trained(ours, tmp_path / "b", [np.array([[-1.0]]), np.array([[1.0]])], [["A"], ["B"]])
    assert opened(ours, tmp_path / "a").info().state_features.keys() == {("0", "A"), ("0", "B")}
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_odd_characters(tmp_path):
    names, labels = ["a\nb", "x --> y", "a\0b", "a\0c", "\ud800"], ["B-药", "a\nb", "c: (1", "d\0", ""]
    xs, ys = [[[name]] for name in names] * 2, [[label] for label in labels] * 2
    log = trained(ours, tmp_path / "modèle", xs, ys, groups=[0] * 5 + [1] * 5, holdout=1).logparser
    tagger = opened(ours, tmp_path / "modèle")
    assert list(tagger.info().state_features) == list(zip(names, labels, strict=True))
    assert list(map(tagger.tag, xs)) == ys == seqlab.load(tmp_path / "modèle").predict(xs)
    assert list(log.last_iteration["scores"]) == labels


def test_each_thread_has_its_own_sequence(model):
    tagger, barrier, found = opened(ours, model), threading.Barrier(8), {}

    def work(number, wait):
        tagger.set(X[number] * 200)
        wait()
        found[number] = tagger.marginal("O", 0), tagger.tag()

    threads = [threading.Thread(target=work, args=(number, barrier.wait)) for number in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    together = dict(found)
    for number in range(8):
        work(number, lambda: None)
    assert together == found


def test_threads_append_to_one_trainer(tmp_path):
    class Slow(str):
        """Lets the other threads run between the reading of a sequence and that of its labels."""

        def __hash__(self):
            time.sleep(1e-4)
            return str.__hash__(self)

    def work(number):
        for _ in range(20):
            trainer.append([[f"w{number}"]] * (number + 1), [Slow(number)] * (number + 1))

    trainer = ours.Trainer(verbose=False)
    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    trainer.train(tmp_path / "model")
    assert opened(ours, tmp_path / "model").info().state_features.keys() == {(f"w{n}", str(n)) for n in range(4)}


def test_a_program_ends_while_daemon_threads_tag(model):
    program = """if True:
        import sys, threading
        from seqlab.compat.pycrfsuite import Tagger
        tagger, started = Tagger(), threading.Barrier(4)
        tagger.open(sys.argv[1])
        def work(xseq=[["a"] * 10] * 3000):
            started.wait()
            while True:
                tagger.tag(xseq)
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        started.wait()
        threading.Event().wait(0.1)
    """
    subprocess.run([sys.executable, "-c", program, model], check=True)


def test_a_value_that_calls_the_tagger_is_refused(model):
    tagger = opened(ours, model)
    sly = type("Sly", (), {"__iter__": lambda _: map(tagger.tag, X)})
    with pytest.raises(RuntimeError, match="called again"):
        tagger.tag([["a"], sly()])
    assert tagger.tag(X[0])


def test_a_tagger_is_pickled(model):
    assert pickle.loads(pickle.dumps(opened(ours, model))).tag(X[0]) == opened(oracle, model).tag(X[0])
    with pytest.raises(ValueError, match="not opened"):
        pickle.loads(pickle.dumps(ours.Tagger())).labels()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_training_repeats(algorithm, tmp_path):
    trainer = trained(ours, tmp_path / "a", X[:30], Y[:30], algorithm)
    trainer.train(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    trainer.clear()
    with pytest.raises(ValueError):
        trainer.train(tmp_path / "b")

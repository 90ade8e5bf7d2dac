"""The drop-ins for python-crfsuite, sklearn-crfsuite and CRF++, beside the tools themselves."""

import importlib
import math
import time
from functools import partial

import chunking
import corpora
from harness.processes import call, timed

SETTINGS = {"default": {}, "typical": {"c1": 0.1, "c2": 0.1, "max_iterations": 100}}
CORPORA = {
    "conll": ("CoNLL-2000", ("conll2000/train.txt.xz",)),
    "ncbi": ("NCBI-disease", ("ncbi-disease/bio.tar.xz", "bio/train.tsv")),
}
TRAININGS = [("conll", "Trainer"), ("conll", "CRF.fit"), ("ncbi", "Trainer")]


def examples(corpus, path, *, dicts=False):
    """X and y. CRFsuite joins a key to its string with a colon, which restores each attribute."""
    if corpus == "conll":
        X, y = zip(*chunking.read(path), strict=True)
    else:
        from crfsuite_baseline import features

        split = [(doc, tokens) for doc in corpora.read_columns(path) for tokens in corpora.sentences(doc, True)]
        X = [features([doc.text[a:b] for a, b in tokens]) for doc, tokens in split]
        y = [corpora.to_bioes(tokens, doc.spans) for doc, tokens in split]
    if dicts:
        X = [[dict(attribute.split(":", 1) for attribute in token) for token in x] for x in X]
    return list(X), list(y)


def package(name, ours):
    return importlib.import_module(f"seqlab.compat.{name}" if ours else name)


# Training.


def train(ours, interface, corpus, path, settings, model):
    X, y = examples(corpus, path, dicts=interface == "CRF.fit")
    clock = time.perf_counter if ours else time.process_time
    if interface == "CRF.fit":
        crf = package("sklearn_crfsuite", ours).CRF(**settings, model_filename=str(model))
        return {"seconds": timed(crf.fit, X, y, clock=clock)[0]}
    trainer = package("pycrfsuite", ours).Trainer(params=settings, verbose=False)
    started = clock()
    for xseq, yseq in zip(X, y, strict=True):
        trainer.append(xseq, yseq)
    trainer.train(str(model))
    return {"seconds": clock() - started}


def objective(corpus, path, settings, model):
    """Computed by python-crfsuite, whoever wrote the model."""
    tagger, loss = package("pycrfsuite", False).Tagger(), 0.0
    tagger.open(str(model))
    for xseq, yseq in zip(*examples(corpus, path), strict=True):
        tagger.set(xseq)
        loss -= math.log(tagger.probability(yseq))
    info = tagger.info()
    weights = [*info.state_features.values(), *info.transitions.values()]
    penalty = sum(settings.get("c1", 0) * abs(w) + settings.get("c2", 1) * w * w for w in weights)
    return {"objective": loss + penalty}


def training_job(corpus, interface, setting):
    return f"{'fit' if interface == 'CRF.fit' else 'trainer'}-{corpus}-{setting}"


def model_of(bench, job, ours):
    return bench.folder / f"{job}{'-seqlab' * ours}.crfsuite"


def crfsuite_training(corpus, interface, setting, bench):
    model = model_of(bench, training_job(corpus, interface, setting), False)
    return call(train, False, interface, corpus, bench.corpus(*CORPORA[corpus][1]), SETTINGS[setting], model)


PEER_JOBS = {
    training_job(*training, setting): partial(crfsuite_training, *training, setting)
    for training in TRAININGS
    for setting in SETTINGS
}

"""The usual python-crfsuite pipeline as a program. Usage: train COLUMNS MODEL, or tag MODEL NOTES [confidence]."""

import json
from pathlib import Path

import pycrfsuite

import corpora
from crfsuite_baseline import features

SETTINGS = {"c1": 0.02, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}


def train(sentences, labels, model, algorithm="lbfgs", settings=SETTINGS, package=pycrfsuite):
    trainer = package.Trainer(algorithm, settings, verbose=False)
    for words, row in zip(sentences, labels, strict=True):
        trainer.append(features(words), row)
    trainer.train(str(model))


def opened(model, package=pycrfsuite):
    tagger = package.Tagger()
    tagger.open(str(model))
    return tagger


def tag(tagger, text, confidence=False):
    spans = []
    for tokens in corpora.sentences(corpora.Doc("", text, ())):
        labels = tagger.tag(features([text[start:end] for start, end in tokens]))
        spans += corpora.to_spans(tokens, labels)
        if confidence:
            spans += [tagger.marginal(label, at) for at, label in enumerate(labels) if label != "O"]
    return spans


def texts(path):
    if path.is_dir():
        return (file.read_text("utf-8") for file in sorted(path.glob("*.txt")))
    return (json.loads(line)["text"] for line in path.read_text("utf-8").splitlines())


def main(job, first, second, confidence=False):
    if job == "train":
        blocks = Path(first).read_text("utf-8").strip().split("\n\n")
        rows = [[line.split("\t") for line in block.split("\n")] for block in blocks]
        train(([row[0] for row in block] for block in rows), ([row[-1] for row in block] for block in rows), second)
    else:
        tagger = opened(first)
        for text in texts(Path(second)):
            print(json.dumps({"text": text, "spans": tag(tagger, text, confidence)}))

"""Small invented sequences with every kind of item that python-crfsuite takes."""

import random

LABELS = ["O", "B-DRUG", "I-DRUG", "B-药", "B-DOSE"]


def toy_sequences(count, seed=0):
    chance, X, y = random.Random(seed), [], []
    for _ in range(count):
        codes = [chance.randrange(len(LABELS))]
        for _ in range(chance.randrange(6)):
            codes.append((codes[-1] + chance.choice([0, 1, 1, 2])) % len(LABELS))
        words = [f"wörd{chance.randrange(4) + 3 * code}" for code in codes]
        X.append(
            [
                {
                    "word": word,
                    "bias": 1.0,
                    "even": word[-1] in "02468",
                    "size": round(chance.random() + 0.1 * code, 2),
                    "previous": {"word": words[at - 1], "tail": [words[at - 1][-1]]} if at else False,
                }
                for at, (word, code) in enumerate(zip(words, codes, strict=True))
            ]
        )
        y.append([LABELS[code] for code in codes])
    return X, y


def rare_entities(count, seed=0):
    """Sentences of 20 tokens, mostly O, with some features that nearly all share. Such data is slow to converge."""
    chance, X, y = random.Random(seed), [], []
    for _ in range(count):
        labels = ["O"]
        while len(labels) < 20:
            labels.append(chance.choices("OBI", (96, 4, 0) if labels[-1] == "O" else (45, 0, 55))[0])
        words = [int(2000 ** chance.random()) + 1500 * (label != "O" and chance.random() < 0.8) for label in labels]
        X.append(
            [
                ["bias", f"w={word}", f"end={word % 97}", f"a={word % 19 > 0}", f"b={word % 23 > 0}", f"p={before}"]
                for word, before in zip(words, [0, *words], strict=False)
            ]
        )
        y.append(labels)
    return X, y


def trained(package, path, X, y, algorithm=None, params=None, groups=None, holdout=-1):
    """A trainer of either package, after it has written `path`."""
    trainer = package.Trainer(algorithm, params, verbose=False)
    for number, (xseq, yseq) in enumerate(zip(X, y, strict=True)):
        trainer.append(xseq, yseq, groups[number] if groups else 0)
    trainer.train(str(path), holdout)
    return trainer


def opened(package, path):
    tagger = package.Tagger()
    tagger.open(str(path))
    return tagger


def toy_columns(count, seed=0):
    """The same sequences as a data file of CRF++: a word, its last character and the label."""
    X, y = toy_sequences(count, seed)
    return "".join(
        "".join(f"{token['word']} {token['word'][-1]} {label}\n" for token, label in zip(*pair, strict=True)) + "\n"
        for pair in zip(X, y, strict=True)
    )

"""Small, usual sets of features for the estimators and the drop-ins, and parts of speech to learn with them."""


def tutorial(words):
    """Those of sklearn-crfsuite's tutorial, less the parts of speech. Nearly all tokens share several of them."""
    rows = []
    for at, word in enumerate(words):
        row = ["bias", f"word={word.lower()}", f"end3={word[-3:]}", f"end2={word[-2:]}"]
        row += [f"upper={word.isupper()}", f"title={word.istitle()}", f"digit={word.isdigit()}"]
        for step in (-1, 1):
            if 0 <= at + step < len(words):
                near = words[at + step]
                row += [f"{step}word={near.lower()}", f"{step}title={near.istitle()}", f"{step}upper={near.isupper()}"]
            else:
                row.append(f"{step}edge")
        rows.append(row)
    return rows


def word_only(words):
    return [[word] for word in words]


def examples(path, features, tokens=None):
    """X and y of a CoNLL-U file or one of two columns: the first sentences that hold so many tokens, or all."""
    X, y, count = [], [], 0
    word, label = (1, 3) if path.suffix == ".conllu" else (0, 1)
    for block in path.read_text().strip().split("\n\n"):
        rows = [row for line in block.split("\n") if (row := line.split("\t"))[0].isdigit() or not word]
        X.append(features([row[word] for row in rows]))
        y.append([row[label] for row in rows])
        count += len(rows)
        if tokens and count >= tokens:
            break
    return X, y

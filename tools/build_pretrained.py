"""Builds the model that comes with seqlab, and prints the scores for its card, docs/pretrained.md.

SEQLAB_DATA names the folder of corpora (bench/README.md). Only public domain, CC0 and CC BY files are read.
"""

import os
from pathlib import Path

import seqlab

DATA = Path(os.environ["SEQLAB_DATA"])
OUTPUT = Path(__file__).parents[1] / "src/seqlab/pretrained_models/en-disease-chemical.seqlab"
PLAIN_TEXT = [*(f"pmc-rct-{number}" for number in range(1, 7)), "medquad", "aci-bench-notes"]
TERM_LISTS = ["HumanDO.tsv", "drugbank_vocabulary.csv"]
MOST_BYTES = 5_000_000
THREADS = os.cpu_count() or 1


def bc5cdr(*splits):
    return seqlab.read([DATA / f"bc5cdr/CDR_{split}Set.PubTator.txt.xz" for split in splits])


def main():
    paths = [DATA / f"unlabelled-en/{name}.txt.xz" for name in PLAIN_TEXT]
    # To fit the size there is no thesaurus, and features that occur once are dropped. The privacy rule stays on
    # for the plain text, whose rare words would only take room.
    features = seqlab.Features(
        clusters=seqlab.words.brown(paths, min_count=3, threads=THREADS),
        terms=[DATA / f"termlists/{name}.xz" for name in TERM_LISTS],
        sections=False,
    )
    training = bc5cdr("Training", "Development")
    tagger = seqlab.train(training, learner=seqlab.CRF(min_count=2), features=features, keep_rare=True, threads=THREADS)
    if (size := len(tagger.to_bytes())) > MOST_BYTES:
        raise SystemExit(f"the model has {size:,} bytes, past the limit of {MOST_BYTES:,}")
    tagger.save(OUTPUT)
    print(f"{size:,} bytes\n{seqlab.evaluate(bc5cdr('Test'), tagger.annotate(bc5cdr('Test')))}")


if __name__ == "__main__":
    main()

"""Makes the main tables of Tang et al. (2013) and Liu et al. (2017) for any corpus that seqlab reads.

Each model's predictions are saved as they are made, so the same command resumes. docs/papers.md has examples.
"""

import hashlib
import inspect
import itertools
import json
import logging
import os
import sys
import time
from functools import cached_property
from pathlib import Path

import click

import seqlab
from seqlab import splitting
from seqlab.base.file_writing import replacing
from seqlab.base.layout import percent
from seqlab.cli import options
from seqlab.cli.inputs import read_all
from seqlab.cli.messages import logger, show_messages
from seqlab.cli.training_options import terms_named
from seqlab.formats import input_files
from seqlab.training_set.recipe import Recipe
from seqlab.training_set.resources import SharedTerms

LEARNERS = {"SSVM": "ssvm", "CRF": "crf"}
SCHEMES = {"BIO": "bio", "BIESO": "bioes"}
FEATURES = {"base": (), "clusters": ("clusters",), "thesaurus": ("thesaurus",), "both": ("clusters", "thesaurus")}
NETWORKS = {"LSTM, words only": "none", "+ character LSTM": "lstm", "+ character CNN": "cnn", "+ both": "both"}
USUAL_EVENT = {"modality": "FACTUAL", "polarity": "POS"}  # the 2012 scorer compares these too
MOST_TYPES_SHOWN = 7
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def digest(*values):
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def digest_of_files(paths):
    return digest([hashlib.sha256(Path(path).read_bytes()).hexdigest() for path in paths])


class Study:
    """One corpus, what is known besides, and the folder in which results are kept under a digest of their inputs."""

    def __init__(self, splits, given):
        self.splits, self.given = splits, given
        self.gold = [document for _, test in splits for document in test]
        terms = SharedTerms.of(list(map(terms_named, given["terms"])))
        self.known = seqlab.Features(terms=terms, taggers=list(map(seqlab.Tagger.load, given["pos"])))
        self.common = {
            "keep_rare": True,
            "threads": given["threads"],
            "seed": given["seed"],
            "progress": sys.stderr.isatty(),
        }
        parts = [
            [[d.text, d.group, [s.to_dict() for s in d.spans], d.tokens and d.tokens.columns] for d in part]
            for split in splits
            for part in split
        ]
        self._data = digest(parts, given["seed"], seqlab.__version__)
        self.known_digest = digest(
            digest_of_files([*(file for one in terms for file in one.files()), *given["pos"]]), given["terms"]
        )
        self.text_digest = digest_of_files(input_files(given["unlabelled"]))
        self._texts, self._words = {}, {}
        given["results"].mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold the plain text's words

    @cached_property
    def tokenizer(self):
        return seqlab.Tokenizer.matching(self.splits[0][0])

    def words(self, kind, tokenizer, make, **settings):
        """Representations that are learned from the plain text. They are always used as their file holds them."""
        key = digest(self.text_digest, tokenizer.to_dict(), settings)
        path = self.given["results"] / f"{kind.__name__.lower()}-{key}.txt"
        if not path.exists():
            click.echo(f"Learning {kind.__name__.lower()} from the plain text", err=True)
            work = {"threads": self.given["threads"], "progress": sys.stderr.isatty()}
            if tokenizer not in self._texts:
                paths = list(map(Path, self.given["unlabelled"]))
                self._texts[tokenizer] = seqlab.words.PlainText(
                    paths, min_count=3, tokenizer=tokenizer, keep_rare=True, **work
                )
            make(self._texts[tokenizer], **work, **settings).save(path)
        if path not in self._words:
            self._words[path] = kind.read(path)
        return self._words[path]

    def predictions(self, title, inputs, train):
        """train(documents, path for a checkpoint) gives a tagger. Only the offsets and types that it finds are kept."""
        predicted = []
        for number, (training, test) in enumerate(self.splits):
            path = self.given["results"] / f"run-{digest(self._data, number, title, inputs)}.json"
            if not path.exists():
                click.echo(f"Training {title}" + f", fold {number + 1}" * (len(self.splits) > 1), err=True)
                started = time.process_time()
                tagger = train(training, path.with_suffix(".checkpoint"))
                spans = [[[s.start, s.end, s.label] for s in document.spans] for document in tagger.annotate(test)]
                run = {"title": title, "training": tagger.model.layer.training, "spans": spans}
                with replacing(path) as stream:
                    stream.write(json.dumps(run | {"processor_seconds": time.process_time() - started}).encode())
                path.with_suffix(".checkpoint").unlink(missing_ok=True)
            for document, spans in zip(test, json.loads(path.read_text())["spans"], strict=True):
                predicted.append(document.replace(spans=[seqlab.Span(*span, attributes=USUAL_EVENT) for span in spans]))
        return predicted

    def linear(self, title, inputs, features, **settings):
        """A CRF or an SSVM, whose penalty is chosen by cross-validation on its training documents."""
        folds, criterion = self.given["tuning_folds"], self.given["criteria"][0]

        def train(documents, _):
            chosen = {"features": features(), **settings, **self.common}
            if folds:
                return seqlab.tune(documents, folds=folds, criterion=criterion, **chosen).tagger
            return seqlab.train(documents, **chosen)

        return self.predictions(title, [self.known_digest, folds, folds and criterion, inputs], train)


def first_paper(study):
    given, words = study.given, seqlab.words
    makers = {
        "clusters": lambda: study.words(words.Clusters, study.tokenizer, words.brown, clusters=given["clusters"]),
        "thesaurus": lambda: study.words(words.Thesaurus, study.tokenizer, words.thesaurus, seed=given["seed"]),
    }
    kinds = FEATURES if given["unlabelled"] else {"base": ()}
    runs = {
        f"{learner}, {scheme}, {name}": study.linear(
            f"{learner}, {scheme}, {name}",
            kinds[name] and [study.text_digest, given["clusters"]],
            lambda name=name: study.known._replace(**{kind: makers[kind]() for kind in kinds[name]}),
            learner=LEARNERS[learner],
            scheme=SCHEMES[scheme],
            preset="tang2013",
        )
        for learner, scheme, name in itertools.product(LEARNERS, SCHEMES, kinds)
    }
    contrasts = [
        *((f"CRF, {rest}", f"SSVM, {rest}") for rest in ("BIO, base", "BIESO, base", "BIESO, both")),
        *((f"{learner}, BIO, base", f"{learner}, BIESO, base") for learner in LEARNERS),
        *(("SSVM, BIESO, base", f"SSVM, BIESO, {name}") for name in ("clusters", "thesaurus", "both")),
        ("CRF, BIESO, base", "CRF, BIESO, both"),
    ]
    report(study, "Tang et al. (2013)", runs, [pair for pair in contrasts if pair[1] in runs])


def second_paper(study):
    given, words = study.given, seqlab.words
    network = {name: given[name] for name in ("epochs", "optimizer", "learning_rate", "batch_size")}
    vector_settings = {"dimension": 50, "epochs": given["vector_epochs"], "seed": given["seed"]}
    source = digest_of_files([given["vectors"]]) if given["vectors"] else [study.text_digest, vector_settings]

    def vectors():
        if given["vectors"] or not given["unlabelled"]:
            return given["vectors"]
        return study.words(words.Vectors, seqlab.Tokenizer("liu2017"), words.vectors, **vector_settings)

    runs = {"CRF": study.linear("CRF", None, lambda: study.known, learner="crf", preset="liu2017")}
    for title, characters in NETWORKS.items():

        def train(documents, checkpoint, characters=characters):
            learner = seqlab.LSTM(characters=characters, checkpoint=checkpoint, **network)
            features = seqlab.Features(vectors=vectors())
            return seqlab.train(documents, learner=learner, features=features, preset="liu2017", **study.common)

        runs[title] = study.predictions(title, [source, network], train)
    plain, *spelled = NETWORKS
    contrasts = [*(("CRF", title) for title in (plain, spelled[0])), *((plain, title) for title in spelled)]
    report(study, "Liu et al. (2017)", runs, contrasts)


def print_table(header, rows, names=1):
    lines = [header, ["---"] * names + ["--:"] * (len(header) - names), *rows]
    for cells in lines:
        print("| " + " | ".join(seqlab.document.printable(cell).replace("|", "\\|") for cell in cells) + " |")
    print(flush=True)


def report(study, title, runs, contrasts):
    first, *others = study.given["criteria"]
    scores = {name: seqlab.evaluate(study.gold, found, criterion=first, breakdown=True) for name, found in runs.items()}
    sample = next(iter(scores.values()))
    types = [label for label, score in sample.labels.items() if score.gold]
    types = types if 1 < len(types) <= MOST_TYPES_SHOWN else []
    print(f"## {title}\n\n{len(study.gold):,} test documents, {sample.gold:,} spans. ", end="")
    print(f"Where no other is named, the criterion is `{first}`: {sample.description}.\n")
    rows = []
    for name, score in scores.items():
        further = [seqlab.evaluate(study.gold, runs[name], criterion=other) for other in others]
        further += [*score.parts.values(), *(score.labels[label] for label in types)]
        rows.append([name, *map(percent, [score.precision, score.recall, score.f1, *(one.f1 for one in further)])])
    print_table(["Model", "P", "R", "F", *(f"F, {name}" for name in [*others, *sample.parts, *types])], rows)

    rows = []
    for a, b in contrasts:
        sound, papers = (
            seqlab.compare(study.gold, runs[a], runs[b], criterion=first, test=test, seed=study.given["seed"]).f1
            for test in (None, "wilcoxon")
        )
        change, low, high = (f"{100 * share:+.2f}" for share in (sound.difference, *sound.interval))
        rows.append([b, a, change, f"{low} to {high}", f"{sound.p:.2g}", f"{papers.p:.2g}"])
    print_table(["Model", "Against", "Gain in F", "95% interval", "p, by document", "p, Tang et al.'s test"], rows, 2)


@click.command(help=__doc__, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.argument("corpus", nargs=-1, required=True)
@click.option("--test", multiple=True, metavar="DATA", help="The test set. Without one, CORPUS is cross-validated.")
@options.whole_number("--folds", 5, "How many, without a test set.", lowest=2)
@click.option("--paper", type=click.Choice(["tang2013", "liu2017"]), help="Only this table.  [default: both]")
@click.option("--unlabelled", multiple=True, metavar="TEXT", help="Plain text for clusters, thesaurus and vectors.")
@click.option("--terms", multiple=True, metavar="FILE[:COLUMN,...]", help="A term list, such as MRCONSO.RRF.")
@click.option("--pos", multiple=True, metavar="MODEL", help="A part-of-speech model, or any whose labels are features.")
@click.option(
    "--criterion",
    "criteria",
    multiple=True,
    default=["exact", "inexact"],
    type=options.NameIn("seqlab.scoring", "CRITERIA"),
    metavar="NAME",
    help="May be repeated. The first is tuned for and tested.  [default: exact, inexact]",
)
@options.whole_number("--tuning-folds", 10, "For choosing each linear model's penalty; 0 keeps the default.", lowest=0)
@options.whole_number("--clusters", 1000, "Brown clusters.", lowest=2)
@click.option("--vectors", metavar="FILE", help="Word vectors, in place of those learned from the plain text.")
@options.whole_number("--vector-epochs", 5, "Of word2vec.")
@options.whole_number("--epochs", 50, "Of each network.")
@click.option("--optimizer", type=click.Choice(["sgd", "adam"]), help="Of the networks.  [default: sgd]")
@click.option("--learning-rate", type=float, metavar="X", help="Of the networks.  [default: 0.005]")
@options.whole_number("--batch-size", None, "Sentences in a step of the networks.")
@click.option("--results", type=Path, default=CACHE / "seqlab-papers", metavar="DIR", show_default=True)
@options.reading
@options.relabel
@options.patient_from
@options.threads
@options.seed
def main(corpus, test, folds, paper, **given):
    reading = {name: given.pop(name) for name in inspect.signature(seqlab.read).parameters if name in given}
    reading["patient_from"] = given.pop("patient_from")
    show_messages(logging.WARNING)
    said = set()
    logger.addFilter(lambda record: not (record.getMessage() in said or said.add(record.getMessage())))
    try:
        documents = read_all(corpus, reading)
        splits = (
            [(documents, read_all(test, reading))] if test else splitting.folds(documents, folds, seed=given["seed"])
        )
        study = Study(splits, given)
        if not given["unlabelled"] and not (paper == "liu2017" and given["vectors"]):
            logger.warning("With no --unlabelled text there are no clusters, thesaurus or word vectors to learn")
        if paper != "tang2013":
            seqlab.LSTM().needs(Recipe())  # so that PyTorch is missed now, not after the first table
        if paper != "liu2017":
            first_paper(study)
        if paper != "tang2013":
            second_paper(study)
    except (seqlab.SeqlabError, ValueError, OSError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()

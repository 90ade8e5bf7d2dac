"""Finding identifiers in MEDDOCAN, and redacting them."""

import logging
import os
import re
import sys
import textwrap
import time

import corpora
import seqlab
from harness import table
from harness.processes import call, medians, run_program, timed
from suites import entities

INTRODUCTION = """\
`--preset deid` under the privacy rule, trained on MEDDOCAN's training set and scored on its development set. The
settings and the dial's curve come from cross-validation inside the training set. Only the LSTM has outside knowledge:
the Spanish plain text. Recall and precision are of the tokens that `redact` masks whole at the default dial, whatever
their types, by the usual pipeline's tokeniser. Speeds are of the CRF on the Spanish plain text, on one thread."""

THREADS = os.cpu_count() or 1
CORPUS = entities.CORPORA["meddocan"]
PEER_JOBS = {name: entities.PEER_JOBS[name] for name in ("pipeline-train-meddocan", "pipeline-tag-meddocan")}


def wrapped(text):
    return re.sub(
        r"[^\n]+",
        lambda line: "\n".join(textwrap.wrap(line[0], 40, break_long_words=False, break_on_hyphens=False)),
        text,
    )


STYLES = {
    "in capitals": (str.upper, "≥ 98"),
    "in lower case": (str.lower, None),
    "with blanks for line breaks": (lambda text: text.replace("\n", " "), "≥ 98"),
    "with line breaks deleted": (lambda text: text.replace("\n", ""), "≥ 98"),
    "wrapped at 40 columns": (wrapped, None),
}


def train(data, model, **options):
    logging.disable(logging.WARNING)  # of the spans that do not fit the tokens
    seconds, _ = timed(
        lambda: seqlab.train(seqlab.read(data), preset="deid", **options).save(model), clock=time.process_time
    )
    return {"seconds": seconds}


def join(members, model):
    seqlab.ensemble(members).save(model)


def hidden_tokens(model, dev, style=None, words_only=False):
    """A style changes only white space and letter case, so the other characters can be matched up in order."""
    change = STYLES[style][0] if style else str
    gold = list(corpora.read_brat(dev))
    texts = [change(doc.text) for doc in gold]
    right = found = wanted = 0
    for doc, text, masked in zip(gold, texts, seqlab.deid.redact(texts, model, mode="mask"), strict=True):
        shown = (new == old != "*" for old, new in zip(text, masked, strict=True) if not old.isspace())
        is_shown = [not char.isspace() and any([next(shown) for _ in change(char)]) for char in doc.text]  # noqa: C419
        inside = {at for start, end, _ in doc.spans for at in range(start, end)}
        for token in corpora.TOKEN.finditer(doc.text):
            if token[0].isalnum() or not (words_only or token[0] == "*"):
                is_gold, is_hidden = (
                    not inside.isdisjoint(range(*token.span())),
                    not any(is_shown[slice(*token.span())]),
                )
                right, found, wanted = right + (is_gold and is_hidden), found + is_hidden, wanted + is_gold
    return {"recall": 100 * right / wanted, "precision": 100 * right / found}


def redacting(model, paths, **options):
    texts, tagger = entities.read_texts(paths), seqlab.load(model)
    notes = [seqlab.Document(text, group=str(number)) for number, text in enumerate(texts)] if options else texts
    seconds, _ = timed(lambda: seqlab.deid.redact(notes, tagger, **options))
    return {"seconds": seconds, "speed": entities.speed(texts, seconds)}


def report_accuracy(bench, models):
    data, dev = bench.corpus(*CORPUS.train), bench.corpus(*CORPUS.dev)
    seconds = call(train, data, models["crf"])["seconds"]
    call(train, data, models["ssvm"], learner="ssvm", threads=THREADS)
    if not models["lstm"].exists():
        call(train, data, models["lstm"], learner="lstm", unlabelled=entities.unlabelled(bench, "meddocan"), dial=False)
    call(join, [models[name] for name in ("crf", "ssvm", "lstm")], models["ensemble"])

    peer = bench.peer("pipeline-train-meddocan")
    for name, title, target in [
        ("crf", "CRF", "≥ 96.5"),
        ("ssvm", "SSVM", None),
        ("lstm", "LSTM", None),
        ("ensemble", "the three as an ensemble of equal weights", "≥ 97"),
    ]:
        f1 = call(entities.seqlab_score, models[name], "brat", dev)["f1"]
        table.figure_row(f"Exact F1, {title}", table.score, f1, peer["f1"], target=target)
    for title, model, options, targets in [
        ("CRF", "crf", {}, ("≥ 99", "≥ 95")),
        ("CRF, without punctuation", "crf", {"words_only": True}, ("≥ 99", "≥ 95")),
        *((f"CRF, {style}", "crf", {"style": style}, (target, None)) for style, (_, target) in STYLES.items()),
        ("SSVM", "ssvm", {}, (None, None)),
    ]:
        figures = call(hidden_tokens, models[model], dev, **options)
        for figure, target in zip(("recall", "precision"), targets, strict=True):
            table.figure_row(f"Token {figure}, {title}", table.score, figures[figure], target=target)
    table.speedup_row("Training the CRF and its five folds, processor time", table.seconds, seconds, peer["seconds"])


def report_speed(bench, model):
    paths, lines = entities.unlabelled(bench, "meddocan"), bench.folder / "background.jsonl"
    run_program([sys.executable, "-m", "seqlab", "convert", "-q", *paths, "-o", lines])

    def command(source):
        output = bench.folder / "redacted.jsonl"
        arguments = ["redact", "-q", "-m", model, source, "-o", output, "--threads", "1"]
        return lambda: run_program([sys.executable, "-m", "seqlab", *arguments])

    surrogates = {"mode": "surrogate", "key": bytes(range(32)), "locale": "es_ES", "date_order": "dmy"}
    rows = {
        "`seqlab.deid.redact`, texts to texts": (lambda: call(redacting, model, paths), "≥ 15"),
        "`seqlab redact`, JSON Lines to JSON Lines, whole process": (command(lines), "≥ 15"),
        "`seqlab redact`, a folder of 2,735 files to JSON Lines, whole process": (command(paths[0]), None),
        "`seqlab.deid.redact` with surrogates": (lambda: call(redacting, model, paths, **surrogates), None),
    }
    runs = medians(bench.repeats, *(measure for measure, _ in rows.values()))
    tokens, peer = runs[0]["speed"] * runs[0]["seconds"], bench.peer("pipeline-tag-meddocan")["speed"]
    for (title, (_, target)), run in zip(rows.items(), runs, strict=True):
        table.ratio_row(title, table.tokens_a_second, tokens / run["seconds"], peer, target=target)


def report(bench):
    table.heading("De-identification", INTRODUCTION)
    models = {name: bench.folder / f"deid-{name}.seqlab" for name in ("crf", "ssvm", "lstm", "ensemble")}
    report_accuracy(bench, models)
    report_speed(bench, models["crf"])

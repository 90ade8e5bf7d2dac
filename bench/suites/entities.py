"""Entities from raw text, against the usual python-crfsuite pipeline (crfsuite_baseline.py)."""

import filecmp
import hashlib
import logging
import statistics
import sys
import time
from functools import partial
from typing import NamedTuple

import corpora
import seqlab
from harness import table
from harness.processes import call, medians, run_program, timed

INTRODUCTION = """\
seqlab has its defaults and, like the peer, keeps rare words unless the row says otherwise. The peer is
`bench/crfsuite_baseline.py`. Times are on one thread, in a fresh process and without its imports. The
peer's are processor seconds; seqlab's are wall-clock, and medians of {repeats} runs. seqlab tags all of the text
and the peer an evenly spread sample. Both speeds are characters a second, scaled by
the peer's tokens per character in that sample."""


class Corpus(NamedTuple):
    title: str
    reader: str
    train: tuple[str, ...]
    dev: tuple[str, ...]


CORPORA = {
    "ncbi": Corpus(
        "NCBI-disease",
        "columns",
        ("ncbi-disease/bio.tar.xz", "bio/train.tsv"),
        ("ncbi-disease/bio.tar.xz", "bio/devel.tsv"),
    ),
    "bc5cdr": Corpus(
        "BC5CDR",
        "pubtator",
        ("bc5cdr/CDR_TrainingSet.PubTator.txt.xz",),
        ("bc5cdr/CDR_DevelopmentSet.PubTator.txt.xz",),
    ),
    "meddocan": Corpus(
        "MEDDOCAN", "brat", ("meddocan/train.tar.xz", "train/brat"), ("meddocan/dev.tar.xz", "dev/brat")
    ),
}
MACCROBAT = ("maccrobat/maccrobat.tar.xz", "maccrobat")
SAMPLE_CHARACTERS = 2_600_000  # about 500,000 tokens

# Run bare, so that seqlab pays for every module that it imports on first use.
START_UP = """
import sys, time
before = time.perf_counter()
import numpy
numpy_seconds = time.perf_counter() - before
import seqlab
before = time.perf_counter()
seqlab.load(sys.argv[1]).tag("The patient developed severe hepatitis after taking isoniazid.")
print(numpy_seconds, time.perf_counter() - before)
"""


def unlabelled(bench, name):
    """The plain text that the model of that corpus tags."""
    if name == "meddocan":
        return [bench.corpus("unlabelled-es/background.tar.xz", "background")]
    return [bench.corpus(f"unlabelled-en/pmc-rct-{n}.txt.xz") for n in range(1, 7)]


def read_texts(paths):
    """A folder holds a document in each file; a file has a blank line after each document."""
    if paths[0].is_dir():
        return [file.read_bytes().decode() for file in sorted(paths[0].iterdir())]
    return [text for path in paths for text in path.read_bytes().decode().strip().split("\n\n")]


def sample_of(texts):
    return texts[:: max(1, round(sum(map(len, texts)) / SAMPLE_CHARACTERS))]


def sentences_of(texts):
    return [match[0] for text in sample_of(texts) for match in corpora.SENTENCE.finditer(text)]


def speed(texts, seconds):
    """In the peer's tokens a second, so that a finer tokeniser gains nothing."""
    sample = sample_of(texts)
    density = sum(len(corpora.TOKEN.findall(text)) for text in sample) / sum(map(len, sample))
    return density * sum(map(len, texts)) / seconds


def read_gold(reader, path):
    return getattr(corpora, f"read_{reader}")(path)


# The peer's side.


def peer_train(reader, train, dev, model):
    import crfsuite_baseline

    blanks = reader == "columns"
    seconds, tagger = timed(
        crfsuite_baseline.train, read_gold(reader, train), str(model), blanks, clock=time.process_time
    )
    gold = list(read_gold(reader, dev))
    found = [crfsuite_baseline.tag(tagger, doc, blanks) for doc in gold]
    f1 = corpora.f1([doc.spans for doc in gold], found)
    return {"seconds": seconds, "f1": f1, "model_mb": model.stat().st_size / 1e6}


def peer_tag(model, paths, choose):
    import pycrfsuite

    import crfsuite_baseline

    texts = choose(read_texts(paths))
    docs = [corpora.Doc("", text, set()) for text in texts]
    tagger = pycrfsuite.Tagger()
    tagger.open(str(model))
    seconds, _ = timed(lambda: [crfsuite_baseline.tag(tagger, doc, False) for doc in docs], clock=time.process_time)
    return {"speed": speed(texts, seconds)}


def peer_training_job(name, bench):
    corpus, model = CORPORA[name], bench.folder / f"{name}.crfsuite"
    return call(peer_train, corpus.reader, bench.corpus(*corpus.train), bench.corpus(*corpus.dev), model)


def peer_tagging_job(name, choose, bench):
    bench.peer(f"pipeline-train-{name}")
    return call(peer_tag, bench.folder / f"{name}.crfsuite", unlabelled(bench, name), choose)


PEER_JOBS = {
    **{f"pipeline-train-{name}": partial(peer_training_job, name) for name in CORPORA},
    "pipeline-tag-bc5cdr": partial(peer_tagging_job, "bc5cdr", sample_of),
    "pipeline-tag-meddocan": partial(peer_tagging_job, "meddocan", sample_of),
    "pipeline-tag-sentences": partial(peer_tagging_job, "bc5cdr", sentences_of),
}

# seqlab's side.


def seqlab_train(data, model, *, keep_rare=True, **options):
    from seqlab import read, train

    logging.disable(logging.WARNING)  # of the spans that do not fit the tokens

    seconds, _ = timed(lambda: train(read(data), keep_rare=keep_rare, **options).save(model))
    return {"seconds": seconds, "model_mb": model.stat().st_size / 1e6}


def seqlab_train_rich(data, model, paths):
    """Clusters, 20 neighbours and 50 values for each word of the text that is tagged: about 250 features a token."""
    text = seqlab.words.PlainText(paths, min_count=3, keep_rare=True)
    thesaurus = seqlab.words.thesaurus(text, dimension=50)
    vectors = seqlab.words.Vectors(thesaurus.words, thesaurus.vectors)
    clusters = seqlab.words.brown(text, clusters=256)
    features = seqlab.Features(
        clusters=clusters,
        prefixes=None,
        thesaurus=thesaurus,
        vectors=vectors,
        vectors_as="values",
        sections=False,
        context=False,
    )
    return seqlab_train(data, model, features=features, threads=2)


def seqlab_score(model, reader, dev):
    gold = list(read_gold(reader, dev))
    tagger = seqlab.load(model)
    if reader == "columns":
        tokens = [corpora.sentences(doc, blanks=True)[0] for doc in gold]
        labels = tagger.tag_tokens([doc.text.split(" ") for doc in gold])
        found = [set(spans_of_labels(*sentence)) for sentence in zip(tokens, labels, strict=True)]
    else:
        found = [set(map(place, spans)) for spans in tagger.tag_many(doc.text for doc in gold)]
    return {"f1": corpora.f1([doc.spans for doc in gold], found)}


def spans_of_labels(tokens, labels):
    """corpora.to_spans reads BIOES, so BIO's last labels of each span are turned into E and S first."""
    ended = [
        label if after[0] in "IE" else {"B": "S", "I": "E"}.get(label[0], label[0]) + label[1:]
        for label, after in zip(labels, [*labels[1:], "O"], strict=True)
    ]
    return corpora.to_spans(tokens, ended)


def place(span):
    return span.start, span.end, span.label


def seqlab_tag_many(model, paths, threads=1):
    texts, tagger = read_texts(paths), seqlab.load(model)
    seconds, found = timed(lambda: list(tagger.tag_many(texts, threads=threads)))
    digest = hashlib.sha256(repr([list(map(place, spans)) for spans in found]).encode()).hexdigest()
    return {"speed": speed(texts, seconds), "digest": digest}


def seqlab_tag_sentences(model, paths):
    sentences, tagger = sentences_of(read_texts(paths)), seqlab.load(model)
    seconds, _ = timed(lambda: [tagger.tag(sentence) for sentence in sentences])
    return {"speed": speed(sentences, seconds)}


def seqlab_start_up(model):
    [(_, line)] = run_program([sys.executable, "-c", START_UP, model])["lines"]
    return {name: 1000 * float(value) for name, value in zip(["numpy", "seqlab"], line.split(), strict=True)}


# The table.


def model_path(bench, name):
    return bench.folder / f"{name}.seqlab"


def report_training(bench):
    for name, corpus in CORPORA.items():
        data, models = (
            bench.corpus(*corpus.train),
            [model_path(bench, name), model_path(bench, "two-threads")],
        )
        peer = bench.peer(f"pipeline-train-{name}")
        one, two = medians(
            bench.repeats,
            partial(call, seqlab_train, data, models[0]),
            partial(call, seqlab_train, data, models[1], threads=2),
        )
        what = f"Training on {corpus.title}"
        table.speedup_row(
            f"{what}, files to saved model", table.seconds, one["seconds"], peer["seconds"], target="≥ 20"
        )
        table.speedup_row(
            f"{what}, two threads against one", table.seconds, two["seconds"], one["seconds"], target="≥ 1.4"
        )
        table.sameness_row(f"{what}, the two model files", filecmp.cmp(*models, shallow=False))
        if name == "meddocan":
            report_footprint(corpus.title, one, peer)
    report_footprint("MACCROBAT", call(seqlab_train, bench.corpus(*MACCROBAT), model_path(bench, "maccrobat")), {})


def report_footprint(title, ours, peer):
    for what, key, target in [("peak memory", "peak_mb", "< 500"), ("model size", "model_mb", "< 20")]:
        table.figure_row(f"Training on {title}, {what}", table.megabytes, ours[key], peer.get(key), target=target)


def report_accuracy(bench, *, private):
    what = "Exact F1 on dev under the privacy rule" if private else "Exact F1 on dev"
    ours, theirs = [], []
    for name, corpus in CORPORA.items():
        model = model_path(bench, "private" if private else name)
        if private:
            call(seqlab_train, bench.corpus(*corpus.train), model, keep_rare=False)
        ours.append(call(seqlab_score, model, corpus.reader, bench.corpus(*corpus.dev))["f1"])
        theirs.append(bench.peer(f"pipeline-train-{name}")["f1"])
        target = None if private else "> 0"
        table.difference_row(f"{what}, {corpus.title}", table.score, ours[-1], theirs[-1], target=target)
    means = statistics.fmean(ours), statistics.fmean(theirs)
    table.difference_row(f"{what}, mean", table.score, *means, target="≥ 0" if private else "≥ 1")


def speed_row(what, ours, theirs, target=None):
    table.ratio_row(what, table.tokens_a_second, ours["speed"], theirs["speed"], target=target)


def report_tagging(bench, name, texts_title, target):
    what, paths = f"`tag_many`, {CORPORA[name].title} model", unlabelled(bench, name)
    rich_model = model_path(bench, "rich")
    call(seqlab_train_rich, bench.corpus(*CORPORA[name].train), rich_model, paths)
    peer = bench.peer(f"pipeline-tag-{name}")
    one, two, rich = medians(
        bench.repeats,
        partial(call, seqlab_tag_many, model_path(bench, name), paths),
        partial(call, seqlab_tag_many, model_path(bench, name), paths, threads=2),
        partial(call, seqlab_tag_many, rich_model, paths),
    )
    speed_row(f"{what}, freshly loaded, on {texts_title}", one, peer, target)
    speed_row(f"{what}, two threads against one", two, one, "≥ 1.6")
    table.sameness_row(f"{what}, the spans from one thread and two", one["digest"] == two["digest"])
    speed_row(f"{what}, about 250 features a token against the default", rich, one)


def report_latency(bench):
    peer = bench.peer("pipeline-tag-sentences")
    measure = partial(call, seqlab_tag_sentences, model_path(bench, "bc5cdr"), unlabelled(bench, "bc5cdr"))
    speed_row("`tag`, BC5CDR model, one sentence a call", *medians(bench.repeats, measure), peer, "≥ 25")
    for name in ["bc5cdr", "meddocan"]:
        [start] = medians(5 * bench.repeats, partial(seqlab_start_up, model_path(bench, name)))
        what = f"`load` and the first sentence, {CORPORA[name].title} model, against `import numpy`"
        table.ratio_row(what, table.milliseconds, start["seqlab"], start["numpy"], target="< 0.25")


def report(bench):
    table.heading("Entities", INTRODUCTION.format(repeats=bench.repeats))
    report_training(bench)
    report_accuracy(bench, private=False)
    report_accuracy(bench, private=True)
    report_tagging(bench, "bc5cdr", "English trial reports", "≥ 75")
    report_tagging(bench, "meddocan", "Spanish clinical cases", "≥ 25")
    report_latency(bench)

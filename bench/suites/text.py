"""Text in the forms that hospitals store it in, and in a script without blanks."""

import logging

import corpora
import seqlab
from harness import table
from harness.processes import call, medians, timed
from suites import deid, entities
from text_forms import FORMS, rewritten

INTRODUCTION = """\
Each corpus is rewritten in each form by `bench/text_forms.py`, and its gold offsets move with the text. F1 is that of
the bundled model on BC5CDR's test set. Recall is the share of the identifiers' words that `redact` hides in MEDDOCAN's
development set, with a `--preset deid` model of its plain training set. Each is compared with plain text. Speeds are
of the bundled model on that test set, on one thread. The Chinese model has the defaults, and learns from the columns
of Universal NER's GSDSIMP training set, a word on each line."""

PEER_JOBS = {}
COPIES = 10  # of the test set, for a time that can be measured


def in_form(documents, name):
    def changed(document):
        text, spans = rewritten(document.text, document.spans, FORMS[name][0] if name else lambda _: [])
        return seqlab.Document(text, [seqlab.Span(*span) for span in spans])

    return [changed(document) for document in documents]


def f1(tagger, gold):
    return 100 * seqlab.evaluate(gold, tagger.annotate(gold)).f1


def scores(test, model, dev, name):
    logging.disable(logging.WARNING)
    return {
        "f1": f1(seqlab.pretrained("en-disease-chemical"), in_form(corpora.read_pubtator(test), name)),
        "recall": 100 * seqlab.deid.measure(in_form(corpora.read_brat(dev), name), seqlab.load(model)).recall,
    }


def tagging(test, name):
    plain = list(corpora.read_pubtator(test))
    tagger, texts = seqlab.pretrained("en-disease-chemical"), [document.text for document in in_form(plain, name)]
    seconds, _ = timed(lambda: list(tagger.tag_many(texts * COPIES)))
    return {"speed": entities.speed([document.text for document in plain], seconds / COPIES)}


def chinese_sentences(path):
    """Each sentence's raw text, and its words with their labels."""
    for block in path.read_text("utf-8").strip().split("\n\n"):
        lines = block.split("\n")
        [text] = (line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))
        yield text, [line.split("\t")[1:3] for line in lines if not line.startswith("#")]


def as_columns(path):
    columns = path.with_suffix(".conll")
    rows = ("".join(f"{word}\t{label}\n" for word, label in words) for _, words in chinese_sentences(path))
    columns.write_text("\n".join(rows), "utf-8")
    return seqlab.read(columns)


def as_raw_text(path):
    for text, words in chinese_sentences(path):
        spans, end = [], 0
        for word, label in words:
            start = text.index(word, end)
            end = start + len(word)
            if label != "O":
                spans.append(seqlab.Span(spans.pop().start if label[0] == "I" else start, end, label[2:]))
        yield seqlab.Document(text, spans)


def chinese(train, scored):
    logging.disable(logging.WARNING)
    tagger = seqlab.train(as_columns(train))
    return {"columns": f1(tagger, as_columns(scored)), "raw": f1(tagger, list(as_raw_text(scored)))}


def report(bench):
    table.heading("Text as it is stored", INTRODUCTION)
    test, model = bench.corpus("bc5cdr/CDR_TestSet.PubTator.txt.xz"), bench.folder / "text-deid.seqlab"
    call(deid.train, bench.corpus(*deid.CORPUS.train), model)
    found = {name: call(scores, test, model, bench.corpus(*deid.CORPUS.dev), name) for name in (None, *FORMS)}
    for name, (_, most) in FORMS.items():
        for figure, title in (("f1", "F1"), ("recall", "recall")):
            table.difference_row(
                f"{name}, {title}", table.score, found[name][figure], found[None][figure], target=f"≥ {-most}"
            )

    timed_forms = [
        None,
        "Soft hyphens in all long words",
        "`&nbsp;` for a tenth of the blanks",
        "Hyphenated at 60 columns",
    ]
    plain, *others = medians(bench.repeats, *(lambda name=name: call(tagging, test, name) for name in timed_forms))
    for name, run in zip(timed_forms[1:], others, strict=True):
        table.share_row(f"{name}, speed", table.tokens_a_second, run["speed"], plain["speed"])

    parts = {part: bench.corpus(f"uner-zh/zh_gsdsimp-ud-{part}.iob2.xz") for part in ("train", "dev", "test")}
    for part, title in (("dev", "development"), ("test", "test")):
        figures = call(chinese, parts["train"], parts[part])
        table.difference_row(
            f"Chinese {title} set, F1 on raw text against its columns",
            table.score,
            figures["raw"],
            figures["columns"],
            target="≥ -3",
        )

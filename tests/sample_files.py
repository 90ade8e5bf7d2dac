"""A clean sample for every reader in seqlab, and what reading it must give."""

import io
import json
import struct
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

import seqlab
from seqlab.cli import group
from seqlab.compat import crfpp, svm_hmm
from seqlab.deid import read_key
from seqlab.words import Clusters, PlainText, Terms, Thesaurus, Vectors


class Sample(NamedTuple):
    name: str
    content: str | bytes
    read: Callable[[Path], object]
    value: object
    beside: tuple[tuple[str, str], ...] = ()
    """Its other files, which stay clean. The first of them is the one to read."""


def summary(documents):
    """A note's own blanks and BOM are not the reader's to change, so only its words are compared."""
    return [
        (one.text.removeprefix("\ufeff").split(), [(span.text, span.label) for span in one.spans]) for one in documents
    ]


def corpus(path):
    return summary(seqlab.read(path))


def table(path):
    return [(note.id, note.group, note.text) for note in seqlab.read(path)]


def command(*arguments):
    group(list(map(str, arguments)), standalone_mode=False)


def job(path):
    """`tag`, `redact` and `convert` read rows in chunks, and JSON Lines in the core."""
    command("convert", path, "-o", "converted.jsonl")
    return table("converted.jsonl")


def terms(path):
    return [(" ".join(term.text.split()), term.type) for term in Terms(path)]


def vectors(path):
    return {word: row.tolist() for word, row in Vectors.read(path).items()}


def crf_test(data, model):
    output = io.BytesIO()
    crfpp.label(crfpp.labeller_for(str(model), n_best=0, verbosity=0, cost_factor=1), str(data), output.write)
    return output.getvalue().decode()


def crf_learn(template, data):
    command("crf_learn", "-c", "100", template, data, "learned")
    Path("words").write_text("No\nrash\n")
    return crf_test("words", "learned")


def svm_hmm_classify(data, model):
    return svm_hmm.classify(svm_hmm.read_model(str(model)), str(data)).predictions


def svm_hmm_learn(data):
    command("svm_hmm_learn", "-v", "0", "-c", "100", data, "learned")
    Path("tokens").write_text(SVM_DATA)
    return svm_hmm_classify("tokens", "learned")


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def xml(root, element):
    tags = f'<{element} id="P0" start="3" end="7" text="rash" {"type" if element == "EVENT" else "TYPE"}="P" />'
    text = "<TEXT><![CDATA[No rash\nWell]]></TEXT>"
    return f'<?xml version="1.0" ?>\n<{root}>\n{text}\n<TAGS>\n{tags}\n</TAGS>\n</{root}>\n'


def parquet():
    stream = io.BytesIO()
    pq.write_table(pa.table({"id": ["n1", "n2"], "text": ["No rash", "Well"], "group": ["p1", "p2"]}), stream)
    return stream.getvalue()


NOTE = [(["No", "rash", "Well"], [("rash", "P")])]
LATE_NOTE = [(["Well", "No", "rash"], [("rash", "P")])]
ROWS = [("n1", "p1", "No rash"), ("n2", "p2", "Well")]
RECORDS = lines(*({"id": id, "group": group, "text": text} for id, group, text in ROWS))
CSV = 'id,text,group\nn1,"No rash",p1\nn2,Well,p2\n'
TEXT, SPAN = "No rash\nWell", {"start": 3, "end": 7, "label": "P"}
TASK = {"data": {"text": TEXT}, "annotations": [{"result": [{"value": {"start": 3, "end": 7, "labels": ["P"]}}]}]}
TOKENS = lines({"tokens": ["No", "rash"], "ner_tags": [0, 1]}, {"tokens": ["Well"], "ner_tags": [0]})
INFO = json.dumps({"features": {"ner_tags": {"feature": {"names": ["O", "B-P"]}}}}, indent=1) + "\n"
CONLLU = "# text = No rash\n1|No|_|_|_|_|_|_|_|NER=O\n2|rash|_|_|_|_|_|_|_|NER=B-P\n\n1|Well|_|_|_|_|_|_|_|NER=O\n"
LATE_TEXT, ANN, CON = "Well\nNo rash\n", "T1\tP 8 12\trash\nA1\tNegated T1\n", 'c="rash" 2:1 2:1||t="P"\n'
TYPED = [("knee pain", "Problem"), ("aspirin", "Drug")]
CONSO, STY = "C0000001|ENG|P|L1|PF|S1|Y|A1||||DEMO|PT|X1|knee pain|0|N||\n", "C0000001|T184|A2|Sign or Symptom|AT1||\n"
VECTORS = {"knee": [0.5, -1.0], "rash": [2.0, 0.25]}
BINARY_VECTORS = b"2 2\n" + b"".join(w.encode() + b" " + struct.pack("<2f", *row) + b"\n" for w, row in VECTORS.items())
TEMPLATE, COLUMNS, LABELLED = "U0:%x[0,0]\nB\n", "No\tO\nrash\tP\n\nWell\tO\n", "No\tO\nrash\tP\n\n"
CRFPP_MODEL = (
    "version: 100\ncost-factor: 1\nmaxid: 4\nxsize: 1\n\nO\nP\n\nU0:%x[0,0]\n\n0 U0:No\n2 U0:rash\n\n1\n0\n0\n1\n"
)
SVM_DATA = "1 qid:1 1:1\n2 qid:1 2:1 # rash\n1 qid:2 1:1\n"
SVM_MODEL = (
    "SVM-HMM Version V3.10\n0 # kernel type\n3 #\n1 #\n1 #\n1 #\nempty#\n10 # highest feature index\n2 # features\n"
    "2 # classes\n0 # transitions\n0 # emissions\n1 # loss\n2 # vectors plus 1\n0 # threshold\n1 6:1 9:1 #\n"
)

CORPORA = {
    "conll": Sample("a.conll", "No\tDT\tO\nrash\tNN\tB-P\n\nWell\tJJ\tO\n", corpus, NOTE),
    "conll as .txt": Sample("a.txt", "No O\nrash B-P\n\nWell O\n", corpus, NOTE),
    "conll as .csv": Sample("a.csv", "No,O\nrash,B-P\n\nWell,O\n", corpus, NOTE),
    "conllu": Sample(
        "a.conllu",
        CONLLU.replace("|", "\t"),
        corpus,
        NOTE,
    ),
    "pubtator": Sample("a.pubtator", "1|t|Well\n1|a|No rash\n1\t8\t12\trash\tP\tD1\n\n", corpus, LATE_NOTE),
    "jsonl": Sample("a.jsonl", lines(*[{"text": TEXT, "spans": [SPAN]}] * 2), corpus, NOTE * 2),
    "jsonl in a job": Sample("a.jsonl", RECORDS, job, ROWS),
    "doccano": Sample("a.jsonl", lines({"text": TEXT, "label": [[3, 7, "P"]]}), corpus, NOTE),
    "prodigy": Sample("a.jsonl", lines({"text": TEXT, "spans": [SPAN], "answer": "accept"}), corpus, NOTE),
    "label-studio": Sample("a.json", json.dumps([TASK], indent=1) + "\n", corpus, NOTE),
    "spacy": Sample("a.json", json.dumps([[TEXT, {"entities": [[3, 7, "P"]]}]], indent=1) + "\n", corpus, NOTE),
    "huggingface": Sample("a.jsonl", TOKENS.replace("0", '"O"').replace("1", '"B-P"'), corpus, NOTE),
    "i2b2-2012": Sample("a.xml", xml("ClinicalNarrativeTemporalAnnotation", "EVENT"), corpus, NOTE),
    "i2b2-2014": Sample("a.xml", xml("deIdi2b2", "PHI"), corpus, NOTE),
    "meddocan": Sample("a.xml", xml("MEDDOCAN", "PHI"), corpus, NOTE),
    "csv": Sample("a.csv", CSV, table, ROWS),
    "csv in a job": Sample("a.csv", CSV, job, ROWS),
    "tsv": Sample("a.tsv", CSV.replace(",", "\t"), table, ROWS),
    "text": Sample("a.txt", "No rash today.\nWell\n", corpus, [(["No", "rash", "today.", "Well"], [])]),
}
"""Those that may also come from standard input."""

SAMPLES = CORPORA | {
    "parquet": Sample("a.parquet", parquet(), table, ROWS),
    "dataset_info.json": Sample("dataset_info.json", INFO, corpus, NOTE, (("a.jsonl", TOKENS),)),
    "brat .ann": Sample("a.ann", ANN, corpus, LATE_NOTE, (("a.txt", LATE_TEXT),)),
    "brat .txt": Sample(
        "a.txt",
        LATE_TEXT,
        corpus,
        [(LATE_NOTE[0][0], [("rash", "P")] * 3)],
        (("a.ann", "".join(ANN.replace("T1", f"T{n}") for n in (1, 2, 3))),),
    ),
    "brat folder": Sample("a.ann", ANN, lambda path: corpus(path.parent), LATE_NOTE, (("a.txt", LATE_TEXT),)),
    "i2b2 .con": Sample("a.con", CON, corpus, LATE_NOTE, (("a.txt", LATE_TEXT),)),
    "i2b2 .ast": Sample("a.ast", CON.replace("\n", '||a="absent"\n'), corpus, LATE_NOTE, (("a.txt", LATE_TEXT),)),
    "i2b2 .txt": Sample("a.txt", LATE_TEXT, corpus, LATE_NOTE, (("a.con", CON),)),
    "plain text": Sample(
        "a.txt",
        "no rash\nno pain today\n",
        lambda path: sorted(PlainText(path, min_count=1, keep_rare=True).words),
        ["no", "pain", "rash", "today"],
    ),
    "plain text by blanks": Sample(
        "a.txt",
        "no rash\nno pain today\n",
        lambda path: sorted(PlainText(path, min_count=1, whitespace=True).words),
        ["no", "pain", "rash", "today"],
    ),
    "terms": Sample("a.txt", "knee pain\naspirin\nfever\n", terms, [("knee pain", ""), ("aspirin", ""), ("fever", "")]),
    "terms .csv": Sample("a.csv", 'term,type\nknee pain,"Problem"\naspirin,Drug\n', terms, TYPED),
    "terms .tsv": Sample("a.tsv", "term\ttype\nknee pain\tProblem\naspirin\tDrug\n", terms, TYPED),
    "MRCONSO": Sample("MRCONSO.rrf", CONSO, terms, [("knee pain", "T184")], (("MRSTY.rrf", STY),)),
    "MRSTY": Sample("MRSTY.rrf", STY, terms, [("knee pain", "T184")], (("MRCONSO.rrf", CONSO),)),
    "clusters": Sample(
        "a.paths", "0\tknee\t3\n1\trash\t2\n", lambda path: dict(Clusters.read(path)), {"knee": "0", "rash": "1"}
    ),
    "thesaurus": Sample(
        "a.tsv", "knee\thip\nhip\tknee\n", lambda path: dict(Thesaurus.read(path)), {"knee": ["hip"], "hip": ["knee"]}
    ),
    "word2vec": Sample("a.vec", "2 2\nknee 0.5 -1\nrash 2 0.25\n", vectors, VECTORS),
    "GloVe": Sample("a.txt", "knee 0.5 -1\nrash 2 0.25\n", vectors, VECTORS),
    "word2vec .bin": Sample("a.bin", BINARY_VECTORS, vectors, VECTORS),
    "template": Sample("a.template", TEMPLATE, lambda path: str(seqlab.Template.read(path)), TEMPLATE),
    "crf_learn template": Sample(
        "a.template", TEMPLATE, lambda data: crf_learn(*Path().glob("a.*"), data), LABELLED, (("d", COLUMNS),)
    ),
    "crf_learn data": Sample(
        "a.data", COLUMNS, lambda _: crf_learn("t", *Path().glob("a.*")), LABELLED, (("t", TEMPLATE),)
    ),
    "crf_test data": Sample(
        "a.data",
        "No\tDT\nrash\tNN\n",
        lambda model: crf_test(*Path().glob("a.*"), model),
        "No\tDT\tO\nrash\tNN\tP\n\n",
        (("model", CRFPP_MODEL),),
    ),
    "CRF++ text model": Sample(
        "a.txt", CRFPP_MODEL, lambda path: seqlab.load(path).tag_tokens([["No", "rash"]]), [["O", "P"]]
    ),
    "svm_hmm_learn data": Sample("a.dat", SVM_DATA, svm_hmm_learn, b"1\n2\n1\n"),
    "svm_hmm_classify data": Sample(
        "a.dat", SVM_DATA, lambda model: svm_hmm_classify(*Path().glob("a.*"), model), b"1\n2\n1\n", (("m", SVM_MODEL),)
    ),
    "SVM^hmm model": Sample(
        "a.model", SVM_MODEL, lambda data: svm_hmm_classify(data, *Path().glob("a.*")), b"1\n2\n1\n", (("d", SVM_DATA),)
    ),
    "key": Sample("a.key", "0123456789abcdef\nfedcba9876543210\n", read_key, b"0123456789abcdef\nfedcba9876543210"),
}

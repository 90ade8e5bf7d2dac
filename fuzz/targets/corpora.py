"""Every corpus format, and the detection of formats.

An input is a byte that chooses the files' names and the options, and then those files with a NUL between each two.
"""

import json
import tempfile
import zlib

import seqlab
from targets import check_spans

LONGEST = 700
WORDS = [
    *("\r\n", "\ufeff", "\n\n", "\t", "\0", "😀", "\u2028", "٣", "²", "9" * 20, "-1", "1e999", "NaN", "null"),
    *("-DOCSTART-", "B-X", "I-X", "# newdoc", "# text = ", "SpaceAfter=No", "|t|", "|a|", '||t="', '||a="', "\nT2\t"),
    *("<![CDATA[", "]]>", "&amp;", "&#0;", "&#xd800;", "<!DOCTYPE a [", "<TEXT>", "[]", "{}", "true", "\\ud800"),
    *(f'"{key}": ' for key in ("fragments", "attributes", "confidence", "meta", "jsonl", "unmarked", "labels")),
]
_NOTE = "Quorvin has knee pain."
_SPAN = {"start": 12, "end": 21, "label": "P"}
_ROW = "\t".join(["{}", "{}", "_", "{}", "_", "_", "0", "root", "_", "{}\n"]).format
_TAG = '<{} id="E1" start="12" end="21" text="knee pain" type="PROBLEM" />'.format


def _lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


_TOKENS = {"bounds": [[0, 7], [12, 21]], "sentence_ends": [2], "columns": [["a", "b"]], "labels": ["O", "B-P"]}
_RESULT = {"type": "labels", "value": {"start": 12, "end": 21, "text": "knee pain", "labels": ["P"]}}
# The files' names, the options, and the files.
_SAMPLES = [
    ("a.conll", {}, "-DOCSTART- X O\n\n# note\nQuorvin NN O\nknee NN B-P\npain NN I-P\n\nNo DT O\n"),
    ("a.txt", {}, 'word,tag\r\nQuorvin,O\r\n",",O\r\nknee,B-P\r\npain,L-P\r\n'),
    ("a.conll", {"label_column": 0}, "O\tQuorvin\nS-P\tknee pain\n"),
    (
        "a.conllu",
        {},
        f"# newdoc id = a\n# group = p\n# text = Quorvin can't\n{_ROW(1, 'Quorvin', 'PROPN', 'NER=B-N')}"
        + f"""{_ROW("2-3", "can't", "_", "_")}{_ROW(2, "ca", "AUX", "SpaceAfter=No")}{_ROW(3, "n't", "PART", "_")}\n""",
    ),
    (
        "a.txt a.ann",
        {},
        f"{_NOTE}\0T1\tP 12 16;17 21\tknee pain\nT2\tN 0 7\tQuorvin\nA1\tNegated T1\nR1\tHas Arg1:T2 Arg2:T1\n"
        "E1\tP:T1 Of:T2\n#1\tAnnotatorNotes T1\tsure\nN1\tReference T1 M:1\tpain\n*\tEquiv T1 T2\n",
    ),
    (
        "a.pubtator",
        {},
        f"1|t|{_NOTE}\n1|a|No rash.\n1\t12\t21\tknee pain\tP\tD1\tknee|pain\n1\tCID\tD1\tD2\n\n2|t|A\n2|a|\n",
    ),
    (
        "a.txt a.con a.ast",
        {},
        f'Title\n{_NOTE}\0c="knee pain." 2:2 2:3||t="problem"\n\0c="knee pain." 2:2 2:3||t="problem"||a="present"\n',
    ),
    (
        "9-01.xml",
        {},
        f"<?xml version='1.0'?><deIdi2b2><TEXT><![CDATA[{_NOTE}]]></TEXT><TAGS>{_TAG('ID')}</TAGS></deIdi2b2>",
    ),
    (
        "a.xml",
        {"format": "i2b2-2012"},
        f"<A><TEXT>{_NOTE}\r\n&lt;</TEXT><TAGS>{_TAG('EVENT')}"
        '<TLINK id="L" fromID="E1" toID="E1" to="a & b" /></TAGS></A>',
    ),
    (
        "a.jsonl",
        {},
        _lines(
            {"id": 1, "group": "p", "text": _NOTE, "spans": [_SPAN | {"fragments": [[12, 16], [17, 21]]}, [0, 7, "N"]]},
            {"text": _NOTE, "tokens": _TOKENS, "meta": {"a": [1.5]}, "ward": 3},
        ),
    ),
    (
        "a.jsonl",
        {},
        _lines(
            {"data": f"😀 {_NOTE}", "label": [[14, 23, "P"]]},
            {"text": _NOTE, "entities": [{"start_offset": 12, "end_offset": 21, "label": "P"}]},
            {"text": _NOTE, "spans": [_SPAN], "answer": "accept"},
        ),
    ),
    ("a.json", {}, json.dumps([{"data": {"text": _NOTE}, "annotations": [{"result": [_RESULT]}]}], indent=1)),
    ("a.json", {}, json.dumps([[_NOTE, {"entities": [[12, 21, "P"]]}], {"text": _NOTE, "ents": [_SPAN], "spans": {}}])),
    ("a.jsonl", {"label_names": ["O", "B-P"]}, _lines({"tokens": ["Quorvin", "rash"], "ner_tags": [0, 1], "group": 1})),
    ("a.iob2", {}, "# newdoc id = a\n# text = Quorvin left\n1\tQuorvin\tB-N\t-\tx\n2\tleft\tO\n"),
    ("a.csv", {}, "sentence,word,tag\n1,Quorvin,N\n1,left,O\n2,knee,O\n"),
    ("a.conllup", {}, "# global.columns = ID FORM NE MISC\n1-2\tdel\t_\t_\n1\tde\tB-N\t_\n2\tel\t_\tSpaceAfter=No\n"),
    ("a.txt a.a1 a.a2", {}, f"{_NOTE}\0T1\tN 0 7\tQuorvin\n\0T2\tP 12 21\tknee pain\nE1\tP:T2 Of:T1\n"),
    (
        "a.tsv",
        {},
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.X|id|value\n\n\n"
        "#Text=Quorvin \\_\n1-1\t0-7\tQuorvin\t*[1]|a[2]\tN[1]|M[2]\n1-2\t8-9\t\\_\t*[1]\tN[1]\n",
    ),
    (
        "a.csv",
        {},
        'annotation_id,annotator,id,label,text\n1,1,1,"[{""start"":0,""end"":7,""labels"":[""N""]}]",Quorvin\n,,2,,a\n',
    ),
    (
        "1 2",
        {},
        "\0".join(
            [json.dumps({"result": [_RESULT | {"to_name": "text"}], "task": {"id": 1, "data": {"text": _NOTE}}})] * 2
        ),
    ),
]
_WRITTEN = ["jsonl", "conll", "conllu", "brat", "pubtator", "i2b2-2010", "i2b2-2012", "i2b2-2014"]


def seeds():
    return [bytes([number]) + files.encode() for number, (_, _, files) in enumerate(_SAMPLES)]


def check(data, folder):
    names, options, _ = _SAMPLES[sum(data[:1]) % len(_SAMPLES)]
    (own := folder / names).mkdir(exist_ok=True)  # a reader also looks at the files beside those that it is given
    paths = [own / name for name in names.split()]
    for path, content in zip(paths, [*data[1:].split(b"\0", len(paths) - 1), b"", b""], strict=False):
        path.write_bytes(content)
    documents = seqlab.read(paths, **options)
    for document in documents:
        _check_document(document)
    if (turn := zlib.crc32(data) % 64) < len(_WRITTEN):
        _check_writing(documents, _WRITTEN[turn], folder)


def _check_document(document):
    check_spans(document.spans, document.text)
    if (tokens := document.tokens) is not None:
        edges, ends = [*tokens.bounds.ravel().tolist(), len(document.text)], [0, *tokens.sentence_ends.tolist()]
        assert edges == sorted(edges) and ends == sorted(set(ends)) and ends[-1] == len(tokens.bounds)
        assert all(len(column) == len(tokens.bounds) for column in tokens.columns)


def _check_writing(documents, format, folder):
    """What was read can be written, or is refused. JSON Lines holds it all."""
    with tempfile.TemporaryDirectory(dir=folder) as parent:
        seqlab.write(documents, f"{parent}/out", format=format)
        if format == "jsonl" and len({(one.id, one.text) for one in documents}) == len(documents):  # or they merge
            again = seqlab.read(f"{parent}/out", format=format)
            assert [(one.text, set(one.spans)) for one in again] == [(one.text, set(one.spans)) for one in documents]

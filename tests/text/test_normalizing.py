"""Text is read as a person sees it, and offsets still point into it as it was given."""

import textwrap

import pytest

import seqlab
from seqlab import Document, Span, Tokenizer
from seqlab._core.text import normalize

PROSE = (
    "The patient was admitted with acute renal failure and Parkinson disease after she took Ibuprofen for three "
    "weeks. Her atrial fibrillation is treated with warfarin, and her non-Hodgkin's lymphoma with 5-fluorouracil."
)


@pytest.fixture(scope="module")
def tagger():
    return seqlab.pretrained("en-disease-chemical")


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("hyper\xadten\u200bsion\u2060 \ufeffa\u200cb\u200dc\u200e", "hypertension abc"),
        ("a\u2010b\u2011c\u2012d\u2013e\u2212f\uff0dg — h", "a-b-c-d-e-f-g — h"),
        ("Crohn’s O´Neil 5′", "Crohn's O'Neil 5'"),
        ("Griﬃn ﬁbrosis ＭＲＮ１２ ٣٤ ३ m²", "Griffin fibrosis MRN12 34 3 m²"),
        ("Bego&ntilde;a P&#233;rez &#xC1;lvaro&nbsp;O&#146;Neil &amp;eacute;", "Begoña Pérez Álvaro\xa0O'Neil é"),
        ("a<br>b<BR />\r\nc&lt;br/&gt;d\\.br\\e\\X0D\\\\X0A\\f", "a\nb\nc\nd\ne\r\nf"),
        ("ภาษา\u200bไทย", "ภาษา\u200bไทย"),
        ("=== PLAN ===\n+----+----+\nName:____ Dose......5", "  PLAN  \n \nName: -  Dose 5"),
    ],
)
def test_characters(given, read):
    assert normalize(given) == read


@pytest.mark.parametrize(
    "text",
    [
        "H&E; R&D; A&Ox3; &#; &#0; &#xD800; &nosuch; a < b <brain> C:\\br\\x",
        "p<0.001*** edema +++ A---G wait... --",
        "MEDICATIONS\naspirin 81 mg daily\nmetoprolol 25 mg twice\nlisinopril 10 mg daily\nAlbuterol as needed",
        "Chief complaint\n\nchest pain\n\nShe came in with it today.\n\nPlan\n\nrest",
        "Well.\nPlan-\nstart aspirin today",
        "both pre-\nand post-operative",
        "RPR NR, HIV-\nPlan: rest",
        textwrap.fill(PROSE, 72, break_on_hyphens=False),
    ],
)
def test_what_only_looks_like_such_a_form_stays(text):
    assert normalize(text) == text


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("She has hyper-\ntension.", "She has hypertension."),
        ("Su hija Aurelia Ponto- \r\n  nes llama", "Su hija Aurelia Pontones llama"),
        ("HYPER-\nTENSION", "HYPERTENSION"),
        ("HIV-\nRPR NR", "HIV-RPR NR"),
        ("IM-\nGIVEN", "IM-GIVEN"),
        ("She has fibril\xad\nlation", "She has fibrillation"),
        ("SHE WAS ADMITTED LAST NIGHT WITH PNEU-\nMONIA", "SHE WAS ADMITTED LAST NIGHT WITH PNEUMONIA"),
        ("Dr Smith-\nJones came", "Dr Smith-Jones came"),
        ("on 5-\nfluorouracil, L-\ndopa", "on 5-fluorouracil, L-dopa"),
        ("a drug-\ninduced, un-\nrelated rash", "a drug-induced, unrelated rash"),
        ("is well-\nappearing and follow-\ning", "is well-appearing and following"),
        ("tonic-clonic, again tonic-\nclonic", "tonic-clonic, again tonic-clonic"),
        ("a nonsmoker, still non-\nsmoker", "a nonsmoker, still nonsmoker"),
        ("call 617-555-\n0134", "call 617-555-0134"),
    ],
)
def test_hyphens_at_the_ends_of_lines(given, read):
    assert normalize(given) == read


def wrapped(width, line_end="\n"):
    return lambda text: line_end.join(textwrap.wrap(text, width))


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text.replace("ri", "r\xadi"),
        lambda text: text.replace("ra", "r\u200ba"),
        lambda text: text.replace("-", "\u2011").replace("'", "’").replace("fi", "ﬁ").replace("5", "５"),
        lambda text: text.replace(" ", "&nbsp;").replace("u", "&#117;"),
        lambda text: text.replace("fibril", "fibril-\n").replace("Parkin", "Parkin-\r\n"),
        wrapped(20),
        wrapped(40, "\r\n"),
        wrapped(30, "\\.br\\"),
        wrapped(30, "<br>"),
        wrapped(40, "\n\n"),
        wrapped(54, "\r\r\n"),
    ],
)
def test_each_form_gives_the_spans_of_plain_text(tagger, form):
    def read(spans):
        return [("".join(normalize(span.text).split()), span.label) for span in spans]

    text, plain = form(PROSE), tagger.tag(PROSE)
    spans = tagger.tag(text)
    assert len(plain) == 7 and read(spans) == read(plain)
    assert all(text[span.start : span.end] == span.text for span in spans)
    assert tagger.tag(text, pinned=spans[:1]) == spans == [explanation.span for explanation in tagger.explain(text)]
    assert len(Tokenizer().sentences(text)) == 2


def test_a_column_of_notes_gets_the_same_offsets_and_quotes(tagger):
    text = "&lt;1&gt; She has hyper\xadtension."
    assert tagger.tag_table([text]).select(["start", "end", "text"]).to_pylist() == [
        {"start": 18, "end": 31, "text": "hyper\xadtension"}
    ]


def test_ruled_lines_are_no_entities(tagger):
    text = f"SUMMARY\n{'-' * 60}\nName: ___   Unit No: ___\n{'=' * 60}\nShe has asthma.\n{'_' * 40}\nSigned\n{'*' * 40}"
    assert [span.text for span in tagger.tag(text)] == ["asthma"]


def test_tokens_that_come_cut_are_read_so_too(tagger):
    plain, odd = ["has", "hypertension", "-", "warfarin"], ["has", "hyper\xadtension", "\u2013", "war-\nfarin"]
    assert tagger.marginals(odd).tolist() == tagger.marginals(plain).tolist()
    assert len(tagger.tag_tokens([["\u200b", "&", "amp", ";", "-----"]])[0]) == 5


def test_a_template_reads_given_tokens_as_they_are(tmp_path):
    (tmp_path / "a.conll").write_text("’ CURLY\n\n' STRAIGHT\n\n" * 5, "utf-8")
    tagger = seqlab.train(seqlab.read(tmp_path / "a.conll"), features=seqlab.Template("U:%x[0,0]"), keep_rare=True)
    assert tagger.tag_tokens([["’"], ["'"]]) == [["CURLY"], ["STRAIGHT"]]


def test_training_reads_text_as_tagging_does():
    def note(text, name, unknown):
        spans = [
            Span(text.index(word), text.index(word) + len(word), label) for word, label in ((name, "N"), (unknown, "?"))
        ]
        return Document(text, spans)

    def model(name, other):
        notes = [note(f"Saw {name} on day {day} with {other} there.", name, other) for day in range(4)]
        return seqlab.train(notes, unknown_label="?").to_bytes()

    assert model("Bego&ntilde;a Ponto-\nnes", "Gri\xadﬃn") == model("Begoña Pontones", "Griffin")


@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_a_divided_word_is_written_whole_to_columns(tmp_path, format):
    seqlab.write([Document("She has hyper-\ntension.", [Span(8, 22, "Disease")])], tmp_path / "out", format=format)
    [read] = seqlab.read(tmp_path / "out", format=format)
    assert [span.text for span in read.spans] == ["hypertension"]


def test_a_ligature_is_never_cut():
    assert Tokenizer(by_letter="arabic").split("\u0633\ufefb\u0645").bounds.tolist() == [[0, 1], [1, 2], [2, 3]]

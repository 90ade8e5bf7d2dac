"""Term lists as people save them."""

import pytest

from seqlab import DataError
from seqlab.words import Terms

EXPECTED = ["heart attack", "diabetes, type 2", "1,4-dioxane"]
TABLE = 'id,Preferred Name,parent\nD1,heart attack,x\nD2,"diabetes, type 2",x\nD3,"1,4-dioxane",\n'
CONSO = "C9000001|ENG|P|L9000001|PF|S9000001|Y|A9000001||||DEMO|PT|X1|{}|0|{}||\n"


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content.encode())
    return list(Terms(tmp_path / name, **options))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "\n".join(EXPECTED)),
        ("list.txt", "\ufeff# diseases\r\n\r\n" + " \r\n".join(EXPECTED)),
        ("list.CSV", 'Term\nheart attack\n"diabetes, type 2"\n"1,4-dioxane"\n'),
        ("list.csv", TABLE),
        ("list.txt", TABLE),
        ("list.csv", "\ufeffOur diseases,,\r\n,,\r\n" + TABLE.replace("\n", "\r\n")),
        ("list.csv", "ID;NAME\nD1;heart attack\nD2;diabetes, type 2\nD3;1,4-dioxane\n"),
        ("list.csv", "heart attack;7\ndiabetes, type 2;8\n1,4-dioxane;9\n"),
        ("list.tsv", 'id\tlabel\tsubClassOf\n"D1"\t"heart attack"\t"x"\nD2\tdiabetes, type 2\nD3\t1,4-dioxane\ty\n'),
        ("list.csv", 'Name,Synonyms\nheart attack,"diabetes, type 2 | 1,4-dioxane"\n'),
        ("names", "".join(f"{term:20} 1.006  1.006      1\n" for term in EXPECTED)),
    ],
)
def test_every_way_to_save_a_list(tmp_path, name, content):
    assert [(term.text, term.type) for term in read(tmp_path, name, content)] == [(text, "") for text in EXPECTED]


def test_types_and_named_columns(tmp_path):
    assert read(tmp_path, "a.csv", "term,label\nrash,Sign\n") == [("rash", "Sign", 0)]
    assert read(tmp_path, "a.csv", "en,es\nrash,roncha\n", columns="ES") == [("roncha", "", 0)]
    assert read(tmp_path, "a.tsv", "D1\trash\tSign\n", columns=1, type_column=2) == [("rash", "Sign", 0)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("D1,rash\nD2,fever\n", {}, "holds codes"),
        ("term,id\nrash,1\n", {"columns": "name"}, "no header has"),
        ('term,id\nrash,1\n"fever,2\n' + "ache,3\n" * 9, {}, "a.csv:3: a quote"),
        ('term,id\nrash,1\n"fever,2\nache,3\n', {}, "a.csv:3: a quote"),
        ('term,id\n"fever,2\nache,3\n"gout",4\n', {}, "a.csv:2: a quote"),
    ],
)
def test_what_is_ambiguous_is_asked_about(tmp_path, content, options, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, "a.csv", content, **options)


def test_umls(tmp_path):
    (tmp_path / "MRCONSO.RRF").write_text(CONSO.format('knee "ache"', "N") + CONSO.format("old name", "O"))
    with pytest.raises(DataError, match=r"MRSTY\.RRF"):
        list(Terms(tmp_path / "MRCONSO.RRF"))
    (tmp_path / "mrsty.rrf").write_bytes(b"C9000001|T184|A2.2.2|Sign|AT1||\r\nC9000001|T033|A2|Finding|AT2||\r\n")
    assert list(Terms(tmp_path)) == list(Terms(tmp_path / "MRCONSO.RRF")) == [('knee "ache"', "T033 T184", 9000002)]
    (tmp_path / "MRCONSO.RRF").write_text(CONSO.format("a", "N") + "C9000002|ENG|")
    with pytest.raises(DataError, match=r"MRCONSO\.RRF:2: "):
        list(Terms(tmp_path))


@pytest.mark.parametrize(
    ("name", "member", "least", "most"),
    [
        ("HumanDO.tsv", "asthma", 12_296, 12_296),
        ("drugbank_vocabulary.csv", "R-hirudin", 30_000, 70_000),
        ("dist.all.last", "SMITH", 88_799, 88_799),
    ],
)
def test_real_lists(corpus, name, member, least, most):
    texts = [term.text for term in Terms(corpus(f"termlists/{name}.xz"))]
    assert member in texts and least <= len(texts) <= most


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.tsv", "asthma\tDisease\naspirin\tDrug\n", ["asthma", "aspirin"]),
        ("a.csv", "aspirin,drug\nasthma,disease\n", ["aspirin", "asthma"]),
        ("a.tsv", "Crohn disease\tD003424\nasthma\tD001249\n", ["Crohn disease", "asthma"]),
        (
            "a.txt",
            "heart disease, congenital\nanemia, sickle cell\n",
            ["heart disease, congenital", "anemia, sickle cell"],
        ),
        ("a.csv", "drug,manufacturer name\naspirin,Acme\n", ["aspirin"]),
        ("a.csv", "code,description,category name\nJ45,asthma,Lung\n", ["asthma"]),
        ("a.csv", "drug,brand name\nibuprofen,Painaway\n", ["ibuprofen", "Painaway"]),
        ("a.csv", "id,Remedy,Synonyms\n1,aspirin,ASA\n", ["aspirin", "ASA"]),
        ("a.csv", "id,name,class_name\n1,asthma,Lung\n", ["asthma"]),
        ("a.csv", 'id,term,type\n1,"asthma\tx",Disease\n2,gout,Disease\n', ["asthma\tx", "gout"]),
        ("a.csv", "aspirin,D001\ngout,D002,M10\n", ["aspirin", "gout"]),
        ("a.csv", "asthma,Lung\ngout\ncolitis,Gut\n", ["asthma", "gout", "colitis"]),
    ],
)
def test_the_right_column_is_read(tmp_path, name, content, expected):
    assert [term.text for term in read(tmp_path, name, content)] == expected


def test_a_second_column_of_few_values_is_the_type(tmp_path):
    terms = read(tmp_path, "a.tsv", "asthma\tDisease\naspirin\tDrug\ngout\tDisease\ncodeine\tDrug\n")
    assert [term.type for term in terms] == ["Disease", "Drug"] * 2


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("Diabetes mellitus, type 2\nAnemia, iron deficiency\nasthma\n1,25-dihydroxyvitamin D\n", 1),
        ("asthma,J45\ngout,M10\n1,4-dioxane\n", 3),
        ("N,N-dimethyltryptamine\np,p'-DDT\n", 1),
        ("asthma,J45\ngout,M10\n2',3',5'-triacetyluridine\n", 3),
        ("term,id\nasthma,1\n1,4-dioxane,2\n", 3),
    ],
)
def test_no_term_is_cut_at_its_own_comma(tmp_path, content, line):
    with pytest.raises(DataError, match=rf"a\.csv:{line}: "):
        read(tmp_path, "a.csv", content)

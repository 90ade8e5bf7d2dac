"""Scripts in which an entity can end inside a run of letters."""

import pickle
import random

import pytest

import seqlab
from model_parts import feature_hits
from seqlab import Document, Span, Tokenizer
from seqlab.models.linear import feature_keys
from seqlab.training_set.letters import with_scripts_of

NOTES = {
    "hangul": ("환자 {}님이 입원했다.", ["박서윤", "김도하", "이채온", "최라온", "정하람", "한새봄"]),
    "thai": ("วันนี้คุณ{}กลับบ้านแล้ว", ["สมศรี", "มานพ", "วิภา", "ชูใจ", "ปิติ", "อรุณ"]),
    "arabic": ("سافر المريض ل{} اليوم", ["دمشق", "حلب", "بيروت", "عمان", "تونس", "بغداد"]),
}


def notes(form, names):
    start = form.index("{")
    return [Document(form.format(name), [Span(start, start + len(name), "NAME")]) for name in names]


@pytest.mark.parametrize("script", NOTES)
@pytest.mark.parametrize("options", [{}, {"tokenizer": Tokenizer("cautious")}, {"preset": "deid", "dial": False}])
def test_an_entity_ends_inside_a_run(script, options):
    documents = notes(*NOTES[script])
    tagger = seqlab.load(seqlab.train(documents, keep_rare=True, **options).to_bytes())
    assert tagger.tokenizer.by_letter == (script,)
    assert [tagger.tag(document.text) for document in documents] == [document.spans for document in documents]


def test_arabic_keeps_its_words_unless_spans_cut_them():
    form, names = NOTES["arabic"]
    assert with_scripts_of(Tokenizer(), notes(form.replace("ل{}", "{}"), names)) == Tokenizer()


def test_letters_keep_their_marks_and_a_zero_width_space_parts_thai_words():
    assert Tokenizer(by_letter=["thai", "hangul"]).sentences("น้ำ \u1112\u1161\u11ab글") == [
        ["น้", "ำ", "\u1112\u1161\u11ab", "글"]
    ]
    assert Tokenizer().sentences("คุณ\u200bสมศรี") == [["คุณ", "สมศรี"]]


def test_the_setting_is_saved_and_checked():
    tokenizer = Tokenizer(by_letter="thai")
    assert pickle.loads(pickle.dumps(tokenizer)) == tokenizer != Tokenizer()
    assert "by_letter" not in Tokenizer().to_dict()
    with pytest.raises(ValueError, match="no script 'latin'"):
        Tokenizer(by_letter="latin")


def test_the_privacy_rule_covers_runs_of_letters():
    form, names = NOTES["hangul"]

    def traces(patients):
        documents = [*notes(form, names[1:]), *(notes(form, names)[0].replace(group=f"p{n}") for n in range(patients))]
        tagger = seqlab.train(documents, learner=seqlab.CRF(c2=0.01))
        scorer = tagger.model.layer.scorer

        def keys(name):
            [table] = tagger.pipeline.split((form.format(name),))
            return {key for *_, key, _ in feature_hits(scorer.features, table)}

        return (keys(names[0]) - keys("쿼뷘쯔")) & set(feature_keys(scorer.weights).tolist())

    assert not traces(2) and traces(3)


@pytest.mark.parametrize(
    ("before", "names", "after"),
    [
        ("病人 名叫", ["王小明", "李大华", "张伟", "陈静", "刘洋洋"], "今天 出院"),
        ("วันนี้ คุณ", NOTES["thai"][1], "กลับ บ้าน"),
    ],
)
def test_a_model_of_words_in_columns_tags_raw_text(tmp_path, before, names, after):
    def rows(name):
        return [
            *(f"{word} O" for word in before.split()),
            f"{name} B-NAME",
            *(f"{word} O" for word in after.split()),
            "",
        ]

    chosen = random.Random(0).choices(names, k=40)
    (tmp_path / "a.conll").write_text("\n".join(row for name in chosen for row in rows(name)), "utf-8")
    columns = seqlab.read(tmp_path / "a.conll")
    tagger = seqlab.train(columns, keep_rare=True)
    assert seqlab.evaluate(columns, tagger.annotate(columns)).f1 == 1
    for name in names:
        assert [span.text for span in tagger.tag(f"{before}{name}{after}".replace(" ", ""))] == [name]

"""Other mentions of a hidden value. In each text, [[this]] is given, {this} is surely it, and <this> is unclear."""

import re

import pytest

from seqlab import Document, Span
from seqlab.deid import redact

KEY = b"0123456789abcdef"
MARKED = re.compile(r"(\[\[.*?\]\]|\{.*?\}|<.*?>)", re.DOTALL)

OTHER_SPELLINGS = [
    ("NAME", "[[Łucja Sørensen]] seen. {Lucja Sorensen} left, and so did {SOERENSEN}."),
    ("NAME", "[[Ann Griﬃn]] seen. {Griffin} left. {Grif\xadfin} and {Gr&iacute;ffin} too."),
    ("NAME", "[[Jo Müller]] seen. {Mueller} left, and {MULLER}."),
    ("NAME", "[[Jo Mueller]] seen. {Müller} left."),
    ("NAME", "[[Tadhg O'Farrelly]] seen. {OFARRELLY} left."),
    ("NAME", "[[Pat ONeil]] seen. {O’Neil} left."),
    ("NAME", "[[Don Vole]] seen. <Don> left. Don't drive."),
    ("NAME", "[[Do Thi Hoa]] seen. Mrs {Do} left. Do not drive.\n{Do, Hoa}"),
    ("NAME", "환자 [[박서윤]] 입원. {박서윤}은 퇴원했다. <서윤>이, <박> 씨."),
    ("NAME", "[[森川 葵]]さん。{森川}さんは退院。<葵>さんも。"),
    ("NAME", "คุณ[[สมศรี]]มา วันนี้{สมศรี}กลับบ้าน"),
    ("MEDICALRECORD", "MRN: [[004471001]]. Chart {4471001} was pulled, and {0004471001}."),
    ("MEDICALRECORD", "MRN: [[44710]]. Chart {0044710}, not 144710."),
    ("PHONE", "Tel [[(617) 555-0134]]. Rang {555-0134}, not 555-0135."),
    ("PHONE", "Tel [[+16175550134]]. Rang {555 0134}."),
    (
        "DATE",
        "Born [[02/14/1986]]: {2/14/1986}, {2-14-86}, {1986-02-14}, {14th of February 1986}, <Feb 14>; 2/14/1987.",
    ),
    ("DATE", "Born [[14 de febrero de 1986]]: {14/02/1986}."),
    ("DATE", "In [[03/20/2023]]. On <3/20> L hip, <03/20>-3/22, last dose <3/20>, on <3-20>; 3-20 mg, K 3.20, 3/21."),
    ("DATE", "In [[03/20/2023]]. OBR|1|{202303200830}|{20230320083000}|202303210830|"),
]
LOOK_ALIKES = [
    ("DOCTOR", "Dr. [[No]] saw her. No fever, no cough. Mild MR. No stenosis. Ask Dr {No}. <No> said so."),
    ("PATIENT", "Ms. [[White]] has white sputum. <White> blood cell count 14. Mrs {White} left."),
    ("PATIENT", "Name: [[Rose Vole]]\n<rose> slept. Her sodium rose to 140. We spoke to <rose> about it."),
    ("PATIENT", "[[Will Vole]] came. He will rest. Will continue aspirin. <Will> left."),
    ("PATIENT", "[[Ann Goodman]] is a good man's wife."),
    ("DOCTOR", "Dr. [[Foley]] placed a <Foley> catheter. <Foley> will return. Dr {Foley} agrees."),
    ("DOCTOR", "Dr. [[Quorvin]] did a <Quorvin> and saw <Quorvin>'s sign. {Quorvin} will return."),
    ("PATIENT", "[[Ed Vole]] seen in <ED>. <ED> course: {Ed} said so. {VOLE, ED} left."),
    ("PATIENT", "[[ANA MAE VOLE]]. <ANA> positive. <MAE> x4. {Ana} left."),
    ("PATIENT", "[[Na Li]]. <Na> 140, <Li> level 0.8 mmol/L. Dr {Li} came."),
    ("DOCTOR", "[[John Vole III, MD]]. Notify <MD>. NYHA <III>."),
    ("DOCTOR", "[[Tanner Beck]]. <Tanner> stage 3. <Beck> Depression Inventory. {Beck} has a cyst."),
    ("PATIENT", "[[Allegra Vole]] takes <Allegra> 180 mg. {Vole} 03/20/2023"),
    ("DATE", "Seen [[03/10/2023]] for pain 3/10, on 3-10 mg, 26.3/10.2. Fell <3/10>."),
    ("CITY", "She lives in [[Reading]] and enjoys reading books."),
    ("DATE", "Seen in [[May]]. She may drive."),
    ("DATE", "Seen on [[5/10]] for pain 5/10, 5/10 strength, rated at 5/10, 5-10 mg, K 5.10. Back on {5/10}; <5/10>."),
    ("DATE", "Since [[2000]] she drinks 2000 ml, as in {2000}."),
    ("AGE", "This is a [[100]] yo with frailty. Metoprolol 100 mg daily, glucose 100."),
    ("ZIP", "ZIP [[50000]]. Vitamin D 50000 units. Lives at {50000}."),
]


@pytest.mark.parametrize(("label", "marked"), OTHER_SPELLINGS + LOOK_ALIKES)
def test_what_is_hidden_and_what_gets_a_surrogate(label, marked):
    parts = MARKED.split(marked)
    values = [part.strip("[]{}<>") if at % 2 else part for at, part in enumerate(parts)]
    given = parts.index(next(part for part in parts if part.startswith("[[")))
    start = len("".join(values[:given]))
    note = Document("".join(values), [Span(start, start + len(values[given]), label)], group="p")

    options = {"key": KEY, "fixed_forms": False}
    assert redact(note, **options).text == MARKED.sub(f"[{label}]", marked)
    if label != "AGE":
        spans = redact(note, mode="surrogate", **options).spans
        assert [span.text == f"[{label}]" for span in spans] == [part[0] == "<" for part in parts[1::2]]

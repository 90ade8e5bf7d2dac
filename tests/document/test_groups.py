import pytest

import seqlab
from seqlab import DataError, Document, Span
from seqlab.document.groups import group_numbers
from seqlab.words import PlainText

ONE_PATIENT = [
    Document(f"Quorvin {number} MRN 447102", [Span(0, 7, "NAME")], group=group)
    for number, group in enumerate(["447102", "447102.0", " 447102 ", 447102, 447102.0])
]


def test_a_patient_is_one_however_an_export_spelled_the_number():
    others = [Document("a", group=group) for group in ["0447102", "447102.5", "447102.50", "P447102.0", ""]]
    assert group_numbers(ONE_PATIENT + others) == [0, 0, 0, 0, 0, 1, 2, 3, 4, 5]


def test_so_the_privacy_rule_and_a_split_count_one():
    assert PlainText(ONE_PATIENT, min_count=1).words == []
    with pytest.raises(DataError, match="there are 1"):
        seqlab.split(ONE_PATIENT)


@pytest.mark.parametrize("key", [None, bytes(range(32))], ids=["numbers", "pseudonyms"])
def test_and_redacting_gives_one_new_group(key):
    redacted = seqlab.deid.redact(ONE_PATIENT, key=key)
    assert len({document.group for document in redacted}) == 1
    assert not any("447102" in document.text for document in redacted)

from importlib import resources

import pytest

import seqlab


@pytest.fixture(scope="session")
def notes():
    return seqlab.read(str(resources.files("seqlab") / "demo_notes" / "notes.jsonl"))


@pytest.fixture(scope="session")
def trained(notes):
    return seqlab.train(notes)

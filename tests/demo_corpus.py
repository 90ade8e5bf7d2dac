"""The annotated notes that come with seqlab."""

from importlib import resources

import seqlab

PATH = str(resources.files("seqlab") / "demo_notes" / "notes.jsonl")


def read():
    return seqlab.read(PATH)

"""Writes src/seqlab/deid/ordinary_words.txt: the names of people and places that are also ordinary words.

A name counts if running English or Spanish text has it often, and mostly in lower case. SEQLAB_DATA names the folder
of corpora (bench/README.md). Only public domain and CC BY files are read, and docs/deidentification.md credits them.
"""

import lzma
import os
import re
import tarfile
import textwrap
from collections import Counter
from pathlib import Path

from seqlab._core.deid import spelling

DATA = Path(os.environ["SEQLAB_DATA"])
OUTPUT = Path(__file__).parents[1] / "src/seqlab/deid/ordinary_words.txt"
ENGLISH = [*(f"pmc-rct-{number}" for number in range(1, 7)), "medquad", "aci-bench-notes"]
NAMES = ["us-family-names.tsv", "us-first-names.tsv", "gb-first-names.tsv", "us-localities.txt", "gb-localities.txt"]
LEAST_COUNT = 8
LEAST_LOWER_SHARE = 0.5
# Medical text seldom uses these, or mostly in a capitalised name.
FURTHER = """
    amber angel april august baker barber bear bell berry bill bird bishop blanca blanco bush butler carpenter castle
    chase cook crane crystal daisy dawn dean don dona drew earl faith farmer fisher ford forest fox frank frost grace
    grant gray grey guy hall hazel heather hill holly hunter iris ivy jack jade jewel joy king knight lake lamb lane
    lily marsh mason miles miller moon olive page park pat pearl penny porter price rob robin rose ruby sandy shepherd
    snow sue summer swan van violet walker ward west winter wolf woods
"""


def unpacked(name):
    return lzma.decompress((DATA / f"{name}.xz").read_bytes()).decode()


def ordinary_in(text):
    counts = Counter(re.findall(r"(?<![\w@./])[^\W\d_]{3,}(?![\w@]|\.\w)", text))
    return {
        spelling(word)
        for word, count in counts.items()
        if word.islower() and count >= max(LEAST_COUNT, LEAST_LOWER_SHARE * (count + counts[word.capitalize()]))
    }


def main():
    with tarfile.open(DATA / "unlabelled-es/background.tar.xz") as archive:
        spanish = "\n".join(archive.extractfile(member).read().decode() for member in archive if member.isfile())
    ordinary = ordinary_in("\n".join(unpacked(f"unlabelled-en/{name}.txt") for name in ENGLISH)) | ordinary_in(spanish)
    names = {spelling(line.split("\t")[0]) for name in NAMES for line in unpacked(f"gazetteers/{name}").splitlines()}
    words = sorted(ordinary & names | set(FURTHER.split()))
    OUTPUT.write_text(textwrap.fill(" ".join(words), 120) + "\n")
    print(f"{len(words):,} words")


if __name__ == "__main__":
    main()

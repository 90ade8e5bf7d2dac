"""Invented notes with identifiers, on which a model can be trained in a moment."""

import random
import re

from seqlab import Document, Span

FORMS = [
    "Name: {NAME}\nBorn: {DATE}\nRecord: {ID}\n",
    "Patient: {NAME}\nPhone: {PHONE}\n",
    "Seen on {DATE} by Dr. {NAME} for {drug} withdrawal. ",
    "She takes {drug} {number} mg daily and feels better. ",
    "Platelets were {number} after {drug} was stopped. ",
    "Please write to {EMAIL} or call {PHONE} about results. ",
    "Her cousin {NAME} takes nothing. ",
    "We discussed {either} today. ",
]


def word(chance):
    return "".join(chance.choice("bdfklmnprstv") + chance.choice("aeiou") for _ in range(chance.randint(2, 4))).title()


def note(chance, forms=None, name=None, **fields):
    values = {
        "NAME": lambda: name or f"{word(chance)} {word(chance)}",
        "DATE": lambda: f"{chance.randint(13, 28)}/{chance.randint(1, 12):02}/{chance.randint(1950, 2030)}",
        "ID": lambda: str(chance.randint(10**6, 10**7)),
        "PHONE": lambda: f"555-{chance.randint(100, 999)}-{chance.randint(1000, 9999)}",
        "EMAIL": lambda: f"{word(chance).lower()}@example.org",
        "drug": lambda: word(chance),
        "number": lambda: str(chance.randint(1, 500)),
    }
    text, spans = "", []
    for at, part in enumerate(re.split(r"[{}]", "".join(forms or chance.sample(FORMS, 6)))):
        if at % 2 and part == "either":  # nothing tells these apart, so the best labelling misses the names
            value, part = word(chance), "NAME" if chance.random() < 0.3 else "drug"
        else:
            value = values[part]() if at % 2 else part
        if at % 2 and part.isupper():
            spans.append(Span(len(text), len(text) + len(value), part))
        text += value
    return Document(text, spans, **fields)


def notes(count, seed):
    chance = random.Random(seed)
    return [note(chance) for _ in range(count)]

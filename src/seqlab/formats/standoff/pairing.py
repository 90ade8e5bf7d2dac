"""Finds the files of each i2b2 2010 document. They share a name, but the corpus keeps each kind in its own folder."""

from __future__ import annotations

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

from seqlab.base.paths import split_name
from seqlab.document import Source
from seqlab.errors import DataError
from seqlab.formats.io.inputs import Input
from seqlab.formats.io.siblings import Siblings

ANNOTATIONS = (".con", ".ast")
_FOLDERS = {".txt": ("txt",), ".con": ("concept", "concepts", "con"), ".ast": ("ast",)}


def name_and_kind(path: str) -> tuple[str, str]:
    """The document's name, and the file's extension."""
    stem, extension, _ = split_name(path)
    return stem.rpartition(os.sep)[2], extension


def companions(path: str, siblings: Siblings) -> list[str]:
    """The document's other files, where they lie beside this one or in the usual folders beside its own."""
    name, extension = name_and_kind(path)
    if extension not in _FOLDERS:
        return []
    folder = os.path.dirname(path)
    is_sorted = os.path.basename(os.path.abspath(folder)).lower() in _FOLDERS[extension]
    found = list[str]()
    for other in (other for other in _FOLDERS if other != extension):
        usual = (cased for one in _FOLDERS[other] if is_sorted for cased in (one, one.upper(), one.title()))
        places = [folder, *(os.path.normpath(os.path.join(folder, os.pardir, one)) for one in usual)]
        found += itertools.islice(
            filter(None, (siblings.find(os.path.join(place, name), other) for place in places)), 1
        )
    return found


def texts_for(annotations: Iterable[str], others: Iterable[str]) -> list[str]:
    """The texts among `others` that files of concepts need, if they came with no text."""
    names = {extension: set[str]() for extension in _FOLDERS}
    for name, extension in map(name_and_kind, annotations):
        names.get(extension, set()).add(name)
    wanted = {(name, ".txt") for name in (names[".con"] | names[".ast"]) - names[".txt"]}
    return [path for path in others if name_and_kind(path) in wanted] if wanted else []


def documents_among(paths: Sequence[str], encoding: str, is_named: bool) -> tuple[list[Input], list[str]]:
    """Each text with its annotations, and the files left unread. `is_named` lets a text have no annotations."""
    texts: dict[str, list[Input]] = defaultdict(list)
    annotations, left = list[Input](), list[str]()
    for path in paths:
        name, extension = name_and_kind(path)
        if extension in _FOLDERS:
            (texts[name] if extension == ".txt" else annotations).append(Input(path, name, encoding))
        else:
            left.append(path)
    for file in annotations:
        text = _nearest(file, texts.get(file.name, []))
        role = "annotations" if file.extension == ".con" else "assertions"
        if (other := getattr(text, role)) is not None:
            raise file.error(None, f"{other.source()} annotates the same text; read each set of annotations by itself")
        setattr(text, role, file)

    files = [file for alike in texts.values() for file in alike]
    annotated = {os.path.dirname(file.path) for file in files if file.annotations or file.assertions}
    kept = []
    for file in files:
        if file.annotations or file.assertions or not annotated:
            kept.append(file)
        elif os.path.dirname(file.path) not in annotated:  # the corpus comes with a folder of unannotated notes
            left.append(file.path)
        elif is_named:
            kept.append(file)
        else:
            raise file.error(None, "this text has no .con file; annotate it, or move it out of the folder")
    return kept, left


def _nearest(file: Input, texts: list[Input]) -> Input:
    if len(texts) == 1:
        return texts[0]
    if not texts:
        raise file.error(None, "these annotations have no .txt file of their name; give its folder too")
    shared = [len(os.path.commonpath([os.path.abspath(file.path), os.path.abspath(text.path)])) for text in texts]
    nearest = [text for text, size in zip(texts, shared, strict=True) if size == max(shared)]
    if len(nearest) > 1:
        raise DataError(f"{Source(file.path)}: its text may be {nearest[0].source()} or {nearest[1].source()}")
    return nearest[0]

"""Finds the files of each i2b2 2010 document. They share a name, but the corpus keeps each kind in its own folder."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

from seqlab.base.files import split_name
from seqlab.document import Source
from seqlab.errors import DataError
from seqlab.formats.inputs import Input

ANNOTATIONS = (".con", ".ast")
_FOLDERS = {".txt": ("txt",), ".con": ("concept", "concepts", "con"), ".ast": ("ast",)}


def name_of(path: str) -> str:
    return os.path.basename(split_name(path).stem)


def companions(path: str) -> list[str]:
    """The document's other files, where they lie beside this one or in the usual folders beside its own."""
    extension, folder, name = split_name(path).extension, os.path.dirname(path), name_of(path)
    if extension not in _FOLDERS:
        return []
    is_sorted = os.path.basename(os.path.abspath(folder)) in _FOLDERS[extension]
    found = []
    for other, usual in _FOLDERS.items():
        places = [folder, *(os.path.normpath(os.path.join(folder, os.pardir, one)) for one in usual if is_sorted)]
        names = (os.path.join(place, name + other) for place in places if other != extension)
        found += [*filter(os.path.isfile, names)][:1]
    return found


def texts_for(annotations: Iterable[str], others: Iterable[str]) -> list[str]:
    """The texts among `others` that files of concepts need, if they came with no text."""
    names = {extension: set[str]() for extension in _FOLDERS}
    for path in annotations:
        names.get(split_name(path).extension, set()).add(name_of(path))
    wanted = (names[".con"] | names[".ast"]) - names[".txt"]
    return (
        [path for path in others if split_name(path).extension == ".txt" and name_of(path) in wanted] if wanted else []
    )


def documents_among(paths: Sequence[str], encoding: str, is_named: bool) -> tuple[list[Input], list[str]]:
    """Each text with its annotations, and the files left unread. `is_named` lets a text have no annotations."""
    texts: dict[str, list[Input]] = defaultdict(list)
    annotations, left = list[str](), list[str]()
    for path in paths:
        extension = split_name(path).extension
        if extension == ".txt":
            texts[name_of(path)].append(Input(path, name_of(path), encoding))
        else:
            (annotations if extension in ANNOTATIONS else left).append(path)
    for path in annotations:
        file = Input(path, name_of(path), encoding)
        text = _nearest(file, texts.get(file.name, []))
        role = "annotations" if split_name(path).extension == ".con" else "assertions"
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
            raise file.error(None, "this text has no .con file; give the format i2b2-2010 to read it with no spans")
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

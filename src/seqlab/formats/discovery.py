"""Finds the files that a source stands for, and the format of each."""

from __future__ import annotations

import codecs
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator

from seqlab.base.files import COMPRESSIONS, PARTS, STANDARD_STREAM, StrPath, split_name
from seqlab.base.printing import printable
from seqlab.errors import DataError
from seqlab.formats import i2b2_files
from seqlab.formats.detection import TABLE_EXTENSIONS, AmbiguousFormat, detect, kind_of_xml
from seqlab.formats.inputs import Input, WrongEncoding
from seqlab.formats.registry import BY_EXTENSION, XML_ROOTS, Format, format_named
from seqlab.formats.tables.columns import NO_COLUMNS, Columns

logger = logging.getLogger("seqlab")

Sources = StrPath | Iterable[StrPath]

_CORPUS_EXTENSIONS = {".txt", ".text", *TABLE_EXTENSIONS, *BY_EXTENSION}
# What systems and annotation tools leave beside a corpus.
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "_success", "_metadata", "_common_metadata"} | {
    f"{name}.conf" for name in ("annotation", "visual", "tools", "kb_shortcuts")
}
_PAPERWORK = {"readme", "license", "licence", "dataset_info"}
_CONCEPTS = "i2b2-2010"


def input_files(source: Sources) -> list[str]:
    """Every file that reading `source` may open, whatever its format."""
    files: list[str] = []
    for path in _paths(source):
        if os.path.isdir(path):
            files += _walk(path)
        elif path != STANDARD_STREAM:
            files += [path, *filter(None, [_partner(path)]), *i2b2_files.companions(path)]
    return list(dict.fromkeys(files))


def find_inputs(
    source: Sources, format: str | None, encoding: str, columns: Columns = NO_COLUMNS
) -> list[tuple[Input, Format]]:
    """The files to read, in order. Each folder must hold one format."""
    check_encoding(encoding)
    given = None if format is None else format_named(format).name
    found: list[tuple[Input, Format]] = []
    brat_texts = set()
    listed = [(path, list(_walk(path)) if os.path.isdir(path) else None) for path in _paths(source)]
    for path, _ in listed:
        if path != STANDARD_STREAM:
            os.stat(path)  # a missing file is reported before any work is done
    concepts = _concept_sources(listed, given)
    for path, held in listed:
        if path in concepts:
            found += _concept_files(concepts, encoding, given) if path == next(iter(concepts)) else []
            continue
        if held is not None:
            found += _folder(path, held, given, encoding, columns)
            continue
        name = "stdin" if path == STANDARD_STREAM else os.path.basename(split_name(path).stem)
        file = Input(path, name, encoding, columns)
        if given in (None, "brat"):
            file = _paired(file, _partner(path))
        if file.annotations is None:
            if_blank = "csv" if columns.are_named or split_name(path).extension in TABLE_EXTENSIONS else "text"
            found.append((file, format_named(given or detect(file) or if_blank)))
        elif file.path not in brat_texts:  # a shell pattern names both files of a pair
            brat_texts.add(file.path)
            found.append((file, format_named("brat")))
    names = Counter(file.name for file, _ in found)
    for file, its_format in found:
        file.is_alone = len(found) == 1
        if its_format.is_table and names[file.name] > 1:  # or the rows of 2023/notes and 2024/notes would share ids
            file.name = file.path
    return found


def check_encoding(encoding: str) -> None:
    try:
        codecs.lookup(encoding)
        "".encode(encoding)  # refuses codecs that are not for text
    except LookupError:
        raise DataError(f"there is no encoding {encoding!r}; examples are utf-8, cp1252, utf-16") from None


def _paths(source: Sources) -> list[str]:
    return [os.fspath(path) for path in ([source] if isinstance(source, (str, os.PathLike)) else source)]


def _walk(folder: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:  # a link back up
        return
    with os.scandir(folder) as entries:
        listed = sorted(entries, key=lambda entry: entry.name)
    for entry in listed:
        if not entry.name.startswith(".") and not entry.name.endswith(PARTS) and entry.name.lower() not in _CLUTTER:
            yield from _walk(entry.path, (*above, real)) if entry.is_dir() else [entry.path]


def _partner(path: str, listed: set[str] | None = None) -> str | None:
    """The other file of a brat pair."""
    stem, extension, _ = split_name(path)
    other = {".txt": ".ann", ".ann": ".txt"}.get(extension)
    if other is None:
        return None
    names = (stem + cased + packed for packed in ("", *COMPRESSIONS) for cased in (other, other.upper()))
    return next(filter(os.path.isfile if listed is None else listed.__contains__, names), None)


def _paired(file: Input, partner: str | None) -> Input:
    """The text of a brat pair with its annotations, given either file. Any other file stays as it is."""
    other = None if partner is None else Input(partner, file.name, file.encoding)
    if split_name(file.path).extension == ".ann":
        if other is None:
            raise file.error(None, "these brat annotations have no .txt file beside them")
        file, other = other, file
    file.annotations = other
    return file


def _concept_sources(listed: list[tuple[str, list[str] | None]], given: str | None) -> dict[str, list[str]]:
    """The sources that are i2b2 2010's, with their files. One may hold the texts, and another their concepts."""
    if given not in (None, _CONCEPTS):
        return {}
    files = {path: [path] if held is None else held for path, held in listed if path != STANDARD_STREAM}
    present = {(i2b2_files.name_of(file), split_name(file).extension) for held in files.values() for file in held}
    annotated = {name for name, extension in present if extension in i2b2_files.ANNOTATIONS}
    for path in (path for path, held in listed if held is None and path in files):
        name = i2b2_files.name_of(path)
        if split_name(path).extension != ".txt" or name not in annotated:
            others = [one for one in i2b2_files.companions(path) if (name, split_name(one).extension) not in present]
            if others and (given or _partner(path) is None):
                files[path] += others
                present |= {(name, split_name(one).extension) for one in others}
    annotated = {name for name, extension in present if extension in i2b2_files.ANNOTATIONS}

    def is_one(held: list[str]) -> bool:
        kinds = {split_name(file).extension for file in held if i2b2_files.name_of(file) in annotated}
        return not kinds.isdisjoint(i2b2_files.ANNOTATIONS) or kinds == {".txt"}

    return {path: held for path, held in files.items() if given or (annotated and is_one(held))}


def _concept_files(sources: dict[str, list[str]], encoding: str, given: str | None) -> list[tuple[Input, Format]]:
    paths = list(dict.fromkeys(file for held in sources.values() for file in held if not _is_paperwork(file)))
    files, left = i2b2_files.documents_among(paths, encoding, given is not None)
    if not files:
        raise DataError(f"{printable(next(iter(sources)))}: there are no .txt files to read")
    _log_unread(next(iter(sources)), left, "or for having no concepts")
    return [(file, format_named(_CONCEPTS)) for file in files]


def _folder(
    folder: str, held: list[str], given: str | None, encoding: str, columns: Columns
) -> list[tuple[Input, Format]]:
    paths = _corpus_files(folder, held, given, encoding)
    listed = set(paths)
    files = []
    for path in paths:
        stem, extension, _ = split_name(path)
        file = Input(path, stem[len(folder) :].lstrip(os.sep), encoding, columns)
        if given not in (None, "brat"):
            files.append(file)
        elif (partner := _partner(path, listed)) is None or extension != ".ann":
            files.append(_paired(file, partner))
    format = format_named(given or _shared_format(folder, files))
    return [(file, format) for file in files]


def _is_paperwork(path: str) -> bool:
    return os.path.basename(split_name(path).stem).lower() in _PAPERWORK and _partner(path) is None


def _corpus_files(folder: str, paths: list[str], given: str | None, encoding: str) -> list[str]:
    xml = [path for path in paths if split_name(path).extension == ".xml"]
    if xml:  # i2b2 2012 repeats each file's text and tags in others, such as 1.xml.txt
        repeated = set(xml)
        paths = [path for path in paths if split_name(path).stem not in repeated]
    extensions = {".txt", ".ann"} if given == "brat" else _CORPUS_EXTENSIONS
    if given in XML_ROOTS:
        extensions = {".xml"}
    elif given not in (None, "brat"):
        own = (given, "jsonl") if not format_named(given).is_written else (given,)
        extensions = extensions - {e for e, name in BY_EXTENSION.items() if name not in own and e != ".conll"}
    elif given is None and xml and kind_of_xml(Input(xml[0], "", encoding).head(leniently=True)):
        extensions = extensions | {".xml"}

    def is_named_as_corpus(path: str) -> bool:
        extension = split_name(path).extension
        return extension in extensions or (not extension and given != "brat")

    candidates = [path for path in paths if not _is_paperwork(path)]
    chosen = list(filter(is_named_as_corpus, candidates)) or candidates
    if not chosen:
        raise DataError(f"{printable(folder)}: the folder holds no files to read")
    _log_unread(folder, sorted(set(paths) - set(chosen)))
    return chosen


def _log_unread(folder: str, left: list[str], *reasons: str) -> None:
    if left:
        logger.warning(
            "%s: files left unread %s: %d (%s%s)",
            printable(folder),
            " ".join(["for their names", *reasons]),
            len(left),
            ", ".join(printable(os.path.relpath(path, folder)) for path in left[:3]),
            ", ..." if len(left) > 3 else "",
        )


def _shared_format(folder: str, files: list[Input]) -> str:
    examples: dict[str, Input] = {}
    unsure: DataError | None = None
    for file in files:
        try:
            if name := "brat" if file.annotations else detect(file):
                examples.setdefault(name, file)
        except (AmbiguousFormat, WrongEncoding) as error:  # reading it tells of the encoding again
            unsure = unsure or error
    if len(examples) > 1:
        listed = ", ".join(f"{name} ({file.source()})" for name, file in examples.items())
        advice = "read each format by itself, or give the format (format=, --format)"
        if examples.keys() == {"brat", "text"}:
            advice = "a text has no .ann file; give the format brat to read such texts as having no spans"
        raise DataError(f"{printable(folder)}: the folder mixes formats: {listed}; {advice}")
    if unsure and not examples:  # otherwise its neighbours settle it
        raise unsure
    return next(iter(examples), "text")

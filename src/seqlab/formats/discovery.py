"""Finds the files that a source stands for, and the format of each."""

from __future__ import annotations

import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator

from seqlab.base.logging import logger
from seqlab.base.paths import PARTS, STANDARD_STREAM, FileName, StrPath, split_name
from seqlab.base.printing import abridged, printable
from seqlab.errors import DataError
from seqlab.formats.detection import TABLE_EXTENSIONS, AmbiguousFormat, detect, kind_of_xml
from seqlab.formats.io.inputs import Input, WrongEncoding, check_encoding
from seqlab.formats.io.siblings import Siblings, indexed
from seqlab.formats.registry import BY_EXTENSION, XML_ROOTS, Format, format_named
from seqlab.formats.standoff import pairing
from seqlab.formats.tables.columns import NO_COLUMNS, ColumnNames, OptionalName

Sources = StrPath | Iterable[StrPath]

_CORPUS_EXTENSIONS = {".txt", ".text", *TABLE_EXTENSIONS, *BY_EXTENSION}
# What systems and annotation tools leave beside a corpus.
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "_success", "_metadata", "_common_metadata"} | {
    f"{name}.conf" for name in ("annotation", "visual", "tools", "kb_shortcuts")
}
_PAPERWORK = {"readme", "license", "licence", "dataset_info"}
_CONCEPTS = "i2b2-2010"
_BRAT_PARTNERS = {".txt": ".ann", ".ann": ".txt"}
_MOST_KEPT_BYTES = 32 << 20  # of small files, between telling their format and reading them


def input_files(source: Sources) -> list[str]:
    """Every file that reading `source` may open, whatever its format."""
    files, siblings = list[str](), Siblings()
    for path in _paths(source):
        if os.path.isdir(path):
            files += _walk(path)
        elif path != STANDARD_STREAM:
            files += [path, *filter(None, [_partner(path, siblings)]), *pairing.companions(path, siblings)]
    return list(dict.fromkeys(files))


def find_inputs(
    source: Sources, format: str | None, encoding: str, columns: ColumnNames = NO_COLUMNS
) -> list[tuple[Input, Format]]:
    """The files to read, in order. Each folder must hold one format."""
    check_encoding(encoding)
    given = None if format is None else format_named(format).name
    found: list[tuple[Input, Format]] = []
    brat_texts, siblings, detector = set(), Siblings(), _Detector()
    listed = [(path, _files_in(path)) for path in _paths(source)]
    concepts = _concept_sources(listed, given, siblings)
    for path, held in listed:
        if path in concepts:
            found += _concept_files(concepts, encoding, given) if path == next(iter(concepts)) else []
            continue
        if held is not None:
            found += _folder(path, held, given, encoding, columns, detector)
            continue
        name = "stdin" if path == STANDARD_STREAM else os.path.basename(split_name(path).stem)
        file = Input(path, name, encoding, columns)
        if given in (None, "brat"):
            file = _paired(file, _partner(path, siblings))
        if file.annotations is None:
            if_blank = "csv" if columns.are_named or file.extension in TABLE_EXTENSIONS else "text"
            found.append((file, format_named(given or detector.format_of(file) or if_blank)))
        elif file.path not in brat_texts:  # a shell pattern names both files of a pair
            brat_texts.add(file.path)
            found.append((file, format_named("brat")))
    names = Counter(file.name for file, _ in found)
    said = set[str]()
    for file, its_format in found:
        file.is_alone, file.said = len(found) == 1, said
        if its_format.is_table and names[file.name] > 1:  # or the rows of 2023/notes and 2024/notes would share ids
            file.name = file.path
    return found


def warn_of_no_columns(inputs: list[tuple[Input, Format]]) -> None:
    """Warns that a named column of patients does nothing for the files whose format has no columns."""
    lacking = [(file, format) for file, format in inputs if not format.is_table and not format.has_keys]
    if lacking and (group := lacking[0][0].columns.group) and not isinstance(group, OptionalName):
        file, format = lacking[0]
        more = f" and {len(lacking) - 1:,} more files" if lacking[1:] else ""
        logger.warning("%s%s: %s has no columns, so %r gives no patient there", file.source(), more, format.name, group)


class _Detector:
    def __init__(self) -> None:
        self._seen_bytes = 0

    def format_of(self, file: Input) -> str | None:
        try:
            return detect(file)
        finally:
            self._seen_bytes += file.kept_bytes
            if self._seen_bytes > _MOST_KEPT_BYTES:
                file.forget()


def _files_in(path: str) -> list[str] | None:
    """The files under a folder, or None for any other path. A missing path is reported here, before any work."""
    return list(_walk(path)) if path != STANDARD_STREAM and stat.S_ISDIR(os.stat(path).st_mode) else None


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


def _partner(path: str, siblings: Siblings) -> str | None:
    """The other file of a brat pair."""
    stem, extension, _ = split_name(path)
    return siblings.find(stem, _BRAT_PARTNERS[extension]) if extension in _BRAT_PARTNERS else None


def _paired(file: Input, partner: str | None) -> Input:
    """The text of a brat pair with its annotations, given either file. Any other file stays as it is."""
    other = None if partner is None else Input(partner, file.name, file.encoding)
    if file.extension == ".ann":
        if other is None:
            raise file.error(None, "these brat annotations have no .txt file beside them")
        file, other = other, file
    file.annotations = other
    return file


def _concept_sources(
    listed: list[tuple[str, list[str] | None]], given: str | None, siblings: Siblings
) -> dict[str, list[str]]:
    """The sources that are i2b2 2010's, with their files. One may hold the texts, and another their concepts."""
    if given not in (None, _CONCEPTS):
        return {}
    files = {path: [path] if held is None else held for path, held in listed if path != STANDARD_STREAM}
    present = {pairing.name_and_kind(file) for held in files.values() for file in held}
    annotated = {name for name, extension in present if extension in pairing.ANNOTATIONS}
    for path in (path for path, held in listed if held is None and path in files):
        name, extension = pairing.name_and_kind(path)
        if extension != ".txt" or name not in annotated:
            others = [one for one in pairing.companions(path, siblings) if pairing.name_and_kind(one) not in present]
            if others and (given or _partner(path, siblings) is None):
                files[path] += others
                present |= set(map(pairing.name_and_kind, others))
    annotated = {name for name, extension in present if extension in pairing.ANNOTATIONS}

    def is_one(held: list[str]) -> bool:
        kinds = {kind for name, kind in map(pairing.name_and_kind, held) if name in annotated}
        return not kinds.isdisjoint(pairing.ANNOTATIONS) or kinds == {".txt"}

    return {path: held for path, held in files.items() if given or (annotated and is_one(held))}


def _concept_files(sources: dict[str, list[str]], encoding: str, given: str | None) -> list[tuple[Input, Format]]:
    paths = list(dict.fromkeys(file for held in sources.values() for file in held if not _is_paperwork(file)))
    files, left = pairing.documents_among(paths, encoding, given is not None)
    if not files:
        raise DataError(f"{printable(next(iter(sources)))}: there are no .txt files to read")
    _log_unread(next(iter(sources)), left, "or for having no concepts")
    return [(file, format_named(_CONCEPTS)) for file in files]


def _folder(
    folder: str, held: list[str], given: str | None, encoding: str, columns: ColumnNames, detector: _Detector
) -> list[tuple[Input, Format]]:
    names = _corpus_files(folder, {path: split_name(path) for path in held}, given, encoding)
    has_pairs = given in (None, "brat") and any(name.extension == ".ann" for name in names.values())
    index, files = indexed(names if has_pairs else ()), []
    for path, (stem, extension, _) in names.items():
        partner = index.get((stem, _BRAT_PARTNERS[extension])) if extension in _BRAT_PARTNERS else None
        if partner is None or extension != ".ann":
            file = Input(path, stem[len(folder) :].lstrip(os.sep), encoding, columns)
            files.append(_paired(file, partner) if has_pairs else file)
    format = format_named(given or _shared_format(folder, files, detector))
    return [(file, format) for file in files]


def _is_paperwork(path: str) -> bool:
    return pairing.name_and_kind(path)[0].lower() in _PAPERWORK and _partner(path, Siblings()) is None


def _corpus_files(folder: str, names: dict[str, FileName], given: str | None, encoding: str) -> dict[str, FileName]:
    xml = [path for path, name in names.items() if name.extension == ".xml"]
    if xml:  # i2b2 2012 repeats each file's text and tags in others, such as 1.xml.txt
        repeated = set(xml)
        names = {path: name for path, name in names.items() if name.stem not in repeated}
    extensions = {".txt", ".ann"} if given == "brat" else _CORPUS_EXTENSIONS
    if given in XML_ROOTS:
        extensions = {".xml"}
    elif given not in (None, "brat"):
        own = (given, "jsonl") if not format_named(given).is_written else (given,)
        extensions = extensions - {e for e, name in BY_EXTENSION.items() if name not in own and e != ".conll"}
    elif given is None and xml and kind_of_xml(Input(xml[0], "", encoding).head(leniently=True)):
        extensions = extensions | {".xml"}
    if given != "brat":
        extensions = extensions | {""}
    candidates = {path: name for path, name in names.items() if not _is_paperwork(path)}
    chosen = {path: name for path, name in candidates.items() if name.extension in extensions} or candidates
    if not chosen:
        raise DataError(f"{printable(folder)}: the folder holds no files to read")
    _log_unread(folder, sorted(names.keys() - chosen.keys()))
    return chosen


def _log_unread(folder: str, left: list[str], *reasons: str) -> None:
    if left:
        why = " ".join(["for their names", *reasons])
        names = abridged([printable(os.path.relpath(path, folder)) for path in left])
        logger.warning("%s: files left unread %s: %d (%s)", printable(folder), why, len(left), names)


def _shared_format(folder: str, files: list[Input], detector: _Detector) -> str:
    examples: dict[str, Input] = {}
    unsure: DataError | None = None
    for file in files:
        try:
            if name := "brat" if file.annotations else detector.format_of(file):
                examples.setdefault(name, file)
        except (AmbiguousFormat, WrongEncoding) as error:  # reading it tells of the encoding again
            unsure = unsure or error
    if len(examples) > 1:
        listed = ", ".join(f"{name} ({file.source()})" for name, file in examples.items())
        # Giving one format for all would drop annotations, and `redact` would then leave what they mark.
        advice = "read each format by itself"
        if examples.keys() == {"brat", "text"}:
            advice = "a text has no .ann file; annotate it, or move it out of the folder"
        raise DataError(f"{printable(folder)}: the folder mixes formats: {listed}; {advice}")
    if unsure and not examples:  # otherwise its neighbours settle it
        raise unsure
    return next(iter(examples), "text")

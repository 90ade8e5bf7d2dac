"""brat standoff: a text file, and beside it an .ann file with one annotation a line.

Spans and their attributes are modelled. `meta["brat"]` keeps the rest: the other `lines`, and the `spans`
that they may name, as id: [start, end, label].

brat has no place for a document's patient, so that is a note on the first line. The note is attached to itself: brat
drops the notes of a span that is deleted, and reports an error for one whose target does not exist.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from seqlab.document import Document, Span
from seqlab.document.groups import FoundGroup, named_group
from seqlab.errors import DataError
from seqlab.formats.fitting import NOT_IN_A_WORD, fitted, on_one_line
from seqlab.formats.io.inputs import Input
from seqlab.formats.meta import kept_by
from seqlab.formats.offsets import misfit, shifted, uncounted
from seqlab.formats.patients import found_patient
from seqlab.formats.registry import Reading, Writing

_OFFSET = "[0-9]{1,10}"
_SPAN = re.compile(
    rf"([Tt]\S*)[\t ]+(\S[^\t]*?)[\t ]({_OFFSET})[\t ]({_OFFSET})((?:; ?{_OFFSET} {_OFFSET})*)(?:[\t ](.*))?"
)
_OTHER = re.compile(r"(?:[REAMN#]\S*\t|(?:[REAMN#]\d+|\*)\s)\s*\S")
_PATIENT = re.compile(r"(#\d+)\s+Patient\s+\1(?:\s+(.*))?")


class _Entry(NamedTuple):
    line: int
    label: str
    fragments: list[tuple[int, int]]
    quote: str | None


def read(file: Input, options: Reading) -> Iterator[Document]:
    text = file.text()
    if file.annotations is None:
        yield Document(text, id=file.name, source=file.source())
        return
    entries, lines, group = _parse(file.annotations)
    if isinstance(group, FoundGroup):
        file.say_found(group.name)
    spans = _spans(text, entries, file.annotations)
    kept = [line for line in lines if not _became_attribute(line, spans)]
    meta = {}
    if kept or list(spans) != [f"T{number}" for number in range(1, len(spans) + 1)]:
        meta["brat"] = {"spans": {id: [s.start, s.end, s.label] for id, s in spans.items()}, "lines": kept}
    yield Document(text, spans.values(), id=file.name, group=group, meta=meta, source=file.source())


def _parse(file: Input) -> tuple[dict[str, _Entry], list[str], str | None]:
    entries: dict[str, _Entry] = {}
    others, group = [], None
    for number, line in file.lines():
        line = line.lstrip()
        if found := _SPAN.fullmatch(line):
            id, label, start, end, further, quote = found.groups()
            if id in entries:
                raise file.error(number, f"the span's id is already used on line {entries[id].line}")
            fragments = [(int(start), int(end))]
            if further:
                fragments += [(int(a), int(b)) for a, b in map(str.split, further[1:].split(";"))]
            entries[id] = _Entry(number, label.rstrip(), fragments, quote)
        elif found := _PATIENT.fullmatch(line):
            if (group := _group_in(found[2] or "")) is None:
                raise file.error(number, 'the note that names the patient is damaged; it holds {"group": "..."}')
        elif _OTHER.match(line):
            others.append(line)
        elif line:
            raise file.error(number, "this is no brat annotation; a span is T1, a tab, TYPE START END, a tab, its text")
    return entries, others, group


def _group_in(note: str) -> str | None:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(note), dict):
            return fields["group"] if isinstance(fields.get("group"), str) else found_patient(fields)
    return None


def first_group(file: Input) -> str | None:
    """The patient on the first line of a text's annotations. Faults in them are left for `read` to report."""
    if file.annotations is None:
        return None
    try:
        found = _PATIENT.match(file.annotations.head(leniently=True))
    except DataError:
        return None
    finally:
        file.annotations.forget()
    return _group_in(found[2] or "") if found else None


def _spans(text: str, entries: dict[str, _Entry], file: Input) -> dict[str, Span]:
    """Tries each way that tools count offsets, and reports the failure of the way that got furthest."""
    failures = []
    for skipped in uncounted(text):
        spans = {}
        for id, (line, label, fragments, quote) in entries.items():
            if skipped:
                fragments = [shifted(start, end, skipped) for start, end in fragments]
            start, end = fragments[0]
            found = text[start:end]
            if len(fragments) == 1 and found == quote and start < end == start + len(found):
                spans[id] = Span(start, end, label, text=found)
            elif problem := misfit(text, fragments, quote):
                failures.append((line, misfit(text, entries[id].fragments, quote) or problem))
                break
            else:
                spans[id] = Span(min(fragments)[0], max(b for _, b in fragments), label, fragments=fragments)
        else:
            return spans
    raise file.error(*max(failures))


def _became_attribute(line: str, spans: dict[str, Span]) -> bool:
    if line[0] not in "AM" or len(fields := line.split(None, 3)) < 3:
        return False
    _, name, target, *value = fields
    if target not in spans or name in (attributes := spans[target].attributes or {}):
        return False
    spans[target].attributes = attributes | {name: value[0].rstrip() if value else True}
    return True


def _references(line: str) -> list[str]:
    """The ids that a line names."""
    id, *fields = line.split()
    if id[0] in "AMN#":
        return fields[1:2]
    if id[0] in "ER":
        return [field.rpartition(":")[2] for field in fields if ":" in field]
    return fields[1:]


def renamed_meta(document: Document, rename: Callable[[str], str | None]) -> dict[str, Any]:
    """The document's meta once its spans' types are renamed. An event has the type of its trigger."""
    if not (kept := kept_by("brat", document)):
        return document.meta
    old = kept.get("spans", {})
    new = {id: [start, end, name] for id, (start, end, label) in old.items() if (name := rename(label))}

    def retyped(event: re.Match[str]) -> str:
        id, kind, trigger = event.groups()
        if trigger in new and old[trigger][2] == kind:
            kind = NOT_IN_A_WORD.sub("_", new[trigger][2])
        return f"{id}{kind}:{trigger}"

    lines = [re.sub(r"^(E\S*\s+)(\S+):(\S+)", retyped, line) for line in kept.get("lines", ())]
    return document.meta | {"brat": {"spans": new, "lines": lines}}


def render(document: Document, job: Writing) -> list[str]:
    meta = kept_by("brat", document)
    known, others = meta.get("spans", {}), meta.get("lines", [])
    ids_at = defaultdict(list)
    for id, place in reversed(known.items()):
        ids_at[tuple(place)].append(id)
    # A new id must not be one that the old lines name, or they would point to another span.
    used = {
        *known,
        *(line.split()[0] for line in others),
        *(id for line in others for id in _references(line)),
    }
    span_ids, attribute_ids = (_unused_ids(letter, used) for letter in "TA")

    lines, written = [], set()
    if (group := document.group if job.carries_found else named_group(document)) is not None:
        id, key = next(_unused_ids("#", used)), group.name if isinstance(group, FoundGroup) else "group"
        lines.append(f"{id}\tPatient {id}\t{json.dumps({key: str(group)})}")
    for span in document.spans:
        waiting = ids_at.get((span.start, span.end, span.label))
        id = waiting.pop() if waiting else next(span_ids)
        written.add(id)
        fragments = span.ranges
        offsets = ";".join(f"{start} {end}" for start, end in fragments)
        quote = on_one_line(" ".join(document.text[start:end] for start, end in fragments))
        lines.append(f"{id}\t{fitted(span.label, document, job, NOT_IN_A_WORD)} {offsets}\t{quote}")
        for name, value in (span.attributes or {}).items():
            if value is not None and value is not False and value != "":  # brat writes no flag that is off
                fields = [name, id] if value is True else [name, id, str(value)]
                words = (fitted(str(field), document, job, NOT_IN_A_WORD) for field in fields)
                lines.append(f"{next(attribute_ids)}\t{' '.join(words)}")
    lines += _still_attached(others, written, document, job)
    return [document.text, "".join(line + "\n" for line in lines)]


def _unused_ids(letter: str, used: set[str]) -> Iterator[str]:
    return (id for number in itertools.count(1) if (id := f"{letter}{number}") not in used)


def _still_attached(lines: list[str], span_ids: set[str], document: Document, job: Writing) -> list[str]:
    """The lines that do not depend, however indirectly, on a span that is gone."""
    dependants = defaultdict(list)
    for index, line in enumerate(lines):
        for id in _references(line):
            dependants[id].append(index)
    gone = [id for id in dependants if id.startswith("T") and id not in span_ids]
    dropped = set()
    while gone:
        for index in dependants.pop(gone.pop(), ()):
            if index not in dropped:
                dropped.add(index)
                gone.append(lines[index].split()[0])
                job.losses.add("relations, events and notes left out because their spans are gone", document)
    return [line for index, line in enumerate(lines) if index not in dropped]

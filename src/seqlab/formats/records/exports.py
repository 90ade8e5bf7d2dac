"""Turns the records that doccano, Label Studio, Prodigy and spaCy export into those of seqlab's JSON Lines."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from seqlab.errors import DataError
from seqlab.formats.offsets import recount
from seqlab.formats.patients import patient_names
from seqlab.formats.registry import Reading

Record = dict[str, Any]
Warn = Callable[[str], None]

_TASK_KEYS = ("annotations", "completions")
_SPAN_KEYS = ("entities", "ents", "label", "labels")
_KEYS = frozenset([*_TASK_KEYS, *_SPAN_KEYS, "answer", "data", "annotation_id"])


def is_foreign(record: Any, options: Reading) -> bool:
    """Whether a record may be another tool's."""
    if isinstance(record, dict):
        return options.offsets is not None or not _KEYS.isdisjoint(record) or type(record.get("spans")) is dict
    return _is_spacy_pair(record)


def _is_spacy_pair(record: Any) -> bool:
    return isinstance(record, list) and list(map(type, record)) == [str, dict]


def fields_of(record: Any) -> Record:
    """The members among which a record has its text and its patient, before it is turned into one of ours."""
    if isinstance(record, dict):
        return record | record["data"] if isinstance(record.get("data"), dict) else record
    return record[1] if _is_spacy_pair(record) else {}


def as_ours(record: Any, text_key: str, options: Reading, warn: Warn) -> Record | None:
    """The record in seqlab's form, or None if its annotator turned it down. One in no known form stays as it is."""
    fields: Record = record if isinstance(record, dict) else {text_key: record[0], "entities": []} | record[1]
    if _is_refused(fields) and ("spans" in fields or "_input_hash" in fields):
        warn("this record and any others that were not accepted in Prodigy are left out")
        return None
    key, spans = _spans_in(fields, text_key, warn)
    if fields.get(text_key, "") is None:  # an empty note, whose spans must not go unnoticed
        fields[text_key] = ""
    if spans is None or not isinstance(fields.get(text_key), str):
        return fields
    if spans or key in _TASK_KEYS:
        fields.pop(key, None)
    fields["spans"] = [] if options.label_column == "none" else spans
    # Prodigy and spaCy count in Python, so unless a quote says otherwise theirs are characters.
    is_pythons = key in ("spans", "ents") or (key == "entities" and any(type(span) is list for span in spans))
    is_quoted = any(type(span) is dict and "text" in span for span in spans)
    unit = options.offsets or ("characters" if is_pythons and not is_quoted else None)
    recount(fields[text_key], fields["spans"], unit, warn)
    return fields


def _is_refused(item: Any) -> bool:
    return type(item) is dict and item.get("answer") in ("reject", "ignore")


def _spans_in(record: Record, text_key: str, warn: Warn) -> tuple[str, list[Any] | None]:
    """The key that holds the record's spans, and the spans."""
    if isinstance(record.get("spans"), dict):
        return _spacy_groups(record, text_key, warn)
    if "spans" in record:
        if not isinstance(record["spans"], list):
            return "", None
        accepted = [span for span in record["spans"] if not _is_refused(span)]
        if len(accepted) < len(record["spans"]):
            warn("spans that were not accepted in Prodigy are left out, here and elsewhere")
        return "spans", accepted
    if isinstance(record.get("data"), dict) and text_key not in record:
        return _label_studio(record, text_key, warn)
    if isinstance(record.get("data"), str) and text_key not in record:  # as an older doccano names it
        record[text_key] = record.pop("data")
    # Label Studio's JSON-MIN has a key for each of a project's sets of labels, under any name.
    if controls := [key for key, value in record.items() if _are_label_studios(value)]:
        return controls[0], [span for key in controls for item in record.pop(key) for span in _spans_of(item)]
    # A list of strings under one of these keys holds the document's classes, not spans.
    lists = {key: record[key] for key in _SPAN_KEYS if isinstance(record.get(key), list)}
    for key, listed in sorted(lists.items(), key=lambda item: not item[1]):
        if all(type(item) is list and len(item) == 3 for item in listed):
            return key, listed
        if all(is_span(item) for item in listed):
            return key, [span for item in listed for span in _spans_of(item)]
    return "", None


def _spacy_groups(record: Record, text_key: str, warn: Warn) -> tuple[str, list[Any] | None]:
    """Reads spaCy's groups of spans, but only where there are no entities, which the groups often repeat."""
    if not all(isinstance(group, list) for group in record["spans"].values()):
        return "", None
    grouped = [span for group in record.pop("spans").values() for span in group]
    key, entities = _spans_in(record, text_key, warn)
    if entities and grouped:
        warn("spaCy's groups of spans are left out of this record and of any others that have entities too")
    return (key, entities) if entities else ("spans", grouped)


def _are_label_studios(value: Any) -> bool:
    return type(value) is list and bool(value) and all(is_span(item) and "labels" in item for item in value)


def is_span(item: Any) -> bool:
    return type(item) is dict and ("start" in item or "start_offset" in item) and ("label" in item or "labels" in item)


def _spans_of(item: Record) -> list[Record]:
    if "start_offset" in item:
        return [{"start": item["start_offset"], "end": item.get("end_offset"), "label": item.get("label")}]
    if not isinstance(item.get("labels"), list):
        return [item]
    place = {name: item.get(name) for name in ("start", "end", "text")}
    return [place | {"label": label} for label in item["labels"] or [None]]


def _label_studio(task: Record, text_key: str, warn: Warn) -> tuple[str, list[Any]]:
    """Lifts what is in "data" into the task."""
    data, key = task.pop("data"), next((key for key in _TASK_KEYS if key in task), _TASK_KEYS[0])
    finished = [one for one in _objects(task, key) if not one.get("was_cancelled") and not one.get("skipped")]
    if not finished:
        warn("this task and any others that have no finished annotation are read as having no spans")
    elif len(finished) > 1:
        warn("this task has several annotations; of each task the ground truth is read, or else the first")
    results = _objects(max(finished, key=lambda one: bool(one.get("ground_truth")), default={}), "result")
    values: list[Any] = [result.get("value") for result in results]
    spans = [value for value in values if is_span(value)]
    if len(spans) < len(values):
        warn("results that are not labelled spans, such as relations and choices, are left out here and elsewhere")

    if text_key == "text" and "text" not in data:
        texts = [name for name, value in data.items() if isinstance(value, str)]
        texts = [name for name in texts if name not in patient_names(tuple(texts))] or texts
        if len(texts) != 1:
            raise DataError('the task\'s "data" has no "text"; name its key (text_column=, --text-column)')
        data["text"] = data.pop(texts[0])
    task |= data
    return key, [span for value in spans for span in _spans_of(value)]


def _objects(record: Record, key: str) -> list[Record]:
    listed = record.get(key) or []
    if not isinstance(listed, list) or not all(type(item) is dict for item in listed):
        raise DataError(f'"{key}" must be a list of objects')
    return listed

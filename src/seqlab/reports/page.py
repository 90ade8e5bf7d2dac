"""Puts the report together as one file, which loads nothing and runs no script but its own."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import os
from collections import Counter
from collections.abc import Iterable
from importlib import resources
from string import Template
from typing import Any

from seqlab.base.file_writing import writing
from seqlab.base.layout import percent
from seqlab.base.paths import StrPath
from seqlab.base.printing import printable
from seqlab.document import Document
from seqlab.document.display import escaped
from seqlab.reports.charts import confusion_matrix, curves
from seqlab.reports.passages import Passages
from seqlab.scoring import Evaluation, evaluate
from seqlab.scoring.criteria import criterion_named
from seqlab.scoring.outcomes import KINDS, outcomes
from seqlab.scoring.pairing import pair_documents

_HEADINGS = ("correct", "misses", "false alarms", "boundary errors", "wrong types")


class Report:
    """A page, as `html`, and the `scores` on it. It holds the documents' whole text."""

    def __init__(self, page: str, scores: Evaluation) -> None:
        self.html, self.scores = page, scores

    def save(self, path: StrPath) -> None:
        """Writes the page, as one file that loads nothing else."""
        with writing(os.fspath(path)) as stream:
            stream.write(self.html.encode())

    def __repr__(self) -> str:
        return repr(self.scores)

    def _repr_html_(self) -> str:
        style = "width:100%;height:80vh;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def report(
    gold: Iterable[Document], predicted: Iterable[Document], *, title: str = "Evaluation", **scoring: Any
) -> Report:
    """Scores, a confusion matrix, precision against recall, and the documents with their mistakes marked.

    scoring: the options of `evaluate`. They decide the table of scores; the rest of the page matches exactly.
    """
    scoring.setdefault("breakdown", True)
    missing = scoring.get("missing") or criterion_named(scoring.get("criterion", "exact")).missing
    pairs = pair_documents(gold, predicted, missing)
    scores = evaluate(*zip(*pairs, strict=True), **scoring)
    by_document = [outcomes(*pair) for pair in pairs]
    found = [outcome for listed in by_document for outcome in listed]
    labels = sorted({span.label for outcome in found for span in outcome.spans})
    names = {label: escaped(printable(label)) for label in labels}
    passages = Passages(names)
    documents = [
        passage
        for number, ((document, _), listed) in enumerate(zip(pairs, by_document, strict=True), 1)
        for passage in passages.of(document, number, listed)
    ]
    counts, script = Counter(outcome.kind for outcome in found), _asset("page.js")
    page = Template(_asset("page.html")).substitute(
        title=escaped(printable(title)),
        summary=f"{len(pairs):,} documents · precision {percent(scores.precision)} · recall {percent(scores.recall)}"
        f" · F1 {percent(scores.f1)}",
        scores=scores.layout().html(),
        matrix=confusion_matrix(found, names),
        curves=curves(found, names),
        types="".join(f'<option value="{number}">{name}</option>' for number, name in enumerate(names.values())),
        kinds="".join(
            f'<label class="{kind}"><input type="checkbox" name="{kind}"{" checked" * (number > 0)}>'
            f" {heading} <b>{counts[kind]:,}</b></label>"
            for number, (kind, heading) in enumerate(zip(KINDS, _HEADINGS, strict=True))
        ),
        # Every < in it opens a tag of ours, none of which can end the script element.
        documents=json.dumps(documents, ensure_ascii=False, separators=(",", ":")),
        style=_asset("page.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return Report(page, scores)


def _asset(name: str) -> str:
    return (resources.files("seqlab.reports") / name).read_text("utf-8")

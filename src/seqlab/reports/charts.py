"""The report's confusion matrix, and its curves of precision and recall."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from seqlab.scoring.overlap import BOUNDARY, CORRECT, FALSE_ALARM, MISS, SpanOutcome

Names = dict[str, str]
"""Each type's name as HTML, in the order of the types' numbers."""

_WIDTH, _HEIGHT, _LEFT, _TOP, _RIGHT, _BOTTOM = 396, 270, 48, 14, 36, 40
_MOST_POINTS = 150
_MOST_IN_LEGEND = 8
_THRESHOLDS = (0.5, 0.9)


def confusion_matrix(found: Sequence[SpanOutcome], names: Names) -> str:
    """The confusion matrix as HTML, with a row for each gold type. The diagonal holds only exact matches."""
    counts = Counter(
        (gold and gold.label, (kind,) if kind in (MISS, BOUNDARY) else predicted and predicted.label)
        for kind, gold, predicted in found
    )
    columns: list[str | tuple[str]] = [*names, (BOUNDARY,), (MISS,)]
    most_right = max((counts[label, label] for label in names), default=0)
    most_wrong = max((count for (gold, predicted), count in counts.items() if gold != predicted), default=0)

    def cell(gold: str | None, predicted: str | tuple[str]) -> str:
        if not (count := counts[gold, predicted]):
            return "<td></td>"
        kind = CORRECT if gold == predicted else FALSE_ALARM if gold is None else "type"
        kind = predicted[0] if isinstance(predicted, tuple) else kind
        strength = 10 + 40 * math.sqrt(count / (most_right if kind == CORRECT else most_wrong))
        return f'<td class="{kind}" style="--strength:{strength:.0f}%">{count:,}</td>'

    heads = "".join(f"<th><span>{name}</span></th>" for name in [*names.values(), "wrong edges", "missed"])
    rows = "".join(
        f"<tr><th>{name}</th>{''.join(cell(gold, predicted) for predicted in columns)}</tr>"
        for gold, name in [*names.items(), (None, "false alarm")]
    )
    size = "wide" if len(names) > 4 else "narrow"
    return f'<table class="matrix {size}"><tr><th>gold \\ predicted</th>{heads}</tr>{rows}</table>'


def curves(found: Sequence[SpanOutcome], names: Names) -> str:
    """An SVG chart of precision and recall as the less confident spans are dropped."""
    judged = defaultdict[str, list[tuple[float, bool]]](list)
    for kind, _, span in found:
        if span is not None:
            if span.confidence is None or not math.isfinite(span.confidence):
                return "<p>The curve needs each span's confidence: score with -m MODEL, or tag with --confidence.</p>"
            judged[span.label].append((span.confidence, kind == CORRECT))
    in_gold = Counter(gold.label for _, gold, _ in found if gold is not None)
    lines = {label: curve(judged[label], in_gold[label]) for label in names if judged[label] and in_gold[label]}
    if not lines:
        return "<p>There is no curve, as no type is both in the gold and predicted.</p>"
    overall = curve([pair for pairs in judged.values() for pair in pairs], in_gold.total())
    plot = _Plot(min(float(line[-1, 2]) for line in [overall, *lines.values()]))

    numbers = {label: number for number, label in enumerate(names)}
    colours = {label: f"hsl({(210 + 137 * number) % 360} 65% 48%)" for label, number in numbers.items()}
    drawn = [
        f'<polyline data-types="{numbers[label]}" stroke="{colours[label]}" points="{plot.points(line)}">'
        f"<title>{names[label]}</title></polyline>"
        for label, line in lines.items()
    ]
    drawn.append(f'<polyline class="overall" points="{plot.points(overall)}"><title>All types</title></polyline>')
    for threshold in _THRESHOLDS:
        for _, recall, precision in overall[overall[:, 0] >= threshold][-1:]:
            x, y = plot.x(recall), plot.y(precision)
            title = f"<title>Confidence of {threshold} or more: precision {precision:.1%}, recall {recall:.1%}</title>"
            drawn.append(f'<circle cx="{x}" cy="{y}" r="3.5">{title}</circle>')
            drawn.append(f'<text x="{x + 6}" y="{y - 2}">≥ {threshold}</text>')
    named = [("currentColor", "all types"), *((colours[label], names[label]) for label in lines)]
    legend = "".join(f'<span><i style="background:{c}"></i>{name}</span>' for c, name in named[: _MOST_IN_LEGEND + 1])
    more = "<span>and more; filter by type to see one</span>" * (len(lines) > _MOST_IN_LEGEND)
    svg = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="Precision against recall">'
    return f'{svg}{"".join([*plot.axes(), *drawn])}</svg><p class="legend">{legend}{more}</p>'


def curve(judged: Sequence[tuple[float, bool]], num_gold: int) -> NDArray[np.float64]:
    """[point, 3]: each confidence, falling, with the recall and precision of the spans that have at least it."""
    confidence, is_right = np.array(sorted(judged, reverse=True)).T
    right = np.cumsum(is_right)
    points = np.column_stack([confidence, right / num_gold, right / np.arange(1, len(right) + 1)])
    return np.asarray(points[np.append(confidence[1:] != confidence[:-1], True)])


class _Plot:
    def __init__(self, lowest_precision: float) -> None:
        self._floor = max(0, math.floor(10 * lowest_precision - 0.5) / 10)

    def x(self, recall: float) -> float:
        return round(_LEFT + float(recall) * (_WIDTH - _LEFT - _RIGHT), 1)

    def y(self, precision: float) -> float:
        return round(_TOP + min((1 - float(precision)) / (1 - self._floor), 1) * (_HEIGHT - _TOP - _BOTTOM), 1)

    def points(self, line: NDArray[np.float64]) -> str:
        """A curve's points in the SVG. It starts level from a recall of 0, so that one point makes a line too."""
        chosen = line[np.unique(np.linspace(0, len(line) - 1, _MOST_POINTS).round().astype(int)), 1:]
        return " ".join(f"{self.x(recall)},{self.y(precision)}" for recall, precision in [(0, chosen[0, 1]), *chosen])

    def axes(self) -> Iterator[str]:
        left, right, top, bottom = self.x(0), self.x(1), self.y(1), self.y(0)
        for recall in range(0, 101, 20):
            x = self.x(recall / 100)
            yield f'<path d="M{x} {top}V{bottom}"/><text x="{x}" y="{bottom + 17}" text-anchor="middle">{recall}</text>'
        for precision in range(round(100 * self._floor), 101, 5 if self._floor > 0.65 else 10):
            y = self.y(precision / 100)
            yield f'<path d="M{left} {y}H{right}"/>'
            yield f'<text x="{left - 6}" y="{y + 4}" text-anchor="end">{precision}</text>'
        yield f'<text x="{self.x(0.5)}" y="{_HEIGHT - 4}" text-anchor="middle">recall</text>'
        yield f'<text transform="translate(12 {(top + bottom) / 2}) rotate(-90)" text-anchor="middle">precision</text>'

from __future__ import annotations

from typing import Any

from seqlab.compat.pycrfsuite import Trainer

_PARTS = {
    "num": "Iter {num:<3} time={time:<5.2f} loss={loss:<8.2f}",
    "active_features": "active={active_features:<5}",
    "avg_precision": "precision={avg_precision:.3f}  recall={avg_recall:.3f}  F1={avg_f1:.3f}  "
    "Acc(item/seq)={item_accuracy_float:.3f} {instance_accuracy_float:.3f} ",
    "feature_norm": "feature_norm={feature_norm:.2f}",
}


class LinePerIterationTrainer(Trainer):
    """Prints a line for each iteration, and at the end each label's scores on the held-out data."""

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        print(" ".join(part.format(**info) for key, part in _PARTS.items() if key in info))

    def on_optimization_end(self, log: str) -> None:
        if scores := (self.logparser.last_iteration or {}).get("scores"):
            width = max(7, *map(len, scores))
            head = f"{'Label':{width}}    Precision    Recall     F1    Support"
            print("=" * len(head), head, "-" * len(head), sep="\n")
            for label, score in sorted(scores.items()):
                ratios = (score.precision or 0, score.recall or 0, score.f1 or 0)
                print("{:{width}}{:13.3f}{:10.3f}{:7.3f}{:11}".format(label, *ratios, score.ref, width=width))
            print("-" * len(head))
        super().on_optimization_end(log)

"""Viterbi as other tools round it, over all labels and in double."""

from __future__ import annotations

from collections.abc import Callable

from seqlab.reference.chain import Floats

# What each tool compares a label's predecessors by, and what it adds once it has chosen.
_SUMS: dict[str, Callable[[Floats, Floats, Floats], tuple[Floats, Floats | float]]] = {
    "CRFsuite": lambda before, transitions, emissions: (before + transitions, emissions),
    "CRF++": lambda before, transitions, emissions: (before + transitions + emissions, 0),
    "SVM^hmm": lambda before, transitions, emissions: (before + (transitions + emissions), 0),
}


def decode(tool: str, emissions: Floats, transitions: Floats) -> list[int]:
    """The tool's labels. `transitions` is [token, from, to], and that of the first token is not used."""
    best, pointers = emissions[0], []
    for row, matrix in zip(emissions[1:], transitions[1:], strict=True):
        compared, added = _SUMS[tool](best[:, None], matrix, row)
        pointers.append(compared.argmax(axis=0))
        best = compared.max(axis=0) + added
    by_pair = tool == "SVM^hmm" and bool(pointers)
    labels = [min(range(len(best)), key=lambda label: (-best[label], pointers[-1][label] if by_pair else 0))]
    for before in reversed(pointers):
        labels.append(int(before[labels[-1]]))
    return labels[::-1]

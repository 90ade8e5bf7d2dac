"""A CRF as a PyTorch module, computed by seqlab's chain."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from seqlab import schemes
from seqlab._core import chain as _chain
from seqlab.errors import DataError
from seqlab.models.labels import LabelSet

_REDUCTIONS = ("none", "sum", "mean", "token_mean")


class Constraints(NamedTuple):
    """Booleans that say which transitions [from, to] a sequence may take, and which tags may come first and last."""

    transitions: ArrayLike
    first: ArrayLike = True
    last: ArrayLike = True

    @classmethod
    def of_labels(cls, labels: Sequence[str]) -> Constraints:
        """The constraints of BIO, BIOES or BILOU, whichever the labels are in. Labels with no scheme have none."""
        return cls(*LabelSet(labels, schemes.scheme_of(labels)).core.allowed())


class CRFLayer(nn.Module):
    """The interface and parameters of pytorch-crf's `CRF`, plus marginals and constraints.

    Emissions are [token, sequence, tag], or [sequence, token, tag] with `batch_first`; tags and masks lack the last
    axis. Masked tokens are skipped wherever they stand, so their neighbours join. The chain runs on the processor in
    float32, and results go back to the emissions' device.

    constraints: the tags' names, such as `["O", "B-X", "I-X"]`, or `Constraints`. They hold in every method.
    """

    def __init__(
        self, num_tags: int, batch_first: bool = False, *, constraints: Sequence[str] | Constraints | None = None
    ) -> None:
        if num_tags <= 0:
            raise ValueError(f"num_tags must be 1 or more, not {num_tags}")
        super().__init__()
        self.num_tags = num_tags
        self.batch_first = batch_first
        self.start_transitions = nn.Parameter(torch.empty(num_tags))
        self.end_transitions = nn.Parameter(torch.empty(num_tags))
        self.transitions = nn.Parameter(torch.empty(num_tags, num_tags))
        self.reset_parameters()

        if not isinstance(constraints, Constraints):
            constraints = Constraints(True) if constraints is None else Constraints.of_labels(constraints)
        self._penalties = []
        for name, allowed, axes in zip(constraints._fields, constraints, (2, 1, 1), strict=True):
            if np.shape(allowed) not in ((), (num_tags,) * axes):
                raise ValueError(f"the constraints' {name} have the shape {np.shape(allowed)}, for {num_tags} tags")
            self._penalties.append(np.where(np.asarray(allowed), np.float32(0), np.float32(-np.inf)))

    def reset_parameters(self) -> None:
        """Draws each transition score uniformly from -0.1 to 0.1."""
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -0.1, 0.1)

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}"

    def forward(self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum") -> Tensor:
        """The log likelihood of `tags`; its negative is the loss. A negative tag is unknown, and is summed over.

        reduction: "none" for one value a sequence, or their "sum", "mean" or "token_mean".
        """
        if reduction not in _REDUCTIONS:
            raise ValueError(f"there is no reduction {reduction!r}; choose from {', '.join(_REDUCTIONS)}")
        if tags.is_floating_point():
            raise DataError("tags must be integers")
        rows = _Rows(self, emissions, mask, tags=tags)
        result: Tensor = _LogLikelihood.apply(  # type: ignore[no-untyped-call]
            emissions, self.start_transitions, self.end_transitions, self.transitions, rows, reduction
        )
        return result

    def decode(
        self, emissions: Tensor, mask: Tensor | None = None, *, allowed: Tensor | None = None
    ) -> list[list[int]]:
        """The best tags of each sequence, for its unmasked tokens.

        allowed: booleans shaped like the emissions; False rules a tag out.
        """
        rows = _Rows(self, emissions, mask, allowed=allowed)
        best = np.empty(len(rows.scores), np.int64)
        rows.chain.viterbi(best, np.empty(len(rows.lengths)))
        tags = best.tolist()
        return [tags[start:end] for start, end in itertools.pairwise(rows.offsets)]

    def marginals(self, emissions: Tensor, mask: Tensor | None = None, *, allowed: Tensor | None = None) -> Tensor:
        """The probability of each tag, shaped like the emissions, with 0 at masked tokens. It has no gradient."""
        rows = _Rows(self, emissions, mask, allowed=allowed)
        probabilities = np.zeros_like(rows.scores)
        rows.chain.marginals(probabilities)
        return _like(emissions, rows.spread(probabilities))


def _floats(tensor: Tensor) -> NDArray[np.float32]:
    return (tensor if tensor.dtype == torch.float32 else tensor.detach().float()).numpy(force=True)


def _like(tensor: Tensor, values: Any) -> Tensor:
    return torch.from_numpy(np.asarray(values)).to(tensor.device, tensor.dtype)


class _Rows:
    """The unmasked tokens of a batch, one sequence after another, ready for the chain."""

    def __init__(
        self,
        layer: CRFLayer,
        emissions: Tensor,
        mask: Tensor | None,
        *,
        tags: Tensor | None = None,
        allowed: Tensor | None = None,
    ) -> None:
        self._shape = shape = tuple(emissions.shape)
        if len(shape) != 3 or shape[2] != layer.num_tags:
            raise DataError(f"emissions must have three axes, the last of {layer.num_tags} tags, not the shape {shape}")
        for name, given, wanted in (("mask", mask, shape[:2]), ("tags", tags, shape[:2]), ("allowed", allowed, shape)):
            if given is not None and given.shape != wanted:
                raise DataError(f"{name} must have the shape {wanted}, to suit the emissions, not {tuple(given.shape)}")

        kept = np.ones(shape[:2], bool) if mask is None else mask.bool().numpy(force=True)
        numbers = np.arange(kept.size).reshape(kept.shape)
        if not layer.batch_first:
            kept, numbers = kept.T, numbers.T
        self._places = numbers[kept]
        self.lengths = kept.sum(1)
        ends = self.lengths.cumsum()
        self.offsets: list[int] = [0, *ends.tolist()]
        self.firsts, self.lasts = (ends - self.lengths)[self.lengths > 0], ends[self.lengths > 0] - 1

        on_transitions, on_first, on_last = layer._penalties
        self.scores = self._unmasked(_floats(emissions))
        self.scores[self.firsts] += _floats(layer.start_transitions) + on_first
        self.scores[self.lasts] += _floats(layer.end_transitions) + on_last
        self.chain = _chain.Batch(
            [self.scores],
            [_floats(layer.transitions) + on_transitions],
            self.lengths.tolist(),
            self.offsets[:-1],
            layer.num_tags,
            None if tags is None else np.maximum(self._unmasked(tags.long().numpy(force=True)), -1),
            None if allowed is None else self._unmasked(allowed.bool().numpy(force=True)),
            None,
            None,
            torch.get_num_threads(),
        )

    def _unmasked(self, padded: NDArray[Any]) -> NDArray[Any]:
        return padded.reshape(-1, *padded.shape[2:]).take(self._places, axis=0)

    def spread(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        """The rows in the shape of the emissions, with 0 at masked tokens."""
        padded = np.zeros(self._shape, np.float32)
        padded.reshape(-1, self._shape[2])[self._places] = rows
        return padded


class _LogLikelihood(torch.autograd.Function):
    """The log likelihood of a batch's tags. One pass of the chain gives both the value and the gradient."""

    @staticmethod
    def forward(
        ctx: Any, emissions: Tensor, start: Tensor, end: Tensor, transitions: Tensor, rows: _Rows, reduction: str
    ) -> Tensor:
        count, size = len(rows.lengths), len(start)
        values, ctx.by_emissions = np.empty(count), np.zeros_like(rows.scores)
        ctx.by_transitions = np.zeros((count, size * size), np.float32)
        rows.chain.log_likelihood(values, ctx.by_emissions, ctx.by_transitions)
        if count and values.min() == -np.inf:
            raise DataError(f"sequence {values.argmin()}: its tags break the constraints, or have a score of -inf")
        ctx.scale = 1 / max({"mean": count, "token_mean": len(rows.scores)}.get(reduction, 1), 1)
        ctx.rows, ctx.kinds = rows, (emissions.detach(), transitions.detach())
        # A half-precision sum over a batch would lose digits, or overflow.
        precision = torch.promote_types(emissions.dtype, torch.float32)
        reduced = values if reduction == "none" else values.sum() * ctx.scale
        return torch.tensor(reduced, dtype=precision, device=emissions.device)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, (emissions, transitions) = ctx.rows, ctx.kinds
        weights = np.full(len(rows.lengths), _floats(gradient) * ctx.scale, np.float32)
        by_emissions = ctx.by_emissions * weights.repeat(rows.lengths)[:, None]
        return (
            _like(emissions, rows.spread(by_emissions)),
            _like(transitions, by_emissions[rows.firsts].sum(0)),
            _like(transitions, by_emissions[rows.lasts].sum(0)),
            _like(transitions, np.einsum("s,sp->p", weights, ctx.by_transitions).reshape(transitions.shape)),
            None,
            None,
        )

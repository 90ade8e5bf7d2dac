"""A BiLSTM over sequences that lie end to end, with or without peepholes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn


class Grid(NamedTuple):
    """Lays sequences side by side, in each direction. Padding comes last both ways, so it changes no result."""

    sources: Tensor
    """The item at each [direction, time step, sequence]. Padding repeats an item."""
    places: Tensor
    """The place in the flattened grid of each [direction, item]."""
    mask: Tensor
    """Whether each [time step, sequence] holds an item, and not padding."""

    @classmethod
    def of(cls, lengths: NDArray[np.integer[Any]], device: torch.device) -> Grid:
        ends, steps = lengths.cumsum(), np.arange(lengths.max())[:, None]
        mask = steps < lengths
        inside = np.minimum(steps, lengths - 1)
        sources = np.stack([ends - lengths + inside, ends - 1 - inside])
        places = np.empty((2, ends[-1]), np.int64)
        for direction in (0, 1):
            places[direction, sources[direction][mask]] = np.flatnonzero(mask)
        return cls(*(torch.from_numpy(array).to(device) for array in (sources, places, mask)))

    def padded(self, items: Tensor, direction: int = 0) -> Tensor:
        return items.index_select(0, self.sources[direction].ravel()).unflatten(0, self.mask.shape)  # type: ignore[no-any-return,no-untyped-call]


class BiLSTM(nn.Module):
    """Two one-way LSTMs, since on padded input PyTorch has fused kernels, and on packed input it has not."""

    def __init__(self, num_inputs: int, size: int, peepholes: bool) -> None:
        super().__init__()
        self.size = size
        self.directions = nn.ModuleList(nn.LSTM(num_inputs, size) for _ in range(2))
        self.peepholes = nn.Parameter(torch.zeros(2, 3, size)) if peepholes else None
        for lstm in self.directions:
            nn.init.ones_(lstm.get_parameter("bias_ih_l0")[size : 2 * size])  # the forget gate starts open
            nn.init.zeros_(lstm.get_parameter("bias_hh_l0").requires_grad_(False))

    def stacked(self, name: str) -> Tensor:
        return torch.stack([lstm.get_parameter(f"{name}_l0") for lstm in self.directions])

    def forward(self, items: Tensor, grid: Grid) -> list[Tensor]:
        """Each direction's hidden state at each item."""
        if self.peepholes is None:
            hidden = [lstm(grid.padded(items, number))[0] for number, lstm in enumerate(self.directions)]
        else:
            gates = torch.baddbmm(
                self.stacked("bias_ih")[:, None], items.expand(2, -1, -1), self.stacked("weight_ih").mT
            )
            steps = torch.stack([grid.padded(gates[number], number) for number in (0, 1)], dim=1)
            hidden = list(PeepholeLSTM.apply(steps, self.stacked("weight_hh"), self.peepholes).unbind(1))  # type: ignore[no-untyped-call]
        return [
            states.flatten(0, 1).index_select(0, places) for states, places in zip(hidden, grid.places, strict=True)
        ]


class PeepholeLSTM(torch.autograd.Function):
    """The recurrence with peepholes, on [step, direction, sequence, gate]. PyTorch has no kernel for it, and a
    gradient by hand keeps all that does not depend on the step before out of the loop."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weights: Tensor, peepholes: Tensor) -> Tensor:
        gates = inputs.clone()
        parts = gates.unflatten(3, (4, -1))  # type: ignore[no-untyped-call]
        cells = gates.new_zeros((len(gates) + 1, *parts[0, :, :, 0].shape))
        hidden = torch.zeros_like(cells)
        transposed, early, late = weights.mT.contiguous(), peepholes[:, None, :2], peepholes[:, None, 2]
        arrays = (gates, parts[..., :2, :], *parts.unbind(3), cells[..., None, :], cells[1:], hidden, hidden[1:])
        for step in zip(*arrays, strict=False):
            gate, first_two, input_gate, forget_gate, candidate, output_gate, old, cell, before, after = step
            gate.baddbmm_(before, transposed)
            first_two.addcmul_(old, early).sigmoid_()
            torch.mul(forget_gate, old[..., 0, :], out=cell).addcmul_(input_gate, candidate.tanh_())
            torch.tanh(cell, out=after).mul_(output_gate.addcmul_(cell, late).sigmoid_())
        ctx.save_for_backward(parts, cells, hidden, weights, peepholes)
        return hidden[1:]

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, by_outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        parts, cells, hidden, weights, peepholes = ctx.saved_tensors
        input_gate, forget_gate, candidate, output_gate = parts.unbind(3)
        old, new, squashed = cells[:-1], cells[1:], cells[1:].tanh()
        peeps = peepholes[:, None].unbind(2)
        # What each gate's sum gets of the cell's gradient or, for the last gate, of the hidden state's.
        shares = [
            candidate * input_gate * (1 - input_gate),
            old * forget_gate * (1 - forget_gate),
            input_gate * (1 - candidate * candidate),
            squashed * output_gate * (1 - output_gate),
        ]
        hidden_to_cell = output_gate * (1 - squashed * squashed) + shares[3] * peeps[2]
        cell_to_cell = forget_gate + shares[0] * peeps[0] + shares[1] * peeps[1]
        by_parts = torch.stack(shares, dim=3)
        by_gates = by_parts.flatten(3)

        by_cell, later = torch.zeros_like(cells[0]), torch.zeros_like(by_gates[0])
        by_cell_for_gates = by_cell[..., None, :]
        arrays = (by_outputs, hidden_to_cell, cell_to_cell, by_parts[..., :3, :], by_parts[..., 3, :], by_gates)
        for output, to_cell, carried, first_three, last, whole in reversed(list(zip(*arrays, strict=True))):
            by_hidden = torch.baddbmm(output, later, weights)
            by_cell.addcmul_(by_hidden, to_cell)
            first_three.mul_(by_cell_for_gates)
            last.mul_(by_hidden)
            by_cell.mul_(carried)
            later = whole
        by_peepholes = [(by_parts[..., gate, :] * cell).sum((0, 2)) for gate, cell in ((0, old), (1, old), (3, new))]
        return by_gates, torch.einsum("tdsg,tdsh->dgh", by_gates, hidden[:-1]), torch.stack(by_peepholes, dim=1)

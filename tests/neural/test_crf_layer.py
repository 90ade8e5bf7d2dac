"""CRFLayer against pytorch-crf, and against every path of small chains."""

import itertools
import math

import pytest
import torch
import torchcrf
from hypothesis import given, settings
from hypothesis import strategies as st

from seqlab import DataError
from seqlab.torch import Constraints, CRFLayer

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
BIO = ["O", "B-X", "I-X"]


def layer_of(num_tags, seed=0, **options):
    torch.manual_seed(seed)
    layer = CRFLayer(num_tags, **options)
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    return layer


def value_and_gradients(layer, emissions, *arguments):
    emissions = emissions.clone().requires_grad_()
    value = layer(emissions, *arguments)
    weights = torch.arange(1.0, value.numel() + 1, device=value.device).view_as(value)
    inputs = [emissions, *layer.parameters()]
    return [value, *torch.autograd.grad((value * weights).sum(), inputs, materialize_grads=True)]


@pytest.mark.parametrize("device", DEVICES)
@settings(max_examples=40)
@given(
    st.lists(st.integers(1, 12), min_size=1, max_size=5),
    st.sampled_from([1, 2, 5, 17]),
    st.booleans(),
    st.sampled_from(["none", "sum", "mean", "token_mean"]),
    st.integers(0, 1000),
)
def test_values_gradients_and_paths_are_pytorch_crfs(device, lengths, num_tags, batch_first, reduction, seed):
    ours, theirs = layer_of(num_tags, seed, batch_first=batch_first), torchcrf.CRF(num_tags, batch_first)
    theirs.load_state_dict(ours.state_dict())
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    given = [3 * torch.randn(*mask.shape, num_tags), torch.randint(num_tags, mask.shape), mask]
    emissions, tags, mask = (
        tensor.to(device) if batch_first else tensor.to(device).transpose(0, 1) for tensor in given
    )
    found, wanted = (value_and_gradients(one.to(device), emissions, tags, mask, reduction) for one in (ours, theirs))
    torch.testing.assert_close(found, wanted, atol=2e-4, rtol=1e-4)
    assert ours.decode(emissions, mask) == theirs.decode(emissions, mask)
    assert ours.decode(emissions) == theirs.decode(emissions)


def path_scores(layer, emissions):
    """Of one sequence, [token, tag], for each path that BIO allows."""
    paths = itertools.product(range(3), repeat=len(emissions))
    return {
        path: layer.start_transitions[path[0]]
        + layer.end_transitions[path[-1]]
        + sum(emissions[t, tag] for t, tag in enumerate(path))
        + sum(layer.transitions[pair] for pair in itertools.pairwise(path))
        for path in paths
        if (0, 2) not in itertools.pairwise((0, *path))
    }


@pytest.mark.parametrize("tags", [(1, 2, 0, 1), (-1, 2, -100, 0), (-1, -1, -1, -1)])
def test_constraints_unknown_tags_and_marginals_against_every_path(tags):
    layer = layer_of(3, batch_first=True, constraints=BIO)
    emissions = torch.randn(1, 4, 3, requires_grad=True)
    scores = path_scores(layer, emissions[0])
    fitting = [score for path, score in scores.items() if all(b < 0 or a == b for a, b in zip(path, tags, strict=True))]
    everything = torch.stack(list(scores.values())).logsumexp(0)
    (marginals,) = torch.autograd.grad(everything, emissions, retain_graph=True)
    wanted = torch.stack(fitting).logsumexp(0) - everything
    wanted = [wanted, *torch.autograd.grad(wanted, [emissions, *layer.parameters()])]
    torch.testing.assert_close(value_and_gradients(layer, emissions, torch.tensor([tags])), wanted, atol=1e-5, rtol=0)
    torch.testing.assert_close(layer.marginals(emissions), marginals)
    assert layer.decode(emissions) == [list(max(scores, key=scores.get))]


def test_holes_padding_and_empty_sequences_change_nothing():
    layer, emissions, tags = layer_of(4, batch_first=True), torch.randn(1, 2, 4), torch.tensor([[3, 1]])
    alone = value_and_gradients(layer, emissions, tags)
    mask = torch.zeros(2, 50, dtype=torch.uint8)
    mask[0, [7, 30]] = 1
    padded, padded_tags = torch.full((2, 50, 4), math.nan), torch.full((2, 50), 99)
    padded[0, [7, 30]], padded_tags[0, [7, 30]] = emissions[0], tags[0]
    value, by_emissions, *others = value_and_gradients(layer, padded, padded_tags, mask)
    torch.testing.assert_close([value, by_emissions[:1, [7, 30]], *others], alone)
    assert not by_emissions[mask == 0].any() and not layer.marginals(padded, mask)[mask == 0].any()
    assert layer(padded, padded_tags, mask, "none")[1] == 0
    assert layer.decode(padded, mask) == [*layer.decode(emissions), []]
    for shape in ((0, 5), (2, 0)):
        nothing = torch.zeros(*shape, 4)
        assert value_and_gradients(layer, nothing, torch.zeros(shape, dtype=int), None, "token_mean")[0] == 0
        assert layer.decode(nothing) == [[]] * shape[0]


def test_the_loss_is_never_negative_even_for_huge_scores_and_sequences():
    layer, tags = layer_of(3), torch.randint(3, (100_000, 1))
    for scale in (30, 1e6):
        assert -1e-3 < layer(scale * torch.eye(3)[tags], tags) <= 0
    assert layer(torch.randn(100_000, 1, 3), tags).isfinite()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_precisions(dtype):
    layer, emissions, tags = layer_of(3), torch.randn(5, 2, 3).to(dtype), torch.randint(3, (5, 2), dtype=torch.int32)
    value, by_emissions, *_ = value_and_gradients(layer, emissions, tags)
    assert by_emissions.dtype == layer.marginals(emissions).dtype == dtype
    assert value.item() == pytest.approx(layer(emissions.float(), tags).item())


def test_tags_can_be_ruled_out():
    layer = CRFLayer(
        3, batch_first=True, constraints=Constraints(~torch.eye(3, dtype=bool), first=[False, True, False])
    )
    allowed = torch.tensor([[[True] * 3, [False, True, True], [True, False, True]]])
    assert layer.decode(torch.randn(1, 3, 3), allowed=allowed) == [[1, 2, 0]]
    torch.testing.assert_close(layer.marginals(torch.randn(1, 3, 3), allowed=allowed)[0], torch.eye(3)[[1, 2, 0]])


def test_bad_input_is_named():
    layer, emissions = CRFLayer(3, batch_first=True, constraints=BIO), torch.zeros(2, 2, 3)
    fine = torch.zeros(2, 2, dtype=int)
    for arguments, message in [
        ((emissions[0], fine), "three axes"),
        ((emissions, fine[:1]), "tags must have the shape"),
        ((emissions, fine, fine[:, :1]), "mask must have the shape"),
        ((emissions, fine.float()), "integers"),
        ((emissions, fine + 3), "sequence 0, token 0: the pinned label is 3"),
        ((emissions, torch.tensor([[0, 0], [0, 2]])), "sequence 1: its tags break the constraints"),
        ((emissions + math.nan, fine), "NaN"),
    ]:
        with pytest.raises(DataError, match=message):
            layer(*arguments)
    with pytest.raises(ValueError, match="no reduction"):
        layer(emissions, fine, reduction="max")
    with pytest.raises(ValueError, match="for 2 tags"):
        CRFLayer(2, constraints=BIO)

"""A vertical partner's embeddings under (epsilon, delta)-DP. Importing this loads torch.

B is that partner and A the label holder. Neighbouring tables differ in one row's values.
Each row is encoded, clipped to norm 1, and released once with Gaussian noise. Replacing a row moves
its embedding by at most 2. It must not move any other, so the encoder is either fixed, or trained
privately at a further cost. A knows whose embedding it gets: there is no gain from subsampling.
"""

import warnings

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from colgame.privacy import accounting
from colgame.privacy.accounting_sampled import Sampling, sampled_noise
from colgame.privacy.vertical import BUCKETS, DELTA

MOST_TRAINING_EPSILON = 2.0
_FIXED_WIDTH = 8
_SAMPLING = Sampling(rate=0.05, steps=100)
_LEARNING_RATE = 2.0


def released(embeddings: Tensor, *, epsilon: float, delta: float) -> Tensor:
    clipped = embeddings / embeddings.norm(dim=1, keepdim=True).clamp(min=1)
    return clipped + 2 * accounting.gaussian_noise(epsilon, delta) * torch.randn_like(clipped)


def fixed_release(codes: Tensor, *, epsilon: float) -> Tensor:
    """The sum of one random vector for each cell."""
    vectors = torch.randn(codes.shape[1], BUCKETS, _FIXED_WIDTH)
    embeddings = vectors[torch.arange(codes.shape[1]), codes].sum(1)
    return released(embeddings, epsilon=epsilon, delta=DELTA)


def private_release(codes: Tensor, taught: Tensor, labels: Tensor, *, epsilon: float) -> Tensor:
    """One number a row: the logit of a logistic regression that Opacus fits on the rows ``taught``.

    Opacus accounts for adding or removing a row, and a replacement is one of each: (e, d) for the
    former is (2e, (1 + exp(e)) d) for the latter. Training takes up to half of ``epsilon``. With
    e <= 2 and d = 1e-7 for training and release alike, the deltas add up to under ``DELTA``.
    """
    training_epsilon = min(epsilon / 4, MOST_TRAINING_EPSILON)
    prior = labels.mean().logit(1e-3)  # A's own, so it says nothing of B's rows
    weights = _fit_privately(codes[taught], labels, prior, training_epsilon)
    logits = weights.view(-1, BUCKETS)[torch.arange(codes.shape[1]), codes].sum(1, keepdim=True)
    return released(logits, epsilon=epsilon - 2 * training_epsilon, delta=accounting.DELTA)


def _fit_privately(codes: Tensor, labels: Tensor, prior: Tensor, epsilon: float) -> Tensor:
    """The weights. B draws the Poisson batches out of A's sight, so here subsampling does count."""
    from opacus import GradSampleModule
    from opacus.optimizers import DPOptimizer

    layer = nn.Linear(codes.shape[1] * BUCKETS, 1, bias=False)
    nn.init.zeros_(layer.weight)
    model = GradSampleModule(layer, loss_reduction="sum")
    optimiser = DPOptimizer(
        torch.optim.SGD(layer.parameters(), _LEARNING_RATE / (_SAMPLING.rate * len(codes))),
        noise_multiplier=sampled_noise(epsilon, _SAMPLING),
        max_grad_norm=1.0,
        expected_batch_size=None,
        loss_reduction="sum",
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Full backward hook")  # inputs need no gradient here
        for _ in range(_SAMPLING.steps):
            batch = torch.rand(len(codes)) < _SAMPLING.rate
            inputs = nn.functional.one_hot(codes[batch], BUCKETS).flatten(1).float()
            optimiser.zero_grad()
            cross_entropy(prior + model(inputs)[:, 0], labels[batch], reduction="sum").backward()
            optimiser.step()
    return layer.weight.detach()

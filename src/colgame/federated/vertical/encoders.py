"""B's embeddings under (epsilon, delta)-DP, where neighbouring tables differ in one row's values.

Each row is encoded, clipped to norm 1, and released once with Gaussian noise. Replacing a row moves
its embedding by at most 2. It must not move any other, so the encoder is either fixed, or trained
privately at a further cost. A knows whose embedding it gets: there is no gain from subsampling.
"""

import math
import warnings

import torch
from scipy.optimize import brentq
from scipy.special import log_ndtr
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from colgame.federated.vertical.protection import BUCKETS, DELTA

_FIXED_WIDTH = 8
_STEPS = 100
_SAMPLE_RATE = 0.05
_LEARNING_RATE = 2.0


def gaussian_noise(epsilon: float, delta: float) -> float:
    """The deviation, over the sensitivity, at which one release is (epsilon, delta)-DP.

    With m its inverse, delta = Phi(m/2 - epsilon/m) - e^epsilon Phi(-m/2 - epsilon/m).
    """

    def excess(m: float) -> float:
        first, second = log_ndtr(m / 2 - epsilon / m), epsilon + log_ndtr(-m / 2 - epsilon / m)
        return math.exp(first) - math.exp(min(second, 0)) - delta

    return (1 + 1e-6) / brentq(excess, 1e-6, 2 * math.sqrt(epsilon) + 10)


def released(embeddings: Tensor, *, epsilon: float, delta: float) -> Tensor:
    clipped = embeddings / embeddings.norm(dim=1, keepdim=True).clamp(min=1)
    return clipped + 2 * gaussian_noise(epsilon, delta) * torch.randn_like(clipped)


def fixed_release(codes: Tensor, *, epsilon: float) -> Tensor:
    """The sum of one random vector for each cell."""
    vectors = torch.randn(codes.shape[1], BUCKETS, _FIXED_WIDTH)
    embeddings = vectors[torch.arange(codes.shape[1]), codes].sum(1)
    return released(embeddings, epsilon=epsilon, delta=DELTA)


def private_release(codes: Tensor, taught: Tensor, labels: Tensor, *, epsilon: float) -> Tensor:
    """One number a row: the logit of a logistic regression that Opacus fits on the rows ``taught``.

    Training and release get half of the budget each. Opacus accounts for adding or removing a row,
    and a replacement is one of each: (e, d) for that gives (2e, (1 + exp(e)) d) for this.
    """
    step_epsilon = min(epsilon / 4, 8.0)  # more would buy nothing, and its delta would underflow
    step_delta = DELTA / 2 / (1 + math.exp(step_epsilon))
    prior = labels.mean().logit(1e-3)  # A's own, so it says nothing of B's rows
    encoder = _fit_privately(codes[taught], labels, prior, step_epsilon, step_delta)
    logits = encoder.view(-1, BUCKETS)[torch.arange(codes.shape[1]), codes].sum(1, keepdim=True)
    return released(logits, epsilon=epsilon - 2 * step_epsilon, delta=DELTA / 2)


def _fit_privately(
    codes: Tensor, labels: Tensor, prior: Tensor, epsilon: float, delta: float
) -> Tensor:
    """The weights. B draws the Poisson batches out of A's sight, so here subsampling does count."""
    from opacus import GradSampleModule
    from opacus.accountants.utils import get_noise_multiplier
    from opacus.optimizers import DPOptimizer

    layer = nn.Linear(codes.shape[1] * BUCKETS, 1, bias=False)
    nn.init.zeros_(layer.weight)
    model = GradSampleModule(layer, loss_reduction="sum")
    with warnings.catch_warnings():
        # Opacus says that wider orders might tighten its bound, and torch remarks on its hooks.
        warnings.simplefilter("ignore", UserWarning)
        optimiser = DPOptimizer(
            torch.optim.SGD(layer.parameters(), _LEARNING_RATE / (_SAMPLE_RATE * len(codes))),
            noise_multiplier=get_noise_multiplier(
                target_epsilon=epsilon,
                target_delta=delta,
                sample_rate=_SAMPLE_RATE,
                steps=_STEPS,
                accountant="rdp",
                alphas=[1 + 0.1 * 1.3**power for power in range(45)],
            ),
            max_grad_norm=1.0,
            expected_batch_size=None,
            loss_reduction="sum",
        )
        for _ in range(_STEPS):
            batch = torch.rand(len(codes)) < _SAMPLE_RATE
            inputs = nn.functional.one_hot(codes[batch], BUCKETS).flatten(1).float()
            optimiser.zero_grad()
            cross_entropy(prior + model(inputs)[:, 0], labels[batch], reduction="sum").backward()
            optimiser.step()
    return layer.weight.detach()

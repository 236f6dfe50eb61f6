"""Choosing, for each group of users, between a method and the simpler model that it builds on.

For aligned and for unaligned users apart, the method serves only if it is clearly better on their
validation rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from colgame.common.arrays import Mask
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import Predictor
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.problem import VerticalProblem

EVIDENCE = 1.0  # standard errors: a network that stopped on these rows always looks a bit better


@dataclass(frozen=True, eq=False)
class Guarded:
    """A method with its fallback.

    Attributes:
        aligned: For each of A's rows.
        fell_back: For aligned and for unaligned users. False for a group without any row.
    """

    method: Predictor
    fallback: Predictor
    aligned: Tensor
    fell_back: tuple[bool, bool]

    def __call__(self, rows: Tensor) -> Tensor:
        declined = torch.where(self.aligned[rows], *self.fell_back)
        logits = torch.zeros(len(rows))
        for model, served in ((self.method, ~declined), (self.fallback, declined)):
            if served.any():
                logits[served] = model(rows[served])
        return logits


@cache
def served(name: str) -> Callable[[Federation], Predictor]:
    """The stage that gives a method of the table as it would be used, with its fallback."""
    method = METHODS[name]
    if method.fallback is None:
        return method.load()
    simpler = served(method.fallback)

    def stage(federation: Federation) -> Guarded:
        models = federation.once(method.load()), federation.once(simpler)
        return with_fallback(federation.problem, *models, apart=method.role == "federated")

    return stage


def with_fallback(
    problem: VerticalProblem, method: Predictor, fallback: Predictor, *, apart: bool
) -> Guarded:
    """With ``apart``, aligned and unaligned users each get a decision of their own."""
    aligned = problem.aligned
    rows = torch.as_tensor(problem.validation)
    labels = torch.as_tensor(problem.labels[problem.validation], dtype=torch.float32)

    def losses(logits: Tensor) -> Tensor:
        if problem.binary:
            return cross_entropy(logits, labels, reduction="none")
        return (logits.sigmoid() - labels).square()

    gained = (losses(fallback(rows)) - losses(method(rows))).numpy()

    def falls_back(group: Mask) -> bool:
        some = gained[group[problem.validation]]
        clear = len(some) > 1 and some.mean() > EVIDENCE * some.std() / np.sqrt(len(some))
        return bool(group.any() and not clear)

    groups = (aligned, ~aligned) if apart else (np.ones_like(aligned),) * 2
    fell_back = falls_back(groups[0]), falls_back(groups[1])
    return Guarded(method, fallback, torch.as_tensor(aligned), fell_back)

"""Local: A's features alone, on all of its labelled rows. Every gain is measured against this.

It alone searches both the penalty and the learning rate. The other methods start from its result.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import (
    Predictor,
    VerticalFit,
    VerticalNetwork,
    climb,
    fitted,
    with_tuned_penalty,
)
from colgame.federated.vertical.loop import AdamSetting
from colgame.federated.vertical.problem import UNALIGNED, joined

_RATE_STEP = 2.5


class LocalNetwork(VerticalNetwork):
    def __init__(self, federation: Federation) -> None:
        super().__init__(federation)
        self.bottom = federation.architecture.bottom(self.active.inputs.schema)
        self.top = federation.architecture.top(0)

    def forward(self, rows: Tensor) -> Tensor:
        return self.top(self.bottom(self.active.inputs[rows]))


def local(federation: Federation) -> VerticalFit[LocalNetwork]:
    start = local_from(federation, federation.architecture.start)
    return climb(federation, lambda setting: _fit(federation, setting), start, "rate", _RATE_STEP)


def local_from(federation: Federation, start: AdamSetting) -> VerticalFit[LocalNetwork]:
    """Local with the penalty tuned, and the rate as in ``start``."""
    return with_tuned_penalty(federation, lambda setting: _fit(federation, setting), start)


def centralised(federation: Federation) -> VerticalFit[LocalNetwork]:
    """The ceiling: B hands over its raw features, and A trains one network on every field."""
    problem, links = federation.problem, federation.problem.ceiling_links
    handed_over = problem.partner.take(np.unique(links[links != UNALIGNED]))
    for part in (handed_over.codes, handed_over.numbers):
        federation.channel.send("raw features", torch.as_tensor(part))
    pooled = replace(problem, features=joined(problem.features, problem.partner, links))
    return local_from(Federation(pooled, federation.seed), federation.once(local).setting)


def or_local(federation: Federation, federated: Predictor) -> Predictor:
    """Serve aligned users by a model that knows only them, and everybody else by Local."""
    alone = federation.once(local)

    def predict(rows: Tensor) -> Tensor:
        aligned = federation.active.is_aligned(rows)
        return torch.masked_scatter(alone(rows), aligned, federated(rows[aligned]))

    return predict


def _fit(federation: Federation, setting: AdamSetting) -> VerticalFit[LocalNetwork]:
    return fitted(LocalNetwork(federation), federation.active.labelled, setting)
